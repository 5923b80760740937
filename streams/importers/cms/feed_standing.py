"""Who may read an entry. A feed has no flag for that, but some programs leave a mark."""

import re
from typing import Any

from schemas.flags import Standing

# WordPress lists a post with a password, with the form or a notice in place of its text.
_PROTECTED = ("post-password-form", "There is no excerpt because this is a protected post.")
_LAST_LINK = re.compile(r'<p>\s*<a href="([^"]+)">[^<]+</a>\s*</p>\s*\Z')
_END_CHARS = 4096


def standing_in_feed(entry: Any, feed: Any, text: str) -> Standing:
    if entry.get("app_draft") == "yes" or any(mark in text for mark in _PROTECTED):
        return "hidden"
    generator = feed.get("generator", "")
    # Ghost gives a post for members no content, even where it gives its excerpt.
    if generator.startswith("Ghost") and not (entry.get("content") or [{"value": text}])[0].get("value"):
        return "members"
    # Substack cuts a paid post off with "Read more", in the site's language, which leads to the post.
    last_link = _LAST_LINK.search(text[-_END_CHARS:]) if generator == "Substack" else None
    return "paid" if last_link and last_link[1] == entry.get("link") else "public"
