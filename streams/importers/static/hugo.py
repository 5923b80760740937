"""Hugo's rules for which files are pages, and where they are published."""

from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatch
from functools import cache
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import regex

from schemas.errors import UsageError
from streams.importers.static.author_pages import known_authors
from streams.importers.static.front_matter import Fields, listed, lower_keys, read_config, read_page, text_in
from streams.importers.static.generator import DATED_NAME, Generator, Page, file_url, filled, link

_SUFFIXES = (".toml", ".yaml", ".yml", ".json")
_PARTS = ("languages", "permalinks", "cascade", "frontmatter")


def hugo_at(folder: Path) -> "Hugo | None":
    own = [
        path
        for name in ("hugo", "config")
        for suffix in _SUFFIXES
        if (path := folder / f"{name}{suffix}").is_file()
    ]
    layered = [
        path for name in ("_default", "production") for path in sorted(folder.glob(f"config/{name}/*"))
    ]
    if not ((folder / "content").is_dir() or any(path.stem == "hugo" for path in own + layered)):
        return None
    config: Fields = {}
    for file in (path for path in own[:1] + layered if path.suffix in _SUFFIXES):
        if file.stem in ("hugo", "config"):
            config |= read_config(file)
        elif file.stem in _PARTS:
            part = read_config(file)
            config[file.stem] = part.get(file.stem, part)
    content = text_in(config, "contentdir")
    by_language = any(
        "contentdir" in lower_keys(rules) for rules in lower_keys(config.get("languages")).values()
    )
    root = folder / ((content.partition("/")[0] if by_language else content) or "content")
    return Hugo(root, config, folder) if (own or layered) and root.is_dir() else None


class Hugo(Generator):
    def __init__(self, root: Path, config: Fields, site: Path) -> None:
        super().__init__(root)
        self._data = site / (text_in(config, "datadir") or "data")
        self._static = site / (text_in(config, "staticdir") or "static")
        self._config, self._languages = config, lower_keys(config.get("languages"))
        self._default_language = text_in(config, "defaultcontentlanguage").lower() or "en"
        self._dated_by_name = ":filename" in listed(lower_keys(config.get("frontmatter")).get("date"))
        self._cascades = cache(self._read_cascades)
        self._is_bundle = cache(lambda folder: any((root / folder).glob("index.*md")))

    def is_page(self, path: PurePosixPath, has_front_matter: bool) -> bool:
        """Other files in a bundle are its resources."""
        name, _ = self._name_and_language(path)
        above = path.parents[1:-1] if name == "index" else path.parents[:-1]
        return name != "_index" and not self._is_ignored(path) and not any(map(self._is_bundle, above))

    def inherited(self, path: PurePosixPath) -> Fields:
        _, language = self._name_and_language(path)
        code = text_in(lower_keys(self._languages.get(language)) or self._config, "locale", "languagecode")
        named = self._languages or "defaultcontentlanguage" in self._config
        fields: Fields = {"language": code or (language if named else "")}
        own = self._logical_path(path)
        if self._dated_by_name and (dated := DATED_NAME.match(own.name)):
            fields["date"] = dated[1]
        page = {"path": f"/{own}".lower(), "kind": "page", "environment": "production", "lang": language}
        for cascade in (self._config.get("cascade"), *map(self._cascades, reversed(path.parents))):
            for rule in map(lower_keys, listed(cascade)):
                target = lower_keys(rule.get("target") or rule.get("_target"))
                if all(_fits(value, text_in(target, key).lower()) for key, value in page.items()):
                    fields |= lower_keys(rule.get("params")) | rule
        return fields

    def is_draft(self, path: PurePosixPath) -> bool:
        return False

    def known_authors(self) -> dict[str, list[str]]:
        folder = text_in(lower_keys(self._languages.get(self._default_language)), "contentdir")
        pages = self.root.joinpath(*PurePosixPath(folder).parts[1:], "authors")
        return known_authors(
            lower_keys(self._config.get("params")).get("authors"), self._data / "authors", pages
        )

    def group(self, path: PurePosixPath) -> str | None:
        several = len({*self._languages, self._default_language}) > 1
        return f"/{self._logical_path(path)}".lower().replace(" ", "-") if several else None

    def url(self, page: Page) -> str | None:
        base = self._base()
        name, language = self._name_and_language(page.path)
        folders = list(self._below_language(page.path).parent.parts)
        name = folders.pop() if name == "index" and folders else name
        in_subfolder = text_in(self._config, "defaultcontentlanguageinsubdir").lower() == "true"
        prefix = language if in_subfolder or language != self._default_language else ""
        if given := text_in(page.fields, "url"):
            ending = "" if "." in given.rpartition("/")[2] else "/"
            return link(f"{base}/{'' if given.startswith('/') else prefix}/{given}{ending}")
        slug = text_in(page.fields, "slug")
        title = text_in(page.fields, "title")
        section = "".join(folders[:1])
        if self._dated_by_name and (dated := DATED_NAME.match(name)):
            slug = slug or dated[2]
        patterns = lower_keys(self._config.get("permalinks"))
        pattern = text_in(lower_keys(patterns.get("page")) or patterns, section.lower() or "/")
        values = page.date_parts() | {
            **dict.fromkeys(("filename", "contentbasename"), name),
            **dict.fromkeys(("slugorfilename", "slugorcontentbasename"), slug or name),
            "section": section,
            "sections": "/".join(folders),
            "title": title,
            "slug": slug or title,
        }
        if (path := filled(pattern or "/:sections/:slugorfilename/", values)) is None:
            return None
        path = regex.sub(r"[^\w./#+~@-]", "", regex.sub(r"(?<![\s-])-*+\s[\s-]*", "-", path)).lower()
        ugly = text_in(self._config, "uglyurls").lower() == "true"
        return link(f"{base}/{prefix}/{path.rstrip('/')}{'.html' if ugly else '/'}")

    def image(self, page: Page, given: str) -> str:
        """A file of the page's bundle, else one of `static`."""
        is_bundled = self._name_and_language(page.path)[0] == "index" and not given.startswith("/")
        url = self._bundle_url(page) if is_bundled else None
        bundled = url and file_url(self.root / page.path.parent, url, given)
        return bundled or file_url(self._static, self._base(), given) or given

    def _bundle_url(self, page: Page) -> str:
        """Translations in one folder share its files, which are published with the default language."""
        for name in ("index.md", f"index.{self._default_language}.md"):
            path = page.path.with_name(name)
            if path != page.path and (self.root / path).is_file():
                with suppress(ValueError, OSError):  # if it is damaged, its own import says so
                    page = replace(page, path=path, fields=read_page(self.root / path)[0] or {})
        return (self.url(page) or "").removesuffix(".html")

    def _base(self) -> str:
        return urlsplit(text_in(self._config, "baseurl")).path

    def _is_ignored(self, path: PurePosixPath) -> bool:
        patterns = map(str, listed(self._config.get("ignorefiles")))
        try:
            return any(regex.search(pattern, (self.root / path).as_posix()) for pattern in patterns)
        except regex.error as error:
            raise UsageError(f"Hugo's ignoreFiles: {error}") from None

    def _name_and_language(self, path: PurePosixPath) -> tuple[str, str]:
        name, _, suffix = path.stem.rpartition(".")
        if name and suffix.lower() in {*self._languages, self._default_language}:
            return name, suffix.lower()
        return path.stem, self._folder_language(path) or self._default_language

    def _logical_path(self, path: PurePosixPath) -> PurePosixPath:
        """The same in every language, and for a bundle as for a single file."""
        name, own = self._name_and_language(path)[0], self._below_language(path)
        return own.parent if name == "index" else own.with_name(name)

    def _folder_language(self, path: PurePosixPath) -> str | None:
        for language, settings in self._languages.items():
            if PurePosixPath(text_in(lower_keys(settings), "contentdir")).parts[1:] == path.parts[:1]:
                return language
        return None

    def _below_language(self, path: PurePosixPath) -> PurePosixPath:
        return PurePosixPath(*path.parts[1:]) if self._folder_language(path) else path

    def _read_cascades(self, folder: PurePosixPath) -> list[object]:
        rules: list[object] = []
        for file in sorted((self.root / folder).glob("_index*.md")):
            try:
                fields = read_page(file)[0] or {}
            except ValueError as error:
                raise UsageError(f"{file}: {error}") from None
            cascade = fields.get("cascade")
            rules += listed(cascade)
        return rules


def _fits(value: str, glob: str) -> bool:
    head, _, rest = glob.partition("{")
    choices, _, tail = rest.partition("}")
    return not glob or any(fnmatch(value, f"{head}{choice}{tail}") for choice in choices.split(","))
