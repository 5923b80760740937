"""A Redis user that may do no more than writing our keys takes."""

_COMMANDS = ["mget", "set", "mset", "del", "scan", "watch", "unwatch", "multi", "exec"]


def least_privileged(redis, prefix):
    """Return its URL."""
    allowed = [f"+{command}" for command in _COMMANDS]
    redis.client.execute_command("ACL", "SETUSER", "writer", "on", ">secret", f"~{prefix}:*", *allowed)
    return redis.url.replace("//", "//writer:secret@")
