"""The user's own properties for librdkafka. They may hold passwords, so no message quotes a value."""

from pathlib import Path

from schemas.errors import UsageError

# Others could undo what we rely on, such as waiting for all replicas.
_ALLOWED = ("security.", "ssl.", "sasl.", "enable.ssl.", "enable.sasl.", "socket.", "broker.", "client.rack")
_JAVAS = ("sasl.jaas.config", "ssl.truststore.")


def read_properties(path: Path | None) -> dict[str, str]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines() if path else []
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8; save it as UTF-8") from None
    properties = {}
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line or line.startswith("#"):
            continue
        name, equals, value = (part.strip() for part in line.partition("="))
        if name.startswith(_JAVAS):
            raise UsageError(
                f"{path}:{number}: that is Java's; use sasl.username, sasl.password and ssl.ca.location"
            )
        if not equals or not name.startswith(_ALLOWED):
            raise UsageError(f"{path}:{number}: must be NAME=VALUE, with a name in {' '.join(_ALLOWED)}")
        properties[name] = value
    return properties
