"""Links that name a source file, as the urls that the generator would put in their place."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from html import escape, unescape
from pathlib import PurePosixPath
from urllib.parse import unquote

from schemas import limits
from streams.importers.mdx import without_javascript
from streams.importers.prose import markdown_as_html
from streams.importers.static.generator import MARKDOWN_SUFFIXES, Generator

# Only where a link's target stands. Elsewhere the url would become words of the text.
_TEMPLATE_LINK = re.compile(
    r"""(?P<before>\]\([ \t]*+|\]:[ \t]*+|href=["']) (?:\{\{\s*+site\.url\s*+\}\})?
    (?P<base>\{\{\s*+site\.baseurl\s*+\}\}(?:/(?=\{%))?)?
    (?: \{\{[<%]\s*+(?:rel)?ref\s++(?:path=)?["`]?(?P<ref>[^"`{}]++)["`]?[^{}]*+\}\}
      | \{%-?\s*+(?:post_url|link)\s++(?P<file>[^\s%]++)\s*+-?%\}
      | \{\{\s*+["'](?P<path>[^"'{}]++)["']\s*+\|\s*+
        (?:(?:relative|absolute)_url|prepend:\s*+site\.baseurl)\s*+\}\}
    )?""",
    re.VERBOSE,
)
_RELATIVE_LINK = re.compile(r'(?<=<a href=")(?!//)[^":#?]++(?=[#?"])')
_FILE_ENDING = (
    rf"(?:/index)?(?:\.[a-z][a-z](?:-[a-z]{{2,4}})?)?(?:{'|'.join(map(re.escape, MARKDOWN_SUFFIXES))})$"
)


class SourceLinks:
    """Paths start at the generator's root."""

    def __init__(
        self,
        generator: Generator,
        files: Callable[[], Iterable[PurePosixPath]],
        url_of: Callable[[PurePosixPath], str | None],
    ) -> None:
        self._generator, self._files, self._url_of = generator, files, cache(url_of)

    def html_of(self, markdown: str, source: PurePosixPath) -> str:
        def of_template(found: re.Match[str]) -> str:
            if name := found["ref"] or found["file"]:
                url = self._named(name.rstrip(" >%").partition("#")[0], source) or ""
            else:
                url = self._generator.base_path() if found["base"] or found["path"] else ""
                url += f"/{found['path'].lstrip('/')}" if found["path"] else ""
            return found["before"] + url

        def of_link(found: re.Match[str]) -> str:
            url = self._at(unquote(unescape(found[0])), source)
            return escape(url) if url else found[0]

        markdown = without_javascript(markdown, source.suffix.lower() == ".mdx")
        return _RELATIVE_LINK.sub(of_link, markdown_as_html(_TEMPLATE_LINK.sub(of_template, markdown)))

    def _at(self, link: str, source: PurePosixPath) -> str | None:
        """`b.md`, and as some generators have it, `b.html` or `b`. A link to `b/` is a url already."""
        if link.endswith("/") or len(link) > limits.LINK_CHARS:
            return None
        if not link.lower().endswith(MARKDOWN_SUFFIXES):
            link = link.removesuffix(".html") + source.suffix
        path = PurePosixPath(posixpath.normpath(posixpath.join(source.parent, link).lstrip("/")))
        return None if path.parts.count("..") > source.parts.count("..") else self._url_of(path)

    def _named(self, name: str, source: PurePosixPath) -> str | None:
        """The end of a file's path. Of several that fit, the whole path wins, and then the nearest file."""
        if not name:
            return None
        is_relative = name.startswith(("./", "../"))
        wanted = _parts(posixpath.normpath(posixpath.join(source.parent if is_relative else "", name)))
        is_whole = is_relative or name.startswith("/")
        beside = [] if is_whole else self._by_ending.get((*_parts(str(source.parent)), *wanted))
        fitting = beside or self._by_ending.get(wanted)

        def nearness(file: PurePosixPath) -> tuple[bool, int, bool, int]:
            shared = posixpath.commonpath([file.parent, source.parent])
            is_same_language = file.suffixes == source.suffixes
            return is_whole and _parts(str(file)) == wanted, len(shared), is_same_language, -len(file.parts)

        return self._url_of(max(fitting, key=nearness)) if fitting else None

    @cached_property
    def _by_ending(self) -> dict[tuple[str, ...], list[PurePosixPath]]:
        files = defaultdict(list)
        for file in sorted(self._files()):
            parts = _parts(str(file))
            for start in range(len(parts)):
                files[parts[start:]].append(file)
        return files


def _parts(path: str) -> tuple[str, ...]:
    """The same for `a/b`, `a/b.md`, `a/b.de.md` and `a/b/index.md`."""
    bare = re.sub(_FILE_ENDING, "", path.lower())
    return tuple(filter(None, bare.split("/")))
