"""Telling a built site from its sources."""

from pathlib import Path

from streams.importers.built.files import folders_in, is_page
from streams.importers.static.front_matter import read_page
from streams.importers.static.generator import MARKDOWN_SUFFIXES

_SETTINGS = (
    "hugo.toml", "hugo.y*ml", "hugo.json", "config.toml", "config.y*ml", "config/_default", "_config.*",
    "mkdocs.y*ml", "docusaurus.config.*", "astro.config.*", "eleventy.config.*", ".eleventy.js", "conf.py",
)  # fmt: skip


def is_built(root: Path) -> bool:
    """Where pages and plain Markdown are mixed, the fewer are attachments."""
    if any(any(root.glob(pattern)) for pattern in _SETTINGS):
        return False
    pages = plain = 0
    for folder, names in folders_in(root):
        pages += sum(map(is_page, names))
        for name in names:
            if name.lower().endswith(MARKDOWN_SUFFIXES):
                if _has_front_matter(folder / name):
                    return False
                plain += 1
    return pages > 0 and pages >= plain


def _has_front_matter(file: Path) -> bool:
    try:
        return read_page(file)[0] is not None
    except (ValueError, OSError):  # it is damaged, and reading the sources says how
        return True
