"""Each item's `similar`, `tagged` and `item` keys."""

from collections.abc import Iterator, Sequence
from typing import cast, get_args

from recsys_core.catalogue.parts import part_of
from recsys_core.pipeline.state import State
from recsys_core.queries.similar import stored_list
from recsys_core.similarity.plain import POINTS
from recsys_core.store.entries import Mark, MarkKind
from streams.outlets.keys import Name, Value, Values, key, name_in, scored_list

_AT_ONCE = 200
_KINDS: tuple[MarkKind, ...] = get_args(MarkKind)


class ContentKeys:
    kinds: tuple[str, ...] = _KINDS
    durable = True

    def __init__(self, state: State) -> None:
        self._state, self._index, self._prefix = state, state.index, state.settings.prefix

    def is_stray(self, key: bytes, parts: frozenset[int]) -> bool:
        _, context, id = name_in(key)
        return not self._index.holds(id, context) and part_of(id) in parts

    def outdate_all(self, parts: frozenset[int]) -> Iterator[None]:
        for marks in self.expected(parts):
            with self._state.changing():
                self._state.marks.add_behind(marks)
            yield

    def expected(self, parts: frozenset[int]) -> Iterator[list[Mark]]:
        for context in self._index.members:
            with self._state.reading():
                ids = self._index.ids_in(context)
            for start in range(0, len(ids), _AT_ONCE):
                if own := [id for id in ids[start : start + _AT_ONCE] if part_of(id) in parts]:
                    yield [Mark(kind, context, id) for id in own for kind in _KINDS]

    def restore(self, missing: Sequence[Name]) -> int:
        with self._state.changing():
            before = self.waiting()
            self._state.marks.add_behind(
                mark
                for mark in cast(Sequence[Mark], missing)
                if self._index.holds(mark.id, mark.context) and not self._awaits_a_scan(mark)
            )
            return self.waiting() - before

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
        if mark.kind == "item" or not self._index.holds(mark.id, mark.context):
            return False
        row = self._index.rows[mark.id]
        lists = self._state.neighbours.all_lists[mark.kind, mark.context]
        return not lists.has(row) or (
            mark.kind == "tagged" and row in lists.short and not len(lists.get(row)[0])
        )

    def _value(self, mark: Mark) -> Value | None:
        if not self._index.holds(mark.id, mark.context):
            return None
        if mark.kind == "item":
            item = self._state.store.items[mark.id]
            return Value(item.card().model_dump_json().encode(), item.display.expires_at)
        entries = stored_list(self._state, mark.kind, mark.context, self._index.rows[mark.id])
        return scored_list((self._index.ids[other], points / POINTS) for other, points in entries)
