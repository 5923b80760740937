"""Each item's `similar`, `tagged` and `item` keys."""

from typing import get_args

from recsys_core.catalogue.parts import part_of
from recsys_core.pipeline.state import State
from recsys_core.queries.similar import stored_list
from recsys_core.similarity.plain import POINTS
from recsys_core.store.entries import Mark, MarkKind
from streams.outlets.keys import Value, Values, key, scored_list

_AT_ONCE = 200


class ContentKeys:
    kinds: tuple[str, ...] = get_args(MarkKind)
    durable = True

    def __init__(self, state: State) -> None:
        self._state, self._index, self._prefix = state, state.index, state.settings.prefix

    def part_of(self, key: bytes) -> int:
        return part_of(key.decode(errors="replace").split(":", 3)[-1])

    def outdate_all(self, parts: frozenset[int]) -> set[bytes]:
        with self._state.changing():
            marks = [
                Mark(kind, context, id)
                for context in self._index.members
                for id in self._index.ids_in(context)
                if part_of(id) in parts
                for kind in get_args(MarkKind)
            ]
            self._state.marks.add_behind(marks)
        return {key(self._prefix, *mark) for mark in marks}

    def take(self, parts: frozenset[int]) -> Values:
        with self._state.changing():
            taken = self._state.marks.take(_AT_ONCE)
            marks = [mark for mark in taken if part_of(mark.id) in parts and not self._awaits_a_scan(mark)]
            return {key(self._prefix, *mark): self._value(mark) for mark in marks}

    def settle(self, delivered: bool) -> None:
        if delivered:
            self._state.freshness.delivered(self._state.marks.delivered(), self._state.clock())
        else:
            self._state.marks.give_back()

    def waiting(self) -> int:
        return len(self._state.marks)

    def _awaits_a_scan(self, mark: Mark) -> bool:
        """The scan marks it again. Until then, the old list is better than an empty one."""
        row = self._index.rows.get(mark.id)
        if row is None or mark.kind == "item" or mark.context not in self._index.contexts_of(row):
            return False
        lists = self._state.neighbours.all_lists[mark.kind, mark.context]
        return not lists.has(row) or (
            mark.kind == "tagged" and row in lists.short and not len(lists.get(row)[0])
        )

    def _value(self, mark: Mark) -> Value | None:
        row = self._index.rows.get(mark.id)
        if row is None or mark.context not in self._index.contexts_of(row):
            return None
        if mark.kind == "item":
            item = self._state.store.items[mark.id]
            return Value(item.card().model_dump_json().encode(), item.display.expires_at)
        entries = stored_list(self._state, mark.kind, mark.context, row)
        return scored_list((self._index.ids[other], points / POINTS) for other, points in entries)
