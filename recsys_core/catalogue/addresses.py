"""Urls as far as they tell pages apart."""

from typing import NamedTuple
from urllib.parse import unquote

import regex

_ADDRESS = regex.compile(
    r"(?:(?:https?:)?//(?:www\.)?([^/?#]*))?/?([^?#]*)\??([^#]*)(#!?/.*)?", regex.IGNORECASE
)
_TRACKING = regex.compile(
    r"(?:utm_|mc_|pk_|mtm_|_hs)\w*|(?:fb|g|d|ms|tw|tt|y)cl?k?id|[gw]braid|igshid|srsltid|_ga|_gl|ref_src",
    regex.IGNORECASE,
)
_INDEX_FILE = regex.compile(r"(?:^|/)index\.(?:html?|php)$")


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
