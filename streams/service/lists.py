"""Every list that a page can ask for, as JSON."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Literal

from msgspec import json

from recsys_core.content.catalogue import AnyCatalogue, Catalogue
from recsys_core.feeds.ranking import BATCH, Picks
from recsys_core.feeds.view import View
from recsys_core.queries import blend, feeds, search, similar, sources
from recsys_core.queries.drafts import entries_for_draft, features_of_draft
from recsys_core.queries.filtering import Selection
from recsys_core.queries.listing import Listed, Listing, listing_of
from recsys_core.readers.history import hash_of
from recsys_core.readers.store import Reader
from recsys_core.search.ranking import query_vector
from schemas.errors import SeealsoError, UnknownItemError, UsageError
from schemas.events import DraftItem
from schemas.markup import body_of
from schemas.queries import (
    PAGE_LENGTH,
    Draft,
    DraftQuery,
    FeedQuery,
    FeedsExport,
    ListQuery,
    PageList,
    PageQuery,
    SearchQuery,
    SimilarBy,
    SimilarQuery,
    TrendingQuery,
)
from schemas.results import DraftPage, StoredFeed
from streams.importers.prose import markdown_as_html
from streams.service.worker import Worker

# A visitor has no key. With `read`, a feed's reasons name no item, which would tell of the reader's history.
Trust = Literal["visitor", "read", "full"]


class Lists:
    """Its callers decide who may ask for which context and reader."""

    def __init__(self, worker: Worker) -> None:
        self._worker, self._settings = worker, worker.settings

    def similar(self, query: SimilarQuery, trust: Trust) -> bytes:
        catalogue, selection = self._worker.catalogue(), self._selection(query, query.limit, query.by)
        id = _source(catalogue, query, selection.context, trust)
        return self._answer(query, self._similar(catalogue, id, query.by, selection, trust))

    def similar_at_once(self, query: SimilarQuery, trust: Trust) -> bytes | None:
        """None if it takes more than a look at the stored list."""
        if query.unread or query.by in ("readers", "blend"):
            return None
        catalogue, selection = self._worker.catalogue(), self._selection(query, query.limit, query.by)
        row = _row(catalogue, _source(catalogue, query, selection.context, trust), selection.context, trust)
        try:
            return self._answer(query, similar.similar(catalogue, row, query.by, selection))
        except similar.NeedsScanError:
            return None

    def draft(self, query: DraftQuery, draft: Draft) -> DraftPage:
        catalogue, selection = self._worker.catalogue(), self._selection(query, query.limit, query.by)
        features = features_of_draft(catalogue, self._worker.embedder, _item_of(draft))
        with catalogue.live() as live:
            found = similar.similar_to_draft(live, features, draft.item.id, query.by, selection)
            entries = entries_for_draft(live, features, found)
        return DraftPage(items=entries, arm=self._settings.arm_for(query.context, query.reader))

    def trending(self, query: TrendingQuery) -> bytes:
        view, selection = self._worker.view(), self._selection(query, query.limit)
        return self._answer(
            query, listing_of(view.catalogue, feeds.trending(view, selection, query.half_life_hours))
        )

    def search(self, query: SearchQuery) -> bytes:
        selection = self._selection(query, query.limit)
        vector = query_vector(self._worker.embedder, self._settings, query.q)
        with self._worker.catalogue().live() as live:
            return self._answer(query, search.search(live, query.q, vector, selection))

    def feeds(self, queries: Sequence[FeedQuery], trusts: Sequence[Trust]) -> list[bytes | SeealsoError]:
        """Those that differ only in their reader are ranked together."""
        answers: dict[int, bytes | SeealsoError] = {}
        alike: defaultdict[tuple[str, str], list[tuple[int, Reader]]] = defaultdict(list)
        for place, query in enumerate(queries):
            try:
                context = self._settings.context_for(query.context, query.reader)
                alike[context, query.model_dump_json(exclude={"reader", "signature"})].append(
                    (place, self._reader(query.reader))
                )
            except SeealsoError as error:
                answers[place] = error
        view = self._worker.view()
        for (context, _), asked in alike.items():
            (places, readers), first = zip(*asked, strict=True), queries[asked[0][0]]
            # A feed leaves out what its reader has acted on anyway.
            selection = Selection(first, context, first.limit, first.offset)
            for place, (entries, picks) in zip(places, feeds.feeds(view, readers, selection), strict=True):
                listing = _with_reasons(view, entries, picks, selection.offset, trusts[place])
                answers[place] = self._answer(queries[place], listing)
        return [answers[place] for place in range(len(queries))]

    def page(self, query: PageQuery, trust: Trust) -> bytes:
        context = self._settings.context_for(query.context, query.reader)
        # A view also has the readers' counts, which take a command half a second to load.
        view = self._worker.view() if any(one.list in ("feed", "trending") for one in query.lists) else None
        catalogue = view.catalogue if view else self._worker.catalogue()
        reader = self._reader(query.reader) if query.reader and query.reads_history else Reader()
        own = _own_item(catalogue, query, context, trust)
        shown = self._known_to(trust, catalogue, query.shown)
        taken, parts = [*shown, own] if own else shown, []
        for asked in query.lists:
            listing = self._part(catalogue, view, asked, own, reader, context, taken, trust)
            taken = taken + listing.ids
            parts.append(b'{"items":%b}' % listing.json)
        more = self._arm(query)
        if own and query.url is not None:
            more += b',"id":' + json.encode(own)
        if self._settings.timezone != "UTC":
            more += b',"timezone":' + json.encode(self._settings.timezone)
        return b'{"lists":[%b]%b}' % (b",".join(parts), more)

    def export_feeds(self, query: FeedsExport) -> Iterator[StoredFeed]:
        self._settings.context(query.context)
        selection = Selection(query, query.context, query.limit or self._settings.top_k)
        with self._worker.deployment.all_readers() as store:
            if query.readers is None:
                in_order = sorted((known.id, who) for who, known in store.readers.items())
                readers = filter(None, (store.readers.get(who) for _, who in in_order))
            else:
                readers = filter(None, (store.readers.get(hash_of(id)) or Reader(id) for id in query.readers))
            while some := list(islice(readers, BATCH)):
                view = self._worker.view()
                for reader, (entries, _) in zip(some, feeds.feeds(view, some, selection), strict=True):
                    line = b'{"reader":%b,"items":%b}' % (
                        json.encode(reader.id),
                        listing_of(view.catalogue, entries).json,
                    )
                    yield StoredFeed.model_validate_json(line)

    def _known_to(self, trust: Trust, catalogue: Catalogue, ids: list[str]) -> list[str]:
        """If a private id took its public copy out of a list, a visitor would learn that it exists."""
        if trust != "visitor" or not ids:
            return ids
        public = [name for name, context in self._settings.contexts.items() if context.public]
        return [id for id in ids if any(catalogue.index.has_list(id, name) for name in public)]

    def _part(
        self,
        catalogue: Catalogue,
        view: View | None,
        asked: PageList,
        own: str,
        reader: Reader,
        context: str,
        taken: Collection[str],
        trust: Trust,
    ) -> Listing:
        limit, unread_by = self._limit(asked.limit, asked.list), reader if asked.unread else None
        needs_url = asked.has_url and bool(catalogue.lacks_url.any())  # unfiltered lists are cheaper
        selection = Selection(asked, context, limit, asked.offset, unread_by, taken, needs_url)
        if asked.list != "feed" and asked.list != "trending":
            by: SimilarBy = "content" if asked.list == "similar" else asked.list
            return self._similar(catalogue, own, by, selection, trust)
        assert view
        if asked.list == "feed":
            return listing_of(catalogue, feeds.feeds(view, [reader], selection)[0][0])
        return listing_of(catalogue, feeds.trending(view, selection, asked.half_life_hours))

    def _similar(
        self, catalogue: Catalogue, id: str, by: SimilarBy, selection: Selection, trust: Trust
    ) -> Listing:
        index, context, statistics = catalogue.index, selection.context, self._worker.statistics
        if by == "readers":
            audience, row = statistics.popularity.audience(index), _row(catalogue, id, context, trust)
            return listing_of(catalogue, similar.read_together(catalogue, audience, row, selection))
        parts = blend.NO_READERS
        if by == "blend":
            audience, panel = statistics.popularity.audience(index), statistics.panel.graph(index)
            parts = blend.readers_parts(audience, panel, id, context, selection.filters.language)
        return similar.scanning_if_needed(
            catalogue, lambda at: similar.similar(at, _row(at, id, context, trust), by, selection, parts)
        )

    def _selection(self, query: ListQuery, limit: int | None, by: str = "") -> Selection:
        context = self._settings.context_for(query.context, query.reader)
        reader = self._reader(query.reader) if query.unread and query.reader else None
        return Selection(query, context, self._limit(limit, by), query.offset, reader)

    def _limit(self, given: int | None, kind: str) -> int:
        return given or (self._settings.tags.top_k if kind == "tags" else PAGE_LENGTH)

    def _reader(self, id: str) -> Reader:
        return self._worker.deployment.file_of(id, with_history=False).reader

    def _answer(self, query: ListQuery, listing: Listing) -> bytes:
        return b'{"items":%b%b}' % (listing.json, self._arm(query))

    def _arm(self, query: ListQuery | PageQuery) -> bytes:
        arm = self._settings.arm_for(query.context, query.reader)
        return b',"arm":' + json.encode(arm) if arm else b""


def _item_of(draft: Draft) -> DraftItem:
    if draft.markdown is None:
        return draft.item
    try:
        return draft.item.model_copy(update={"html": body_of(markdown_as_html(draft.markdown))})
    except ValueError as error:
        raise UsageError(f"markdown: {error}") from None


def _source(catalogue: Catalogue, query: SimilarQuery | PageQuery, context: str, trust: Trust) -> str:
    if query.url is None:
        return query.id or ""
    return sources.id_at(catalogue, query.url, context, trust == "visitor")


def _row(catalogue: AnyCatalogue, id: str, context: str, trust: Trust) -> int:
    """Why an item is hidden may be an embargo's time, which a page could pass on with the error."""
    return sources.row_of(catalogue, id, context if trust == "visitor" else None, tells_why=trust == "full")


def _own_item(catalogue: Catalogue, query: PageQuery, context: str, trust: Trust) -> str:
    """A page that is not an item can still have the lists that need none."""
    try:
        _row(catalogue, id := _source(catalogue, query, context, trust), context, trust)
    except UnknownItemError:
        if any(one.list not in ("feed", "trending") for one in query.lists):
            raise
        return ""
    return id


def _with_reasons(view: View, entries: Listed, picks: Picks, offset: int, trust: Trust) -> Listing:
    reasons = [picks.why(view, offset + place) for place in range(0 if trust == "visitor" else len(entries))]
    if trust == "read":
        reasons = [reason.model_copy(update={"item": None}) for reason in reasons]
    return listing_of(view.catalogue, entries, reasons)
