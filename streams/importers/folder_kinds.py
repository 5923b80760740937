"""Telling a built site from its sources."""

from pathlib import Path

from streams.importers.built.files import folders_in, is_page
from streams.importers.static.front_matter import read_page
from streams.importers.static.generator import MARKDOWN_SUFFIXES

_SETTINGS = (
    "hugo.toml", "hugo.y*ml", "hugo.json", "config/_default", "_posts", "_config.*",
    "mkdocs.y*ml", "docusaurus.config.*", "astro.config.*", "eleventy.config.*", ".eleventy.js", "conf.py",
)  # fmt: skip


def is_built(root: Path) -> bool:
    """Where pages and plain Markdown are mixed, the fewer are attachments."""
    if _has(root, *_SETTINGS) or (_has(root, "config.toml", "config.y*ml") and _has(root, "content")):
        return False
    # Some sites publish a Markdown copy of each page.
    is_published = _has(root, "index.html") and _has(root, "sitemap*.xml", "llms.txt")
    pages = plain = 0
    for folder, names in folders_in(root):
        pages += sum(map(is_page, names))
        for name in names:
            if name.lower().endswith(MARKDOWN_SUFFIXES):
                if not is_published and _has_front_matter(folder / name):
                    return False
                plain += 1
    return pages > 0 and pages >= plain


def _has(root: Path, *patterns: str) -> bool:
    return any(any(root.glob(pattern)) for pattern in patterns)


def _has_front_matter(file: Path) -> bool:
    try:
        return read_page(file)[0] is not None
    except (ValueError, OSError):  # it is damaged, and reading the sources says how
        return True
