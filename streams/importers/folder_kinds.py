"""Telling a built site from its sources."""

from pathlib import Path

from streams.importers.built.files import folders_in, is_page
from streams.importers.static.front_matter import read_page
from streams.importers.static.generator import MARKDOWN_SUFFIXES

_SETTINGS = (
    "hugo.toml", "hugo.y*ml", "hugo.json", "config/_default", "_posts", "_config.*",
    "mkdocs.y*ml", "docusaurus.config.*", "astro.config.*", "eleventy.config.*", ".eleventy.js", "conf.py",
)  # fmt: skip


def why_sources(root: Path) -> str | None:
    """None for a built site. Where pages and plain Markdown are mixed, the fewer are attachments."""
    vague = ("config.toml", "config.y*ml") if _found(root, "content") else ()
    if settings := _found(root, *_SETTINGS, *vague):
        return f"it has {settings.relative_to(root)}"
    # Some sites publish a Markdown copy of each page.
    is_published = _found(root, "index.html") and _found(root, "sitemap*.xml", "llms.txt")
    pages = plain = 0
    for folder, names in folders_in(root):
        pages += sum(map(is_page, names))
        for name in names:
            if name.lower().endswith(MARKDOWN_SUFFIXES):
                if not is_published and _has_front_matter(folder / name):
                    return f"{(folder / name).relative_to(root)} has front matter"
                plain += 1
    if not pages:
        return "it has no HTML pages"
    return None if pages >= plain else "it has more Markdown files than HTML pages"


def _found(root: Path, *patterns: str) -> Path | None:
    return next((path for pattern in patterns for path in root.glob(pattern)), None)


def _has_front_matter(file: Path) -> bool:
    try:
        return read_page(file)[0] is not None
    except (ValueError, OSError):  # it is damaged, and reading the sources says how
        return True
