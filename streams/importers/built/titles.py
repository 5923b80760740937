"""The pages' titles, without the site's name."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from streams.importers.built.page import Page

_SEPARATOR = re.compile(r"( [-|–—·•»:/]{1,2} |: )")


def entitle(pages: Collection[Page]) -> None:
    def usual(texts: Iterable[str | None]) -> set[str | None]:
        return {text for text, count in Counter(texts).items() if count > max(1, len(pages) / 2)}

    parted = [_SEPARATOR.split(page.declared.window_title) for page in pages]
    names = usual(end for parts in parted if len(parts) > 1 for end in {parts[0], parts[-1]})
    # Some themes give every page the site's name as its og:title, or as its only h1.
    shared = usual(page.declared.title for page in pages) | usual(page.heading for page in pages)
    for page in pages:
        given = [*filter(None, (page.declared.title, page.heading, page.declared.window_title)), ""]
        title = next((one for one in given if one and one not in shared), given[0])
        if title != page.heading:
            title = _without(title, names | {page.declared.site_name})
        page.outline.entitle(title)


def _without(title: str, names: Collection[str | None]) -> str:
    parts = _SEPARATOR.split(title)
    if len(parts) > 1 and parts[-1] in names:
        return "".join(parts[:-2])
    return "".join(parts[2:]) if len(parts) > 1 and parts[0] in names else title
