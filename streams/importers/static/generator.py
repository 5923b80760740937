"""What differs between site generators. As it stands, it describes a folder of Markdown with none."""

import os
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath
from urllib.parse import quote
from zoneinfo import ZoneInfo

from schemas.errors import UsageError, excerpt
from streams.importers.static.front_matter import Fields, read_page, text_in
from streams.importers.values import names_in

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdown", ".mkd", ".mdx")
DATED_NAME = re.compile(r"(\d{4}-\d\d?-\d\d?)-(.+)")
NOT_MARKDOWN = "are not Markdown (the built site has them)"
_PLAIN_URL = re.compile(r"(?:/|https?://)[^{}]*")  # Eleventy's may be a template


@dataclass(frozen=True)
class Page:
    path: PurePosixPath  # from the generator's root
    fields: Fields
    date: str
    categories: list[str]


class Generator:
    why_no_url = "their front matter has no `url` or `permalink`"
    advice = "Import the built site instead, or give --path-urls if a/b.md is published at /a/b/."

    def __init__(self, root: Path) -> None:
        self.root = root

    def other_places(self) -> list[Path]:
        """Folders and files with pages outside the root."""
        return []

    def unread_pages(self) -> dict[str, str]:
        """The files of pages that we know of and cannot read, by id, each with the reason."""
        return {}

    def id_of(self, path: PurePosixPath) -> str:
        return str(path)

    def enters(self, folder: PurePosixPath) -> bool:
        return folder.name != "node_modules" and not folder.name.startswith(".")

    def read(self, path: PurePosixPath) -> tuple[Fields | None, str]:
        return read_page(self.root / path)

    def why_left_out(self, path: PurePosixPath, has_front_matter: bool) -> str | None:
        """It ends the sentence "Left out, as they ..."."""
        if path.name.startswith(("_", ".")):
            return "have a name that starts with _ or a dot"
        return "are READMEs" if not has_front_matter and path.stem.lower() == "readme" else None

    def why_hidden(self, path: PurePosixPath) -> str | None:
        """Whatever its front matter says. It ends the sentence "Not shown, as they ..."."""
        return "are in a folder of drafts" if {"_drafts", "drafts"} & set(path.parts[:-1]) else None

    def why_unlisted(self, path: PurePosixPath) -> str | None:
        """For a file that looks like a public page and is none. Only `--sync` removes its item."""
        return None

    def may_have(self, id: str) -> bool:
        """Whether a page that we did not find may be there all the same."""
        return False

    def fields(self, path: PurePosixPath, own: Fields) -> Fields:
        """Its front matter, with what the site adds."""
        dated = DATED_NAME.match(path.stem)
        return ({"date": re.sub(r"\b\d\b", r"0\g<0>", dated[1])} if dated else {}) | own

    def zone(self, path: PurePosixPath) -> ZoneInfo | None:
        """Of the dates that name none."""
        return None

    def known_authors(self) -> dict[str, list[str]]:
        """The names that the site shows for the keys in front matter."""
        return {}

    def group(self, path: PurePosixPath) -> str | None:
        """What a page shares with its translations, unless its front matter has a key for that."""
        return None

    def split_names(self, text: str) -> list[str]:
        return names_in(text)

    def base_path(self) -> str:
        """What Liquid's `site.baseurl` stands for."""
        return ""

    def url(self, page: Page) -> str | None:
        """None unless we are sure of it."""
        given = text_in(page.fields, "url", "permalink")
        return given if _PLAIN_URL.fullmatch(given) else None

    def image(self, page: Page, given: str) -> str:
        """Where the site publishes it, if we can tell. Otherwise it counts as relative to the page's url."""
        return given


def path_url(page: Page) -> str:
    """For a user who tells us that `a/b.md` is published at `/a/b/`."""
    name = "" if page.path.stem == "index" else text_in(page.fields, "slug") or page.path.stem
    return text_in(page.fields, "url", "permalink") or link(f"{page.path.parent}/{name}/")


def file_url(folder: Path, url: str, given: str) -> str | None:
    """If a folder that is published at that url has the file."""
    name = given.lstrip("/")
    is_there = os.path.isfile(folder / name)  # noqa: PTH113, since Path raises for a very long url
    return f"{url.rstrip('/')}{link(name)}" if is_there else None


def link(path: str) -> str:
    return quote(re.sub(r"/(\.?/)+", "/", f"/{path}"), safe="/%+@~,:")


def zone_in(settings: Fields) -> ZoneInfo | None:
    """Hugo, Jekyll and Hexo all call it `timezone`."""
    try:
        return ZoneInfo(name) if (name := text_in(settings, "timezone")) else None
    except (ValueError, KeyError, OSError):
        raise UsageError(f"the site's timezone {excerpt(name)} is not a name such as Europe/Berlin") from None


def in_zone(time: str, zone: ZoneInfo | None) -> str:
    """A time that cannot be read is left for the event to refuse."""
    try:
        moment = datetime.fromisoformat(time)
    except ValueError:
        return time
    return moment.replace(tzinfo=zone).isoformat() if zone and not moment.tzinfo else time
