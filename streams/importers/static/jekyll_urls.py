"""Jekyll's permalinks, as far as we can be sure of them. Unlike Hugo, it has no command that lists them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from streams.importers.static.front_matter import Fields, listed

STYLES = {
    "date": "/:categories/:year/:month/:day/:title:output_ext",
    "pretty": "/:categories/:year/:month/:day/:title/",
    "ordinal": "/:categories/:year/:y_day/:title:output_ext",
    "weekdate": "/:categories/:year/W:week/:short_day/:title:output_ext",
    "none": "/:categories/:title:output_ext",
}
_DATE_PARTS = {"year": "%Y", "short_year": "%y", "month": "%m", "day": "%d", "y_day": "%j"}
# These move no page. Most come with GitHub Pages.
_KNOWN_PLUGINS = re.compile(
    r"github-pages|jemoji|jekyll-(?:archives|avatar|coffeescript|commonmark(?:-ghpages)?|compose|default-layout"
    r"|feed|gist|github-metadata|include-cache|last-modified-at|mentions|optional-front-matter|paginate(?:-v2)?"
    r"|readme-index|redirect-from|relative-links|remote-theme|sass-converter|seo-tag|sitemap|theme-[\w-]+"
    r"|titles-from-headings|toc|watch)"
)
_PLUGIN_GROUP = re.compile(
    r"^\s*+group\b.*:jekyll_plugins(?s:.*?)^\s*+end|^\s*+gem\b.*:jekyll_plugins", re.MULTILINE
)
_GEM = re.compile(r"""^\s*+gem\W++([\w-]+)""", re.MULTILINE)


def unknown_plugins(site: Path, settings: Fields) -> list[str]:
    names = [str(name) for key in ("plugins", "gems") for name in listed(settings.get(key)) if name]
    with suppress(OSError):
        groups = _PLUGIN_GROUP.findall((site / "Gemfile").read_text(encoding="utf-8", errors="replace"))
        names += _GEM.findall("\n".join(groups))
    folders = (site / str(name) for name in listed(settings.get("plugins_dir") or "_plugins"))
    own = [file.name for folder in folders for file in folder.rglob("*.rb")]
    return sorted({*own, *(name for name in names if not _KNOWN_PLUGINS.fullmatch(name))})


def date_parts(time: str, zone: ZoneInfo | None) -> dict[str, str]:
    """Empty if the day depends on the machine that builds the site, or on how the time is quoted."""
    try:
        written = datetime.fromisoformat(time)
        if written.tzinfo:
            days = [written.astimezone(zone)] if zone else [written, written.astimezone(UTC)]
        else:  # Ruby's YAML takes a time with seconds for UTC unless it is in quotes
            has_time = zone and time.count(":") == 2
            days = [written, written.replace(tzinfo=UTC).astimezone(zone)] if has_time else [written]
    except (ValueError, OverflowError):
        return {}
    first, last = (
        {name: day.strftime(form) for name, form in _DATE_PARTS.items()}
        | {"i_month": str(day.month), "i_day": str(day.day)}
        for day in (days[0], days[-1])
    )
    return {name: value for name, value in first.items() if last[name] == value}


def filled(pattern: str, values: Mapping[str, str]) -> str | None:
    """None if the pattern has a placeholder that we do not know: no link is better than a wrong one."""
    try:
        return re.sub(r":([a-z]+(?:_[a-z]+)*)", lambda found: values[found[1]], pattern)
    except KeyError:
        return None
