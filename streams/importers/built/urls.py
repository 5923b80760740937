"""Where each file of a built site is served, from what its pages declare."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit

from streams.importers.built.files import Element

_FILE_ENDING = re.compile(r"(?:(?:^|/)index)?\.html?$|/index$|/+$", re.IGNORECASE)
_INDEX_FILE = re.compile(r"(^|/)index\.html?$")
_LOOKED_AT = 20  # pages, for the site's own path


class Place(NamedTuple):
    id: str
    url: str
    original: str | None = None  # the file that the page names as canonical, if that is another


class _Root(NamedTuple):
    """A folder, and the url that it is served at."""

    folder: str
    url: str


class Urls:
    """`canonicals` has what each page declares, by its file's path. `path` is the site's if none says."""

    def __init__(self, canonicals: Mapping[str, str], path: str | None) -> None:
        declared = {file: url for file, url in canonicals.items() if _is_absolute(url)}
        roots = {file: _root_of(file, url) for file, url in declared.items()}
        self._roots = {"": path or "/"} | (usual := _usual(roots.values()))
        self.are_known = bool(path or usual or declared)
        own = {file: declared[file] for file, root in roots.items() if root and root == self._root_for(file)}
        urls = {file: own.get(file) or self._url_by_place(file) for file in canonicals}
        self._files = {_key(url): file for file, url in urls.items()}
        claims = Counter(map(_key, declared.values()))
        self.places: dict[str, Place] = {}
        for file, url in urls.items():
            named = canonicals[file]
            original = self.file_at(canonicals[file], url)
            if file in declared and original is None and claims[_key(named)] == 1 and self._is_here(named):
                url = named  # the server knows it under another name
            self.places[file] = Place(
                _path_of(url := _INDEX_FILE.sub(r"\1", url)), url, original if original != file else None
            )
        ids = Counter(place.id for place in self.places.values())
        for file, place in self.places.items():
            if ids[place.id] > 1:  # as when each language has a host of its own
                self.places[file] = place._replace(id=_path_of(_by_place("/", file)))

    def file_at(self, url: str, linked_from: str = "") -> str | None:
        try:
            return self._files.get(_key(urljoin(linked_from, url)))
        except ValueError:
            return None

    def _root_for(self, file: str) -> _Root:
        folder = max((folder for folder in self._roots if file.startswith(folder)), key=len)
        return _Root(folder, self._roots[folder])

    def _url_by_place(self, file: str) -> str:
        folder, url = self._root_for(file)
        return _by_place(url, file.removeprefix(folder))

    def _is_here(self, url: str) -> bool:
        """Not the address of the same article on another site. Where no page is at its place, none tells."""
        return url.startswith(self._roots[""]) or self._roots[""][0] == "/"


def site_path(root: Path, documents: Iterable[Element]) -> str | None:
    """A link to `/blog/a.css`, where the folder has `a.css`, shows that the site is at `/blog/`."""
    votes = Counter[str]()
    for _, document in zip(range(_LOOKED_AT), documents, strict=False):
        for link in set(document.xpath("(//@href | //@src)[starts-with(., '/')][position() < 50]")):
            parts = re.split(r"[?#]", link)[0].strip("/").split("/")
            if not link.startswith("//") and not {"", ".."} & {*map(unquote, parts)}:
                depths = (n for n in range(len(parts)) if _exists(root, unquote("/".join(parts[n:]))))
                if (depth := next(depths, None)) is not None:
                    votes["".join(f"/{part}" for part in parts[:depth]) + "/"] += 1
    return max(sorted(votes), key=votes.__getitem__, default=None)


def _exists(root: Path, path: str) -> bool:
    try:
        return (root / path.lstrip("/")).exists()
    except (OSError, ValueError):
        return False


def _is_absolute(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return url.startswith("/") or (parts.scheme in ("http", "https") and bool(parts.netloc))


def _path_of(url: str) -> str:
    return unicodedata.normalize("NFC", unquote(urlsplit(url).path)) or "/"


def _steps(path: str) -> list[str]:
    return [step for step in _FILE_ENDING.sub("", unicodedata.normalize("NFC", path)).split("/") if step]


def _key(url: str) -> tuple[str, ...]:
    return urlsplit(url).netloc.lower(), *_steps(_path_of(url))


def _by_place(root_url: str, file: str) -> str:
    return root_url + quote(_INDEX_FILE.sub(r"\1", file), safe="/@:,+~")


def _root_of(file: str, url: str) -> _Root | None:
    """None unless the one's path ends with the other's."""
    own, served = _steps(file), _steps(_path_of(url))
    common = min(len(own), len(served))
    if own[len(own) - common :] != served[len(served) - common :] or (own and not served):
        return None
    origin = urlsplit(url)._replace(path="", query="", fragment="").geturl()
    above = "".join(f"/{quote(step)}" for step in served[: len(served) - common])
    return _Root("".join(f"{step}/" for step in own[: len(own) - common]), f"{origin}{above}/")


def _usual(roots: Iterable[_Root | None]) -> dict[str, str]:
    """For each folder, the url that most pages give it. One page alone does not move a part of a site."""
    votes = defaultdict[str, Counter[str]](Counter)
    for root in filter(None, roots):
        votes[root.folder][root.url] += 1
    whole = votes[""].total() if "" in votes else 0
    return {
        folder: urls.most_common(1)[0][0]
        for folder, urls in votes.items()
        if not folder or urls.total() > whole
    }
