"""Finding the items that a source once had and has no longer."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import json
from pydantic import TypeAdapter

from recsys_core.catalogue.incoming import Envelope
from schemas.errors import UsageError
from schemas.parsing import with_usual_names
from schemas.results import Holding
from schemas.spelling import Id
from streams.cli.importing.empty_sources import nothing_in
from streams.cli.importing.feed_window import window_start
from streams.cli.terminal import say
from streams.importers.built.site import BuiltSite
from streams.importers.cms import feeds, wordpress
from streams.importers.files import Source
from streams.importers.posts import enveloped
from streams.importers.static.folder import MarkdownFolder
from streams.service.operations import Service

_ID = TypeAdapter[str](Id)
_MOST_GONE = 1 / 5


@dataclass
class _Scope:
    """The part of a source that was given: some of a site's folders, or of WordPress's types."""

    written: float = 0.0
    prefixes: set[str] = field(default_factory=set)
    types: set[str] = field(default_factory=set)
    window_start: float | None = None  # for a feed, which holds only the latest entries
    is_built: bool = False

    def covers(self, item: Holding) -> bool:
        return item.id.startswith(tuple(self.prefixes)) and (not self.types or item.type in self.types)

    def should_hold(self, item: Holding) -> bool:
        in_window = self.window_start is None or (item.date is not None and item.date > self.window_start)
        return in_window and item.published <= self.written


def removals(
    service: Service, sources: Sequence[Source], name: str | None, force: bool, dry_run: bool
) -> list[Envelope]:
    """They carry their source's time, so an old export removes nothing that was published after it."""
    present: set[str | None] = set()
    scopes: defaultdict[str, _Scope] = defaultdict(_Scope)
    for source in sources:
        entries, is_empty = [], True
        for envelope in source:
            is_empty = False
            id, type = _id_and_type(envelope)
            present.add(id)
            scope = scopes[name or envelope.source or ""]
            scope.written = max(scope.written, envelope.file_time or 0, source.written)
            scope.prefixes.add(source.prefix)
            scope.is_built |= isinstance(source, BuiltSite)
            if (envelope.source or "").startswith(wordpress.SOURCE):
                scope.types.add(type)
            if (envelope.source or "").startswith(feeds.SOURCE):
                entries.append(envelope)
        if is_empty and not force:
            say(*sorted(source.notes))
            raise UsageError(f"{nothing_in(source)} Nothing was changed; --force goes ahead.")
        if is_empty and isinstance(source, MarkdownFolder):  # any other has lost its name with its entries
            scope = scopes[name or source.source]
            scope.written = max(scope.written, source.written)
            scope.prefixes.add(source.prefix)
        if entries:
            start = window_start(entries, service.settings().zone)
            if start == math.inf:
                say(f"{source.name} has no dates, so --sync cannot tell what it has lost.")
            scope.window_start = start if scope.window_start is None else max(start, scope.window_start)
    events, folders = [], [source for source in sources if isinstance(source, MarkdownFolder)]
    for own, scope in scopes.items():
        if not (held := list(filter(scope.covers, service.holdings(own)))):
            say(f"Nothing came from {own!r} before, so nothing is removed. --source gives sources one name.")
        gone = [item for item in held if item.id not in present and scope.should_hold(item)]
        gone = [item for item in gone if not any(folder.may_have(item.id) for folder in folders)]
        if dry_run:
            say(*(f"Would unpublish {item.id}: {item.title or ''}" for item in gone))
        if len(gone) > _MOST_GONE * len(held) and not force:
            objection = (
                f"--sync would unpublish over a fifth of {own!r}: {len(gone):,} of {len(held):,} items"
            )
            if not dry_run:
                raise UsageError(
                    f"{objection}. Nothing was changed. --dry-run lists them, and --force goes ahead."
                )
            say(f"{objection}, which takes --force.")
        # With a digest of its own, so that a page that comes back counts as changed.
        removal = {"event": "unpublish"} | ({"page_digest": "gone"} if scope.is_built else {})
        events += [enveloped(removal | {"id": item.id}, "--sync", own, scope.written) for item in gone]
    return events


def _id_and_type(envelope: Envelope) -> tuple[str | None, str]:
    try:
        event = with_usual_names(json.decode(envelope.raw, type=dict[str, object]))
        is_item = not event.keys() & {"reader", "reader_hash", "query"} or "id" in event
        return _ID.validate_python(event.get("id")) if is_item else None, str(event.get("type"))
    except (ValueError, RecursionError):
        raise UsageError(
            f"{envelope.origin}: without its id, --sync cannot tell what is gone. Nothing was changed."
        ) from None
