"""Filling the `data-seealso` elements of a built site."""

import json
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from schemas.errors import UnknownItemError, UsageError, describe
from schemas.queries import PageList, PageQuery
from schemas.results import Entry
from streams.cli.exporting.markup import list_markup
from streams.cli.exporting.replacing import replace_file
from streams.cli.exporting.slots import Slot, slots_in, with_lists
from streams.importers.built.declared import Declared
from streams.importers.built.files import Element, parsed, read_page
from streams.importers.built.site import BuiltSite
from streams.importers.folder_kinds import why_sources
from streams.service.operations import Service

_LINKS, _LINKS_BY_TAGS = 5, 3
_NOT_FROM_ATTRIBUTES = {"list", "has_url", "unread", "offset"}
_JSON_ARRAY = re.compile(r"""\s*\[\s*["'\]]""")


@dataclass
class Outcome:
    changed: int = 0
    unchanged: int = 0
    no_items: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def fill_pages(service: Service, folder: Path, context: str, defaults: Mapping[str, Any]) -> Outcome:
    """`context` and `defaults` hold where an element says nothing. A page with a fault stays as it is."""
    if why := why_sources(folder) if folder.is_dir() else "there is no such folder":
        raise UsageError(
            f"{folder}: is not a folder of built pages, since {why}; give the one that your generator writes"
        )
    site, outcome, zone = BuiltSite(folder), Outcome(), service.settings().zone
    service.settings().context(context)
    canonicals, options = dict[str, str](), dict[str, Mapping[str, str]]()
    for name, file in site.files.items():
        try:
            document = parsed(content := read_page(file))
            canonicals[name] = Declared(document).canonical
            if b"data-seealso" in content.lower():
                options[name] = {"data-context": context} | _options_of_the_script(document)
        except (OSError, ValueError) as error:
            outcome.faults.append(f"{file}: {getattr(error, 'strerror', error)}")
    urls = site.urls(canonicals)
    for name, given in options.items():
        file, url = site.files[name], urls.places[name].url
        try:
            page = read_page(file).decode()
            if not (slots := slots_in(page)):
                continue
            lists = _lists(service, slots, url, given, defaults)
            address = str if urls.are_known else partial(_relative, url)
            filled = with_lists(
                page,
                [
                    (slot, list_markup(entries or [], slot.attributes, zone, address))
                    for slot, entries in zip(slots, lists, strict=True)
                ],
            )
            if filled != page:
                replace_file(file, filled.encode())
        except (OSError, ValueError, UsageError) as error:
            cause = describe(error.errors()) if isinstance(error, ValidationError) else error
            outcome.faults.append(f"{file}: {getattr(error, 'strerror', cause)}")
            continue
        outcome.no_items += [name] * (None in lists)
        outcome.changed += filled != page
        outcome.unchanged += filled == page
    return outcome


def _options_of_the_script(document: Element) -> dict[str, str]:
    scripts = (one for one in document.iter("script") if re.search(r"/seealso\.js\b", one.get("src", "")))
    return {name: value for script in scripts for name, value in script.items() if value}


def _lists(
    service: Service, slots: list[Slot], url: str, options: Mapping[str, str], defaults: Mapping[str, Any]
) -> list[list[Entry] | None]:
    """None where the list needs an item, and the page is none."""
    own = next(
        filter(None, (one.get("data-item") for one in (options, *(s.attributes for s in slots)))), None
    )
    lists: list[list[Entry] | None] = []
    shown: list[str] = []
    for slot in slots:
        id = slot.attributes.get("data-item") or own
        context = slot.attributes.get("data-context") or options["data-context"]
        asked = [_asked_for(slot.attributes, defaults)]
        query = PageQuery(id=id, url=None if id else url, context=context, shown=shown, lists=asked)
        try:
            lists.append(entries := service.page(query).lists[0].items)
            shown += [entry.id for entry in entries]
        except UnknownItemError:
            lists.append(None)
    return lists


def _asked_for(attributes: Mapping[str, str], defaults: Mapping[str, Any]) -> PageList:
    asked = {**defaults, "list": attributes["data-seealso"] or defaults["list"], "has_url": True}
    asked["limit"] = asked["limit"] or (_LINKS_BY_TAGS if asked["list"] == "tags" else _LINKS)
    for name in PageList.model_fields.keys() - _NOT_FROM_ATTRIBUTES:
        if text := attributes.get(attribute := f"data-{name.replace('_', '-')}"):
            try:
                asked[name] = json.loads(text) if _JSON_ARRAY.match(text) else text
            except (ValueError, RecursionError):
                raise ValueError(f"{attribute}: is not a JSON array") from None
    return PageList.model_validate(asked)


def _relative(page: str, url: str) -> str:
    """For a site that may be served from anywhere, or opened from a disk."""
    if not url.startswith("/") or url.startswith("//"):
        return url
    folder, name = posixpath.split(url)
    return f"{posixpath.relpath(folder, posixpath.dirname(page))}/{name}"
