"""Urls as far as they tell pages apart."""

from typing import NamedTuple
from urllib.parse import unquote, urljoin

import regex

_ADDRESS = regex.compile(
    r"(?:(?:https?:)?//(?:www\.)?([^/?#]*))?/?([^?#]*)\??([^#]*)(#!?/.*)?", regex.IGNORECASE
)
_TRACKING = regex.compile(
    r"(?:utm_|mc_|pk_|mtm_|_hs)\w*|(?:fb|g|d|ms|tw|tt|y)cl?k?id|[gw]braid|igshid|srsltid|_ga|_gl|ref_src",
    regex.IGNORECASE,
)
_INDEX_FILE = regex.compile(r"(?:^|/)index\.(?:html?|php)$")
_SCHEME = regex.compile(r"[a-z][a-z0-9+.-]*:", regex.IGNORECASE)
_WITH_A_HOST = regex.compile(
    r"(?:https?:)?//+(?:[^/?#]*@)?(?:[^\s/?#:@<>^|\[\]]+|\[[0-9a-f:.]+\])(?::\d{0,5})?(?:[/?#]|$)",
    regex.IGNORECASE,
)
_IGNORED_BY_BROWSERS = regex.compile(r"^[\x00-\x20]+|[\t\n\r]")


class Address(NamedTuple):
    """A CMS may give no host."""

    host: str
    path: str  # with the parameters that are not for tracking, and a route such as #/page

    @classmethod
    def of(cls, url: str) -> "Address":
        host, path, query, route = _ADDRESS.findall(url.strip())[0]
        kept = [one for one in query.split("&") if one and not _TRACKING.fullmatch(one.partition("=")[0])]
        path = _INDEX_FILE.sub("", path) if "index." in path else path
        return cls(
            host.lower().removesuffix(":443").removesuffix(":80"),
            unquote(path.rstrip("/") + ("?" + "&".join(kept) if kept else "") + route.rstrip("#!/")),
        )

    def matches(self, other: "Address") -> bool:
        return self.path == other.path and (self.host == other.host or not self.host or not other.host)


def is_web_url(url: str | None) -> bool:
    """Whether a page may link to it: it is relative, or an http or https url with a host."""
    url = _IGNORED_BY_BROWSERS.sub("", url or "").rstrip()
    return bool(_WITH_A_HOST.match(url) or (url and not url.startswith("//") and not _SCHEME.match(url)))


def resolved(image: str | None, page: str | None) -> str | None:
    """The image as the item's own page would find it, since it is shown on other pages."""
    if not image or not page or _SCHEME.match(image) or not is_web_url(page):
        return image
    try:
        return urljoin(page, image)
    except ValueError:  # such as an unclosed bracket in a host
        return image
