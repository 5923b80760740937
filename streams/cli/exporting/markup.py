"""A list as the HTML that the page script would make of it."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, tzinfo
from html import escape

from schemas.results import Entry


def list_markup(
    entries: Sequence[Entry], attributes: Mapping[str, str], zone: tzinfo, address: Callable[[str], str]
) -> str:
    """Empty without entries. `address` gives what the page should write for a url."""
    rows = "".join(_row(entry, attributes, zone, address) for entry in entries)
    return rows and _element("ul", {"class": "seealso-list"}, rows)


def _row(entry: Entry, attributes: Mapping[str, str], zone: tzinfo, address: Callable[[str], str]) -> str:
    url, script = entry.url or "", {"lang": entry.language, "dir": "auto"}
    link = _element("span", script, escape(entry.title or url))
    if "data-images" in attributes and entry.image:
        link = _start_tag("img", {"src": address(entry.image), "alt": "", "loading": "lazy"}) + link
    parts, shown = [_element("a", {"href": address(url)}, link)], attributes.get("data-show", "")
    if "date" in shown:
        parts.append(_element("time", {"class": "seealso-date", "datetime": entry.date}, _day(entry, zone)))
    if "authors" in shown and entry.authors:
        names = escape(", ".join(entry.authors))
        parts.append(_element("span", {"class": "seealso-authors", "dir": "auto"}, names))
    if "summary" in shown and entry.summary:
        parts.append(_element("p", {"class": "seealso-summary", **script}, escape(entry.summary)))
    return _element("li", {}, " ".join(parts))


def _day(entry: Entry, zone: tzinfo) -> str:
    from babel import Locale, UnknownLocaleError, dates  # few sites show dates

    day = datetime.fromisoformat(entry.date).astimezone(zone).date()
    try:
        return escape(dates.format_date(day, "long", Locale.parse(entry.language, sep="-")))
    except (ValueError, UnknownLocaleError):
        return day.isoformat()


def _start_tag(name: str, attributes: Mapping[str, str]) -> str:
    return f"<{name}" + "".join(f' {key}="{escape(value)}"' for key, value in attributes.items()) + ">"


def _element(name: str, attributes: Mapping[str, str], content: str) -> str:
    return f"{_start_tag(name, attributes)}{content}</{name}>"
