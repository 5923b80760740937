"""What a request lets into a list. Every kind of list goes through here."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from recsys_core.content.catalogue import AnyCatalogue
from recsys_core.readers.store import Reader
from recsys_core.similarity.arrays import Mask
from schemas.queries import Filters
from schemas.settings import ContextSettings
from schemas.times import DAY


class Selection(NamedTuple):
    """One list, as asked for. The context's rules are in the index, and hold beneath all this."""

    filters: Filters
    context: str
    limit: int
    offset: int = 0
    unread_by: Reader | None = None
    taken: Collection[str] = ()  # by the rest of the page, which then shows no copy of them either
    needs_url: bool = False  # one that a page may link to
    tried: ContextSettings | None = None  # for a preview: the context's settings with other weights

    def settings(self, catalogue: AnyCatalogue) -> ContextSettings:
        return self.tried or catalogue.settings.contexts[self.context]

    @property
    def end(self) -> int:
        return self.offset + self.limit

    @property
    def narrows(self) -> bool:
        one = self.filters
        names = (
            one.type
            or one.category
            or one.label
            or one.author
            or one.not_type
            or one.not_category
            or one.not_label
        )
        others = one.exclude or one.max_age_days is not None or self.unread_by or self.taken
        return bool(names or others or self.needs_url)

    def allowed(self, catalogue: AnyCatalogue) -> Mask | None:
        """The rows that pass, or None if all do."""
        if not self.narrows:
            return None
        index, filters = catalogue.index, self.filters
        taken = index.visible(self.taken)
        allowed = ~index.in_groups_of(taken)
        allowed[index.visible(filters.exclude) + taken] = False
        if self.needs_url:
            allowed[catalogue.lacks_url[: index.size].nonzero()] = False
        for having, wanted, unwanted in (
            (partial(index.having, "type"), filters.type, filters.not_type),
            (partial(index.having_any, "categories"), filters.category, filters.not_category),
            (partial(index.having_any, "labels"), filters.label, filters.not_label),
            (partial(index.having_any, "authors"), filters.author, ()),
        ):
            if wanted:
                allowed &= having(wanted)
            if unwanted:
                allowed &= ~having(unwanted)
        if filters.max_age_days is not None:
            allowed &= index.dates[: index.size] >= catalogue.clock() - filters.max_age_days * DAY
        if self.unread_by:
            observations = self.unread_by.observations
            allowed[index.visible_rows(observations["item"][~observations["seen"]].tolist())] = False
        return allowed

    def narrowed(self, eligible: Mask, catalogue: AnyCatalogue) -> Mask:
        allowed = self.allowed(catalogue)
        return eligible if allowed is None else eligible & allowed
