"""Hugo's rules for which files are pages, and where they are published."""

from fnmatch import fnmatch
from functools import cache
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import regex

from schemas.errors import UsageError
from streams.importers.static.front_matter import Fields, lower_keys, read_config, read_page, text_in
from streams.importers.static.generator import Generator, Page, filled, link

_CONFIGS = [
    f"{folder}{name}.{suffix}"
    for folder in ("", "config/_default/")
    for name in ("hugo", "config")
    for suffix in ("toml", "yaml", "yml", "json")
]


def hugo_at(folder: Path) -> "Hugo | None":
    for name in _CONFIGS:
        if (folder / name).is_file():
            config = read_config(folder / name)
            for part in ("languages", "permalinks"):
                for file in folder.glob(f"config/_default/{part}.*"):
                    config[part] = read_config(file)
            if (content := folder / (text_in(config, "contentdir") or "content")).is_dir():
                return Hugo(content, config)
    return None


class Hugo(Generator):
    def __init__(self, root: Path, config: Fields) -> None:
        super().__init__(root)
        self._config, self._languages = config, lower_keys(config.get("languages"))
        self._default_language = text_in(config, "defaultcontentlanguage").lower() or "en"
        self._cascades = cache(self._read_cascades)
        self._is_bundle = cache(lambda folder: any((root / folder).glob("index.*md")))

    def is_page(self, path: PurePosixPath, has_front_matter: bool) -> bool:
        """Other files in a bundle are its resources."""
        name, _ = self._name_and_language(path)
        above = path.parents[1:-1] if name == "index" else path.parents[:-1]
        return name != "_index" and not name.startswith(".") and not any(map(self._is_bundle, above))

    def inherited(self, path: PurePosixPath) -> Fields:
        _, language = self._name_and_language(path)
        code = text_in(lower_keys(self._languages.get(language)) or self._config, "locale", "languagecode")
        named = self._languages or "defaultcontentlanguage" in self._config
        fields: Fields = {"language": code or (language if named else "")}
        for cascade in (self._config.get("cascade"), *map(self._cascades, reversed(path.parents))):
            for rule in map(lower_keys, cascade if isinstance(cascade, list) else [cascade]):
                target = text_in(lower_keys(rule.get("target") or rule.get("_target")), "path").lower()
                if any(fnmatch(f"/{path.with_suffix('')}".lower(), glob) for glob in _globs(target)):
                    fields |= lower_keys(rule.get("params")) | rule
        return fields

    def is_draft(self, path: PurePosixPath) -> bool:
        return False

    def url(self, page: Page) -> str | None:
        base = urlsplit(text_in(self._config, "baseurl")).path
        name, language = self._name_and_language(page.path)
        folders = list(self._below_language(page.path).parent.parts)
        name = folders.pop() if name == "index" and folders else name
        in_subfolder = text_in(self._config, "defaultcontentlanguageinsubdir").lower() == "true"
        prefix = language if in_subfolder or language != self._default_language else ""
        if given := text_in(page.fields, "url"):
            ending = "" if "." in given.rpartition("/")[2] else "/"
            return link(f"{base}/{'' if given.startswith('/') else prefix}/{given}{ending}")
        slug, title, section = (
            text_in(page.fields, "slug"),
            text_in(page.fields, "title"),
            "".join(folders[:1]),
        )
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
        path = regex.sub(r"[^\w./#+~@-]", "", regex.sub(r"[\s-]*\s[\s-]*", "-", path)).lower()
        ugly = text_in(self._config, "uglyurls").lower() == "true"
        return link(f"{base}/{prefix}/{path.rstrip('/')}{'.html' if ugly else '/'}")

    def _name_and_language(self, path: PurePosixPath) -> tuple[str, str]:
        name, _, suffix = path.stem.rpartition(".")
        if name and suffix.lower() in {*self._languages, self._default_language}:
            return name, suffix.lower()
        return path.stem, self._folder_language(path) or self._default_language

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
            rules += cascade if isinstance(cascade, list) else [cascade]
        return rules


def _globs(target: str) -> list[str]:
    head, brace, rest = target.partition("{")
    choices, _, tail = rest.partition("}")
    return [f"{head}{choice}{tail}" for choice in choices.split(",")] if brace else [target or "*"]
