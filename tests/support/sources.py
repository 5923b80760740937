"""Writing files as other programs do, and reading them as `import` does."""

import json
from xml.sax.saxutils import escape

from streams.importers.files import open_source
from streams.service.operations import ImportPart


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / next(iter(files)) if len(files) == 1 else folder


def events_in(path):
    """By id; for one that is refused, the cause."""
    found = [(json.loads(envelope.raw), envelope.fault) for envelope in open_source(path)]
    return {event.get("id", number): fault or event for number, (event, fault) in enumerate(found)}


def load(site, path):
    site.service.import_part(ImportPart(list(open_source(path)), more=False))
    site.send()
    return sorted(site.catalogue.index.rows)


def wordpress_post(
    id, status="publish", title="A title", body="", type="post", date="2020-05-01 10:00:00", more=""
):
    return f"""<item><title>{escape(title)}</title><link>https://blog.example/?p={id}</link>
        <content:encoded><![CDATA[{body}]]></content:encoded><excerpt:encoded/>
        <wp:post_id>{id}</wp:post_id><wp:post_date_gmt>{date}</wp:post_date_gmt>
        <wp:status><![CDATA[{status}]]></wp:status><wp:post_type>{type}</wp:post_type>{more}</item>"""


def wordpress_export(*posts, written="Mon, 01 Jun 2020 08:00:00 +0000"):
    return f"""<?xml version="1.0" encoding="UTF-8" ?>
        <rss version="2.0" xmlns:excerpt="http://wordpress.org/export/1.2/excerpt/"
            xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:wp="http://wordpress.org/export/1.2/">
        <channel><link>https://blog.example</link><pubDate>{written}</pubDate><language>en-GB</language>
        {"".join(posts)}</channel></rss>"""


def ghost_post(id, **fields):
    usual = {
        "status": "published",
        "visibility": "public",
        "type": "post",
        "published_at": "2020-05-01 10:00:00",
    }
    return {"id": id, "title": id.title(), "slug": id, "html": "<p>Island news</p>", **usual, **fields}


def ghost_export(*posts, **tables):
    return json.dumps(
        {"db": [{"meta": {"exported_on": 1_600_000_000_000}, "data": {"posts": posts, **tables}}]}
    )
