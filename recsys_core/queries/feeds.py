"""The lists that come from what readers do: feeds, and what is trending."""

from collections.abc import Sequence
from dataclasses import replace

from recsys_core.feeds import ranking
from recsys_core.feeds.view import View
from recsys_core.queries.filtering import Selection
from recsys_core.queries.listing import Listed, listed
from recsys_core.readers.store import Reader


def feeds(view: View, readers: Sequence[Reader], selection: Selection) -> list[tuple[Listed, ranking.Picks]]:
    found = ranking.feeds(
        _narrowed(view, selection), readers, selection.context, selection.filters.language, selection.end
    )
    return [(listed(view.catalogue, picks.rows, picks.scores, selection), picks) for picks in found]


def trending(view: View, selection: Selection, half_life_hours: float | None = None) -> Listed:
    language = selection.filters.language or view.catalogue.settings.default_language
    pool = _narrowed(view, selection).pool(selection.context, [language])
    return listed(view.catalogue, *pool.trending(selection.end, half_life_hours), selection)


def _narrowed(view: View, selection: Selection) -> View:
    allowed = selection.allowed(view.catalogue)
    return view if allowed is None else replace(view, allowed=allowed, pools={})
