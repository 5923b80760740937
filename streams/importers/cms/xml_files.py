"""XML as sites really write it: a WordPress export, or a feed."""

from collections.abc import Collection, Iterator
from typing import IO

from recsys_core.catalogue.incoming import Envelope
from streams.importers.cms.feeds import feed_events
from streams.importers.cms.wordpress import is_wordpress_export, wordpress_events
from streams.importers.cms.xml_mending import mended
from streams.importers.posts import whole_document


def xml_events(
    file: IO[bytes], name: str, post_types: Collection[str], notes: set[str]
) -> Iterator[Envelope]:
    content = mended(whole_document(file, name), name, notes)
    if is_wordpress_export(content):
        return wordpress_events(content, name, post_types, notes)
    return feed_events(content, name, notes)
