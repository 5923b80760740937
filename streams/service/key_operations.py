"""What commands and routes can ask about the keys."""

from schemas.errors import UnavailableError, UnknownItemError, excerpt
from schemas.keys import KeyEntry, KeyList, KeyRequest, NewKey
from schemas.times import rfc3339
from streams.service.declaring import operation
from streams.service.keys import Caller, Grant
from streams.service.worker import Worker


class KeyOperations:
    _worker: Worker

    @operation("GET", "/keys")
    def keys(self) -> KeyList:
        """The keys in force, the oldest first, without their secrets."""
        self._exchange()
        return self._listed()

    @operation("POST", "/keys")
    def add_key(self, query: KeyRequest) -> NewKey:
        """Make a key. Only this answer holds its secret."""
        self._exchange()  # another worker may have given the name out
        grant, secret = self._worker.keys.add(query.name, query.role)
        obstacle = self._exchange()
        note = obstacle and f"Other workers will accept it only when {obstacle}."
        return NewKey(**dict(_entry(grant)), key=secret, note=note)

    @operation("DELETE", "/keys")
    def remove_key(self, name: str) -> KeyList:
        """End the key of that name at once, and list those that are left."""
        keys = self._worker.keys
        is_known = keys.remove(name)  # before anything that may wait for Kafka
        obstacle = self._exchange()
        if keys.holds(name):  # another worker has just made it
            is_known, obstacle = keys.remove(name), self._exchange()
        if obstacle and is_known:
            raise UnavailableError(
                f"the key {excerpt(name)} has ended here, but other workers accept it until {obstacle}; "
                "remove it on a running worker too"
            )
        if not is_known:
            unsure = f" here; those of other workers arrive when {obstacle}" if obstacle else ""
            raise UnknownItemError(f"there is no key named {excerpt(name)}{unsure}")
        return self._listed()

    def key_holder(self, secret: str) -> Caller | None:
        return self._worker.keys.caller(secret)

    def _listed(self) -> KeyList:
        return KeyList(keys=[_entry(grant) for grant in self._worker.keys.in_force])

    def _exchange(self) -> str | None:
        """Swap the changes with any other workers, or say what has to happen first."""
        if exchange := self._worker.exchange_keys:
            try:
                exchange()
            except UnavailableError as error:
                return f"this worker reaches Kafka again ({error})"
            return None
        return None if self._worker.readers else "this worker runs again"


def _entry(grant: Grant) -> KeyEntry:
    return KeyEntry(name=grant.name, role=grant.role, created_at=rfc3339(grant.at))
