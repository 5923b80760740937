"""A page's front matter, and a generator's settings, in YAML, TOML or JSON."""

import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from schemas import limits
from schemas.errors import UsageError

Fields = dict[str, Any]

_FENCED = re.compile(r"\s*+(---|\+\+\+)[ \t]*\n(?:(.*?)^(?:\1|\.\.\.)[ \t]*$)?", re.DOTALL | re.MULTILINE)
_NEARLY_FENCED = re.compile(r"^(---|\+\+\+).*\n(\w+ ?[:=].*\n)+(.*\n){0,30}\1", re.MULTILINE)
_UNOPENED = re.compile(r"\w++:.*+\n(?:(?!---)(?:[\w-]++:|[ #-]|$).*+\n)*+---[ \t]*$", re.MULTILINE)

_JSON_TYPES = {
    "null": re.compile(r"null|~|"),
    "bool": re.compile(r"true|false|True|False"),
    "int": re.compile(r"-?(0|[1-9]\d{0,17})", re.ASCII),
    "float": re.compile(r"-?(0|[1-9]\d*)\.\d+", re.ASCII),
}


class _TextLoader(yaml.SafeLoader):
    """It reads every value as text: `no` may be a language, and `1.10` a version."""

    _in_extra = False
    yaml_implicit_resolvers = {"<": yaml.SafeLoader.yaml_implicit_resolvers["<"]}  # noqa: RUF012

    def compose_node(self, parent: Any, index: Any) -> Any:
        """But `extra` goes out as JSON, so there a number is a number. A value's index is its key."""
        outer = self._in_extra
        self._in_extra = outer or (isinstance(index, yaml.ScalarNode) and index.value.lower() == "extra")
        event = self.peek_event()  # type: ignore[no-untyped-call]
        node: Any = super().compose_node(parent, index)
        is_plain = isinstance(event, yaml.ScalarEvent) and not event.tag and not event.style
        if self._in_extra and index is not None and is_plain:
            types = (name for name, form in _JSON_TYPES.items() if form.fullmatch(node.value))
            node.tag = f"tag:yaml.org,2002:{next(types, 'str')}"
        self._in_extra = outer
        return node


def read_page(path: Path, may_lack_opening: bool = False) -> tuple[Fields | None, str]:
    """Its front matter, if it has any, and the rest. Raises ValueError."""
    if path.stat().st_size > limits.EVENT_BYTES:
        raise ValueError(f"the file is larger than the limit of {limits.EVENT_BYTES // limits.MIB} MiB")
    text = _text_of(path)
    if may_lack_opening and _UNOPENED.match(text):  # Hexo allows that
        text = f"---\n{text}"
    if fenced := _FENCED.match(text):
        if fenced[2] is None:
            raise ValueError(f"the front matter has no closing {fenced[1]}")
        # The line in front makes an error's line number that of the file.
        return _parsed("\n" + fenced[2], ".yaml" if fenced[1] == "---" else ".toml"), text[fenced.end() :]
    if re.match(r'\s*\{\s*"', text):
        try:
            fields, end = json.JSONDecoder().raw_decode(text := text.lstrip())
        except RecursionError:
            raise ValueError("the front matter is nested too deeply") from None
        return lower_keys(fields), text[end:]
    if _NEARLY_FENCED.search(text, 0, 1_000):  # taken for prose, a draft would be published
        raise ValueError("front matter must start the file, with a line that has only --- or +++")
    return None, text


def read_config(path: Path) -> Fields:
    try:
        return _parsed(_text_of(path), path.suffix)
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None


def lower_keys(value: object) -> Fields:
    """Anything but a table counts as an empty one."""
    return {str(key).lower(): entry for key, entry in value.items()} if isinstance(value, Mapping) else {}


def listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]


def text_in(fields: Fields, *names: str) -> str:
    """The first of these that has a single value."""
    values = (
        str(value).strip() for name in names if not isinstance(value := fields.get(name), list | dict | None)
    )
    return next((value for value in values if value not in ("", "~", "null")), "")


def _text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("not UTF-8; save it as UTF-8") from None


def _parsed(text: str, suffix: str) -> Fields:
    try:
        value = tomllib.loads(text) if suffix == ".toml" else yaml.load(text, _TextLoader)
    except Exception as error:  # a tag such as !!bool lets through whatever its reader raises
        cause = re.sub(r'\s*in "<unicode string>",(.*):\n.*\n\s*\^', r" at\1", str(error))
        raise ValueError(
            f"not {'TOML' if suffix == '.toml' else 'YAML'}: {' '.join(cause.split())}"
        ) from None
    if value and not isinstance(value, dict):
        raise ValueError("the front matter must be lines of `name: value`")
    return lower_keys(value)
