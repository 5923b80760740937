"""The lists of one context, as arrays by row.

A list always holds every candidate that ranks at or above its own last entry, and of a group the best. It is
kept somewhat longer than `top_k`, so that most removals need no new scan.
"""

from collections.abc import Iterable, Mapping
from typing import Literal, Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from recsys_core import kernels
from recsys_core.similarity.arrays import Mask, Points, Rows, with_room
from recsys_core.similarity.index import ContentIndex

ListKind = Literal["similar", "tagged"]

_NO_LIST = 0
_TOP = 1  # there may be more candidates below its last entry
_ALL = 2  # it holds every candidate that scores above 0
_OUT_OF_REACH = np.iinfo(np.int32).max


class PackedList(Struct, frozen=True, array_like=True):
    complete: bool
    rows: bytes
    points: bytes

    @classmethod
    def of(cls, complete: bool, rows: Rows, points: Points) -> Self:
        return cls(complete, rows.astype(np.int32).tobytes(), points.tobytes())

    def unpacked(self) -> tuple[Rows, Points]:
        return np.frombuffer(self.rows, np.int32).astype(np.intp), np.frombuffer(self.points, np.int32)


class Lists:
    def __init__(self, top_k: int) -> None:
        self.top_k = top_k
        self.depth = top_k + max(2, top_k // 4)
        self.short: set[int] = set()  # lists that need a scan to reach top_k again
        self._size = 0
        self._kinds = np.zeros(0, np.int8)
        self._lengths = np.zeros(0, np.int32)
        self._entries = np.zeros((0, self.depth), np.int32)
        self._points = np.zeros((0, self.depth), np.int32)
        self._bars = np.zeros(0, np.int32)
        self._changes: dict[int, bool] = {}

    def make_room(self, size: int) -> None:
        self._size = size
        if size <= len(self._kinds):
            return
        self._kinds, self._lengths = with_room(self._kinds, size), with_room(self._lengths, size)
        self._entries, self._points = with_room(self._entries, size), with_room(self._points, size)
        self._bars = with_room(self._bars, size)

    def has(self, owner: int) -> bool:
        return bool(self._kinds[owner] != _NO_LIST)

    def complete(self, owner: int) -> bool:
        return bool(self._kinds[owner] == _ALL)

    def is_whole(self, owner: int) -> bool:
        """Whether it has its first top_k entries, or as many as there are."""
        return self.complete(owner) or bool(self._lengths[owner] >= self.top_k)

    def get(self, owner: int) -> tuple[Rows, Points]:
        length = self._lengths[owner]
        return self._entries[owner, :length].astype(np.intp), self._points[owner, :length].copy()

    def arrays(self) -> tuple[NDArray[np.int32], Points, NDArray[np.int32]]:
        """The entries, points and lengths themselves, which go on changing."""
        return self._entries, self._points, self._lengths

    def packed(self, owner: int) -> PackedList:
        return PackedList.of(self.complete(owner), *self.get(owner))

    def open_to_offers(self, size: int) -> tuple[Mask, Points]:
        """Which rows have a list, and the least score that concerns each."""
        return self._kinds[:size] != _NO_LIST, self._bars[:size]

    def take_changes(self) -> dict[int, bool]:
        """The lists changed since the last call, and for each whether its first top_k did."""
        changes, self._changes = self._changes, {}
        return changes

    def replace(self, owner: int, rows: Rows, points: Points) -> None:
        """Set a list from its best `depth + 1` candidates. Fewer mean that there are no others."""
        old_rows, old_points = self.get(owner)
        shown = not self.is_whole(owner) or (
            old_rows[: self.top_k].tobytes() != rows[: self.top_k].tobytes()
            or old_points[: self.top_k].tobytes() != points[: self.top_k].tobytes()
        )
        self.restore(owner, rows, points, complete=len(rows) <= self.depth)
        self._note([owner], [shown])

    def restore(self, owner: int, rows: Rows, points: Points, complete: bool) -> None:
        """As `replace`, for a list that is in the store already."""
        length = min(len(rows), self.depth)
        complete = complete and len(rows) <= self.depth
        self._entries[owner, :length] = rows[:length]
        self._points[owner, :length] = points[:length]
        self._lengths[owner], self._kinds[owner] = length, _ALL if complete else _TOP
        self._bars[owner] = 1 if complete else points[length - 1] if length else _OUT_OF_REACH
        (self.short.discard if complete or length >= self.top_k else self.short.add)(owner)

    def load(self, stored: Mapping[int, PackedList]) -> None:
        """As `restore`, for many lists at a start."""
        owners, lists = np.fromiter(stored, np.intp), stored.values()
        lengths = np.array([len(one.rows) // 4 for one in lists])
        is_entry = np.arange(max(self.depth, lengths.max())) < lengths[:, None]
        for array, field in ((self._entries, "rows"), (self._points, "points")):
            lines = np.zeros(is_entry.shape, np.int32)
            lines[is_entry] = np.frombuffer(b"".join(getattr(one, field) for one in lists), np.int32)
            array[owners] = lines[:, : self.depth]
        complete = np.array([one.complete for one in lists]) & (lengths <= self.depth)
        self._lengths[owners], self._kinds[owners] = (
            lengths.clip(0, self.depth),
            np.where(complete, _ALL, _TOP),
        )
        self._shortened(owners, lengths)
        self.take_changes()

    def touch(self, owner: int) -> None:
        """Note that readers would see a list change, though its entries are the same."""
        if self.has(owner):
            self._note([owner], [True])

    def outdate(self, owner: int) -> None:
        """Empty a list, which queues it for a scan."""
        if self.has(owner):
            self.restore(owner, np.zeros(0, np.intp), np.zeros(0, np.int32), complete=False)
            self._note([owner], [False])

    def drop(self, owner: int) -> None:
        self._kinds[owner], self._lengths[owner] = _NO_LIST, 0
        self.short.discard(owner)
        self._note([owner], [True])

    def withdraw(self, row: int, has_copies: bool = False) -> None:
        """Take an item out of every list. With copies, lists end there, as one may belong anywhere below."""
        entries, points = self._entries[: self._size], self._points[: self._size]
        owners, places = kernels.lists.withdraw(entries, points, self._lengths, row)
        if has_copies:
            self._lengths[owners], self._kinds[owners] = places, _TOP
        self._shortened(owners, places)

    def offer(self, row: int, owners: Rows, points: Points, index: ContentIndex) -> None:
        """Put an item, which is in no list, into those where these scores earn it a place."""
        if not (group := index.groups[row]):
            self._insert(row, owners, points, index.ids)
            return
        holding, places = self._copies_in(owners, group, row, index)
        rivals, theirs = self._entries[owners[holding], places], self._points[owners[holding], places]
        loses = (theirs > points[holding]) | (
            (theirs == points[holding]) & (index.ids[rivals] < index.ids[row : row + 1])
        )
        owners, points = np.delete(owners, holding[loses]), np.delete(points, holding[loses])
        self._insert(row, owners, points, index.ids)
        holding, places = self._copies_in(owners, group, row, index)
        for owner, place in zip(owners[holding].tolist(), places.tolist(), strict=True):
            for array in (self._entries, self._points):
                array[owner, place:-1] = array[owner, place + 1 :]
        self._lengths[owners[holding]] -= 1
        self._shortened(owners[holding], places)

    def _copies_in(self, owners: Rows, group: np.uint64, row: int, index: ContentIndex) -> tuple[Rows, Rows]:
        """Which of these lists hold another item of the group, and where."""
        entries, is_entry = self._entries[owners], np.arange(self.depth) < self._lengths[owners, None]
        holding, places = np.nonzero(is_entry & (index.groups[entries] == group) & (entries != row))
        return holding, places

    def _shortened(self, owners: Rows, places: Rows) -> None:
        self._changed(owners, places)
        self.short.update(
            owners[(self._kinds[owners] == _TOP) & (self._lengths[owners] < self.top_k)].tolist()
        )

    def _insert(self, row: int, owners: Rows, points: Points, ids: NDArray[np.object_]) -> None:
        if not len(owners):
            return
        places, tied = kernels.lists.places_for(self._points, self._lengths, owners, points)
        if tied.any():
            numbers = np.repeat(np.arange(len(owners)), tied)
            rivals = self._entries[
                owners[numbers], np.arange(len(numbers)) + (places - tied.cumsum() + tied)[numbers]
            ]
            places += np.bincount(numbers[ids[rivals] < ids[row : row + 1]], minlength=len(owners))
            # Below the last entry of a partial list, others that we do not know may rank higher.
            concerned = (places < self._lengths[owners]) | (self._kinds[owners] == _ALL)
            owners, places, points = owners[concerned], places[concerned], points[concerned]
        kernels.lists.insert(self._entries, self._points, owners, places, row, points)
        lengths = self._lengths[owners]
        self._kinds[owners[lengths == self.depth]] = _TOP
        self._lengths[owners] = np.minimum(lengths + 1, self.depth)
        self._changed(owners, places)
        if self.short:
            self.short.difference_update(owners[lengths + 1 >= self.top_k].tolist())

    def _changed(self, owners: Rows, places: Rows) -> None:
        lengths, complete = self._lengths[owners], self._kinds[owners] == _ALL
        last = np.where(lengths > 0, self._points[owners, lengths - 1], _OUT_OF_REACH)
        self._bars[owners] = np.where(complete, 1, last)
        self._note(owners.tolist(), (places < self.top_k).tolist())

    def _note(self, owners: Iterable[int], shown: Iterable[bool]) -> None:
        for owner, visible in zip(owners, shown, strict=True):
            self._changes[owner] = visible or self._changes.get(owner, False)
