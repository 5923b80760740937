"""Leaving each entry only its own fields, since feedparser takes a `title` or `link` from any depth."""

from typing import Any

from lxml import etree

_ENTRIES = ("item", "entry")
# These may hold markup, or feedparser keeps their parts apart itself.
_WHOLE = ("title", "description", "summary", "content", "encoded", "body", "fullitem", "source", "control")
_MEDIA = ("media:thumbnail", "media:title", "media:description")
_PARTS = {
    "author": ("name", "email"),
    "dc:creator": ("name", "email"),
    "media:group": ("media:content", *_MEDIA),
    "media:content": _MEDIA,
}
# feedparser files all of these in one place. Each counts only in an entry that has none before it.
_TITLES = ("title", "dc:title", "media:title")
_DESCRIPTIONS = (
    "description", "summary", "itunes:summary", "dc:description", "abstract", "media:description",
)  # fmt: skip
_PREFIXES = {"yahoo.com/mrss": "media:", "itunes.com/": "itunes:", "purl.org/dc/": "dc:"}


def pruned(content: bytes) -> bytes:
    """Raises XMLSyntaxError."""
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(content, parser)
    for parent in (root, *root.iterfind("{*}channel")):
        for entry in parent.iterchildren(*(f"{{*}}{name}" for name in _ENTRIES)):
            _prune(entry)
    return bytes(etree.tostring(root, encoding="utf-8"))


def _prune(entry: Any) -> None:
    fields = []
    for field in list(entry):
        name = _name(field)
        if name in _PARTS:
            fields += _keep_parts(field)
        elif name in _ENTRIES or (len(field) and _local_name(field) not in _WHOLE):
            entry.remove(field)
        else:
            fields.append(field)
    for names in (_TITLES, _DESCRIPTIONS):
        rivals = [field for field in fields if _name(field) in names]
        rivals.sort(key=lambda field: (_is_empty(field), names.index(_name(field))))
        for rival in rivals[1:]:
            rival.getparent().remove(rival)


def _keep_parts(field: Any) -> list[Any]:
    """Returns those that stay, at any depth."""
    kept, allowed = [], _PARTS.get(_name(field), ())
    for part in list(field):
        if _name(part) in allowed:
            kept += [part, *_keep_parts(part)]
        else:
            field.remove(part)
    return kept


def _is_empty(field: Any) -> bool:
    return not len(field) and not (field.text or "").strip()


def _name(element: Any) -> str:
    """With the usual prefix, whichever the feed chose."""
    namespace = element.tag.rpartition("}")[0].lower()
    prefix = next((prefix for mark, prefix in _PREFIXES.items() if mark in namespace), "")
    return prefix + _local_name(element)


def _local_name(element: Any) -> str:
    return str(element.tag.rpartition("}")[2].lower())
