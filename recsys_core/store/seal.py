"""A token in the store that lasts only as long as some tables stay as they are."""

from collections.abc import Iterable

from msgspec import Struct

SEAL = b"seal"


class Seal(Struct, frozen=True):
    token: bytes = b""
    prefixes: tuple[bytes, ...] = ()

    def is_broken_by(self, keys: Iterable[bytes]) -> bool:
        return bool(self.prefixes) and any(key.startswith(self.prefixes) for key in keys)
