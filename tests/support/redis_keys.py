"""Reading Redis as another service would."""

import json


def values(redis, head):
    return {
        key.removeprefix(head): json.loads(redis.client.get(key))
        for key in redis.client.scan_iter(f"{head}*", 1000)
    }


def listed(redis, prefix="seealso", context="default", kind="similar"):
    lists = values(redis, f"{prefix}:{kind}:{context}:")
    return {id: [entry["id"] for entry in entries] for id, entries in lists.items()}
