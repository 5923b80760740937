"""A Ghost site's language and password, which only its export names. Its posts in the store show both."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from schemas.results import Holding

SOURCE = "ghost"


class Store(Protocol):
    def holding(self, id: str) -> Holding | None: ...

    def holdings(self, source: str) -> Iterator[Holding]: ...


class Site(NamedTuple):
    source: str = SOURCE
    language: str | None = None
    has_password: bool = False


class Sites:
    def __init__(self, store: Store) -> None:
        self._store = store
        # An answer holds until the post that it was read from changes, as all do with the next export.
        self._cache: dict[str, tuple[Holding, Site]] = {}

    def of_post(self, id: str) -> Site:
        held = self._store.holding(id)
        source = (held and held.source) or SOURCE
        if cached := self._cache.get(source):
            post, site = cached
            if self._store.holding(post.id) == post:
                return site
        if not (found := self._read(source)):
            return Site(source)
        self._cache[source] = found
        return found[1]

    def _read(self, source: str) -> tuple[Holding, Site] | None:
        """With a password no post is public. A post without a language goes back to no export."""
        restricted = []
        for post in self._store.holdings(source):
            if post.language and not post.contexts:
                return post, Site(source, post.language)
            if post.language:
                restricted.append(post)
        if not restricted:
            return None
        # During an import, the oldest is one that has yet to change.
        oldest = min(restricted, key=lambda post: post.published)
        return oldest, Site(source, oldest.language, any("members" in post.contexts for post in restricted))
