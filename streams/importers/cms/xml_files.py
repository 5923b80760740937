"""XML as sites really write it: a WordPress export, or a feed."""

import re
from collections.abc import Collection, Iterator
from typing import IO

from recsys_core.catalogue.incoming import Envelope
from streams.importers.cms.feeds import feed_events
from streams.importers.cms.wordpress import is_wordpress_export, wordpress_events
from streams.importers.posts import whole_document

# Text pasted into a post brings these along, and XML forbids them.
_CONTROLS = bytes(set(range(1, 32)) - set(b"\t\n\r"))
_REFERENCES = re.compile(rb"(?:&#(?:5[5-7]\d{3}|x[dD][0-9a-fA-F]{3});)+")


def xml_events(
    file: IO[bytes], name: str, post_types: Collection[str], notes: set[str]
) -> Iterator[Envelope]:
    content = whole_document(file, name).removeprefix(b"\xef\xbb\xbf").translate(None, _CONTROLS)
    content = content.lstrip()  # plugins print blank lines before the declaration
    content = _REFERENCES.sub(_joined, content)
    if is_wordpress_export(content):
        return wordpress_events(content, name, post_types, notes)
    return feed_events(content, name)


def _joined(found: re.Match[bytes]) -> bytes:
    """Some programs write an emoji as its two UTF-16 halves, which are no characters."""
    numbers = (int(number.replace(b"x", b"0x"), 0) for number in found[0][2:-1].split(b";&#"))
    text = b"".join(number.to_bytes(2) for number in numbers).decode("utf-16-be", "replace")
    return text.encode("ascii", "xmlcharrefreplace")
