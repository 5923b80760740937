"""A Hugo site. Hugo itself says which files are pages, and when and where they are published."""

import os
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import regex

from schemas.errors import UsageError
from streams.importers.static.author_pages import known_authors
from streams.importers.static.front_matter import Fields, listed, lower_keys, text_in
from streams.importers.static.generator import (
    MARKDOWN_SUFFIXES,
    NOT_MARKDOWN,
    Generator,
    Page,
    file_url,
    zone_in,
)
from streams.importers.static.hugo_cascade import cascade_in, cascaded
from streams.importers.static.hugo_command import NoHugoError, ask_hugo
from streams.importers.static.hugo_settings import content_mounts, languages_in, written_settings

_NO_DATE = "0001-01-01"


class _Place(NamedTuple):
    name: str  # without its language and suffix
    language: str
    logical: PurePosixPath  # the same in every language, and for a bundle as for a single file


class Hugo(Generator):
    advice = "Without Hugo, only the settings files and front matter tell what is published, and when."

    def __init__(self, root: Path, site: Path, files: list[Path]) -> None:
        super().__init__(root)
        self._site, self._written = site, written_settings(files)
        self._id_roots = (root, site / "content", site)
        self._pages: dict[Path, list[dict[str, str]]] | None
        try:
            self._settings, self._pages = ask_hugo(site)
        except NoHugoError as error:
            self._settings, self._pages, self.why_no_url = self._written, None, str(error)
        self._mounts = content_mounts(site, self._settings)
        # Hugo prints neither a disabled language's mount, nor a language whose settings are all defaults.
        self._written_mounts = content_mounts(site, self._written)
        self._languages = languages_in(self._written) | languages_in(self._settings)
        self._default_language = text_in(self._settings, "defaultcontentlanguage").lower() or "en"
        links = (row["permalink"] for rows in (self._pages or {}).values() for row in rows)
        self._has_several_hosts = len({urlsplit(link).netloc for link in links if link}) > 1
        self._place, self._cascades = cache(self._find_place), cache(self._read_cascades)
        self._is_bundle = cache(lambda folder: any((root / folder).glob("index.*md")))

    def other_places(self) -> list[Path]:
        return [
            m.source for m in self._mounts if not m.source.is_relative_to(self.root) and m.source.exists()
        ]

    def unread_pages(self) -> dict[str, str]:
        """`hugo list` also has the pages of themes and modules."""
        files = [file for file in self._pages or () if not file.name.startswith("_index.")]
        reasons = {file: NOT_MARKDOWN for file in files if file.suffix.lower() not in MARKDOWN_SUFFIXES}
        for file in files:
            if not self._is_mounted(file):
                reasons[file] = "belong to a theme or module (the built site has them)"
        for mount in self._mounts:
            adapters = mount.source.rglob("_content*.gotmpl")
            reasons |= dict.fromkeys(adapters, "are content adapters (the built site has their pages)")
        return {self._id_of(file): reason for file, reason in reasons.items() if file.is_file()}

    def id_of(self, path: PurePosixPath) -> str:
        return self._id_of(self._file(path))

    def enters(self, folder: PurePosixPath) -> bool:
        """A site with no `content` is its own root, and has much else."""
        own, sources = self._file(folder), [mount.source for mount in self._mounts]
        is_mounted = any(own.is_relative_to(one) or one.is_relative_to(own) for one in sources)
        return super().enters(folder) and (is_mounted or self.root != self._site)

    def why_left_out(self, path: PurePosixPath, has_front_matter: bool) -> str | None:
        name = self._place(path).name
        if name == "_index":
            return "are section lists"
        if self._row(path):
            return None
        above = path.parents[1:-1] if name == "index" else path.parents[:-1]
        return "are resources of a bundle" if any(map(self._is_bundle, above)) else None

    def why_hidden(self, path: PurePosixPath) -> str | None:
        if self._row(path):
            return None
        language, file = self._place(path).language, self._file(path)
        disabled = [str(name).lower() for name in listed(self._settings.get("disablelanguages"))]
        if language in disabled or text_in(self._languages.get(language, {}), "disabled").lower() == "true":
            return "are in a disabled language"
        try:
            patterns = map(str, listed(self._settings.get("ignorefiles")))
            return (
                "match ignoreFiles" if any(regex.search(one, file.as_posix()) for one in patterns) else None
            )
        except regex.error as error:
            raise UsageError(f"Hugo's ignoreFiles: {error}") from None

    def why_unlisted(self, path: PurePosixPath) -> str | None:
        if self._pages is not None:
            return None if self._row(path) else "are not in `hugo list all`"
        return None if self._is_mounted(self._file(path)) else "are in no content folder"

    def may_have(self, id: str) -> bool:
        return self._pages is None and any((folder / id).is_file() for folder in self._id_roots)

    def fields(self, path: PurePosixPath, own: Fields) -> Fields:
        _, language, logical = self._place(path)
        code = text_in(self._languages.get(language) or self._written, "locale", "languagecode")
        # Hugo says English where the site says nothing, and then the text tells more.
        named = language != "en" or self._written.keys() & {"languages", "defaultcontentlanguage"}
        rules = [*listed(self._written.get("cascade"))]
        rules += [rule for folder in reversed(path.parents) for rule in self._cascades(folder, language)]
        environment = os.environ.get("HUGO_ENVIRONMENT", "production").lower()
        page = {"path": f"/{logical}".lower(), "kind": "page", "environment": environment, "lang": language}
        fields = {"language": code or (language if named else "")} | cascaded(rules, page) | own
        if ":filename" in listed(lower_keys(self._written.get("frontmatter")).get("date")):
            fields = super().fields(PurePosixPath(f"{logical}.md"), fields)
        if row := self._row(path):
            dates = {name.lower(): row[name] for name in ("date", "publishDate", "expiryDate")}
            fields |= {name: date for name, date in dates.items() if not date.startswith(_NO_DATE)}
            fields |= {"draft": True} if row["draft"] == "true" else {}
        return fields

    def zone(self, path: PurePosixPath) -> ZoneInfo | None:
        return zone_in(self._languages.get(self._place(path).language, {})) or zone_in(self._settings)

    def known_authors(self) -> dict[str, list[str]]:
        folders = (m.source for m in self._mounts if m.language == self._default_language)
        return known_authors(
            lower_keys(self._settings.get("params")).get("authors"),
            self._site / (text_in(self._settings, "datadir") or "data") / "authors",
            next(folders, self.root) / "authors",
        )

    def group(self, path: PurePosixPath) -> str | None:
        several = len({*self._languages, self._default_language}) > 1
        return f"/{self._place(path).logical}".lower().replace(" ", "-") if several else None

    def url(self, page: Page) -> str | None:
        return self._url_of(page.path)

    def image(self, page: Page, given: str) -> str:
        """A file of the page's bundle, else one of `static`."""
        if self._place(page.path).name == "index" and not given.startswith("/"):
            # Translations in one folder share its files, which are published with the default language.
            names = (f"index.{self._default_language}.md", "index.md", page.path.name)
            url = next(filter(None, (self._url_of(page.path.with_name(name)) for name in names)), None)
            folder = self._file(page.path).parent
            if url and (bundled := file_url(folder, url.removesuffix(".html"), given)):
                return bundled
        base = urlsplit(text_in(self._settings, "baseurl")).path
        folders = (self._site / str(name) for name in listed(self._settings.get("staticdir") or "static"))
        return next(filter(None, (file_url(folder, base, given) for folder in folders)), given)

    def _file(self, path: PurePosixPath) -> Path:
        return Path(os.path.normpath(self.root / path))

    def _is_mounted(self, file: Path) -> bool:
        return any(file.is_relative_to(mount.source) for mount in self._mounts)

    def _id_of(self, file: Path) -> str:
        for folder in self._id_roots:
            if file.is_relative_to(folder):
                return file.relative_to(folder).as_posix()
        language, target = self._mounted(file)  # outside the site, its path depends on the machine
        return str(language / target)

    def _mounted(self, file: Path) -> tuple[str, PurePosixPath]:
        """The mount's language, and the path that Hugo's templates know."""
        for mount in (*self._mounts, *self._written_mounts):
            if file.is_relative_to(mount.source):
                return mount.language, mount.target / file.relative_to(mount.source).as_posix()
        return "", PurePosixPath(file.name)

    def _find_place(self, path: PurePosixPath) -> _Place:
        language, target = self._mounted(self._file(path))
        known = {*self._languages, self._default_language}
        name, _, suffix = target.stem.rpartition(".")
        name, language = (
            (name, suffix.lower()) if name and suffix.lower() in known else (target.stem, language)
        )
        logical = target.parent if name == "index" else target.parent / name
        return _Place(name, language if language in known else self._default_language, logical)

    def _row(self, path: PurePosixPath) -> dict[str, str] | None:
        """A file that also stands in for its translations has a row in each language."""
        own = f"/{self._place(path).language}/"
        rows = (self._pages or {}).get(self._file(path), [])
        return min(rows, key=lambda row: (own not in row["permalink"], len(row["permalink"])), default=None)

    def _url_of(self, path: PurePosixPath) -> str | None:
        url = (self._row(path) or {}).get("permalink", "")
        return (url if self._has_several_hosts else urlsplit(url).path) or None

    def _read_cascades(self, folder: PurePosixPath, language: str) -> list[object]:
        """A section that is not translated still keeps its pages hidden."""
        files = sorted(self._file(folder).glob("_index*.md"))
        own = [file for file in files if self._place(folder / file.name).language == language]
        return [rule for file in own or files for rule in cascade_in(file)]
