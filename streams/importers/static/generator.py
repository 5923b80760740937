"""What differs between site generators. As it stands, it describes a folder of Markdown with none."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath
from urllib.parse import quote
from zoneinfo import ZoneInfo

from streams.importers.static.front_matter import Fields, text_in
from streams.importers.values import names_in

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdown", ".mkd", ".mdx")
DATED_NAME = re.compile(r"(\d{4}-\d\d?-\d\d?)-(.+)")
_DATE_PARTS = {"year": "%Y", "short_year": "%y", "month": "%m", "day": "%d", "y_day": "%j"}


@dataclass(frozen=True)
class Page:
    path: PurePosixPath  # below the generator's root
    fields: Fields
    date: str
    categories: list[str]

    def date_parts(self, zone: str = "") -> dict[str, str]:
        """With a zone, as the day is there."""
        try:
            date = datetime.fromisoformat(self.date)
            date = date.astimezone(ZoneInfo(zone)) if zone and date.tzinfo else date
        except (ValueError, KeyError, OSError, OverflowError):
            return {}
        parts = {name: date.strftime(form) for name, form in _DATE_PARTS.items()}
        return parts | {"i_month": str(date.month), "i_day": str(date.day)}


class Generator:
    def __init__(self, root: Path) -> None:
        self.root = root

    def id_of(self, path: PurePosixPath) -> str:
        return str(path)

    def enters(self, folder: PurePosixPath) -> bool:
        return folder.name != "node_modules" and not folder.name.startswith(".")

    def is_page(self, path: PurePosixPath, has_front_matter: bool) -> bool:
        return not path.name.startswith(("_", ".")) and (has_front_matter or path.stem.lower() != "readme")

    def inherited(self, path: PurePosixPath) -> Fields:
        """The fields that a page has unless its front matter says otherwise."""
        dated = DATED_NAME.match(path.stem)
        return {"date": dated[1]} if dated else {}

    def is_draft(self, path: PurePosixPath) -> bool:
        return bool({"_drafts", "drafts"} & set(path.parts[:-1]))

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
        name = "" if page.path.stem == "index" else text_in(page.fields, "slug") or page.path.stem
        return text_in(page.fields, "url", "permalink") or link(f"{page.path.parent}/{name}/")

    def image(self, page: Page, given: str) -> str:
        """Where the site publishes it, if we can tell. Otherwise it counts as relative to the page's url."""
        return given


def file_url(folder: Path, url: str, given: str) -> str | None:
    """If a folder that is published at that url has the file."""
    name = given.lstrip("/")
    is_there = os.path.isfile(folder / name)  # noqa: PTH113, since Path raises for a very long url
    return link(f"{url}/{name}") if is_there else None


def link(path: str) -> str:
    return quote(re.sub(r"/(\.?/)+", "/", f"/{path}"), safe="/%+@~,:")


def filled(pattern: str, values: Mapping[str, str]) -> str | None:
    """None if the pattern has a placeholder that we do not know: no link is better than a wrong one."""
    try:
        return re.sub(r":([a-z]+(?:_[a-z]+)*)", lambda found: values[found[1]], pattern)
    except KeyError:
        return None
