"""XML as sites really write it: a WordPress export, or a feed."""

from collections.abc import Collection, Iterator
from typing import IO

from recsys_core.store.entries import Envelope
from streams.importers.cms.feeds import feed_events
from streams.importers.cms.wordpress import is_wordpress_export, wordpress_events
from streams.importers.posts import whole_document

# Text pasted into a post brings these along, and XML forbids them.
_CONTROLS = bytes(set(range(1, 32)) - set(b"\t\n\r"))


def xml_events(
    file: IO[bytes], name: str, post_types: Collection[str], notes: set[str]
) -> Iterator[Envelope]:
    content = whole_document(file, name).removeprefix(b"\xef\xbb\xbf").translate(None, _CONTROLS)
    content = content.lstrip()  # plugins print blank lines before the declaration
    if is_wordpress_export(content):
        return wordpress_events(content, name, post_types, notes)
    return feed_events(content, name)
