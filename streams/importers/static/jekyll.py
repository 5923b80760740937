"""Jekyll's rules for which files are pages, and where they are published."""

from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from zoneinfo import ZoneInfo

import regex

from streams.importers.static.author_pages import known_authors
from streams.importers.static.front_matter import Fields, listed, lower_keys, text_in
from streams.importers.static.generator import DATED_NAME, Generator, Page, file_url, link, zone_in
from streams.importers.static.jekyll_urls import STYLES, date_parts, filled, unknown_plugins

_EXCLUDED = ("vendor/bundle/", "vendor/cache/", "vendor/gems/", "vendor/ruby/")


class Jekyll(Generator):
    why_no_url = "their permalink has a part that only Jekyll can fill in"
    advice = "Import the built site instead, as in `seealso import _site/`."

    def __init__(self, site: Path, config: Fields) -> None:
        super().__init__((site / text_in(config, "source")).resolve())
        self._config, self._zone, self._plugins = config, zone_in(config), unknown_plugins(self.root, config)
        if self._plugins:
            self.why_no_url = f"a plugin may change them ({', '.join(self._plugins[:5])})"
        self._excluded = [
            *_EXCLUDED,
            *(str(name).removeprefix("./") for name in listed(config.get("exclude"))),
        ]
        given = config.get("collections")
        collections = (
            {name: lower_keys(rules) for name, rules in given.items()} if isinstance(given, dict) else {}
        )
        self._collections = {
            name: rules for name, rules in collections.items() if text_in(rules, "output").lower() == "true"
        }
        self._collections |= {"posts": collections.get("posts", {}), "drafts": {}}

    def id_of(self, path: PurePosixPath) -> str:
        return str(path).removeprefix(f"{text_in(self._config, 'collections_dir').strip('/')}/")

    def enters(self, folder: PurePosixPath) -> bool:
        built = not folder.name.startswith("_") or folder.name[1:] in self._collections
        return built and super().enters(folder) and not self._is_excluded(folder)

    def why_left_out(self, path: PurePosixPath, has_front_matter: bool) -> str | None:
        if path.name.startswith(("_", ".", "#", "~")) or self._is_excluded(path):
            return "are excluded by their name or in _config.yml"
        if self._collection(path) == "posts":
            return None if DATED_NAME.match(path.stem) else "are posts with no date in their name"
        if str(path.with_suffix("")) in ("index", "404"):
            return "are the front page or the error page"
        return None if has_front_matter else "have no front matter"

    def fields(self, path: PurePosixPath, own: Fields) -> Fields:
        fields: Fields = {"language": text_in(self._config, "lang", "locale")}
        rules = [
            (lower_keys(rule.get("scope")), rule)
            for rule in map(lower_keys, listed(self._config.get("defaults")))
        ]
        for scope, rule in sorted(rules, key=lambda found: len(text_in(found[0], "path"))):
            within, type = text_in(scope, "path").strip("/."), text_in(scope, "type")
            if type in ("", self._collection(path) or "pages") and fnmatch(str(path), f"{within}*"):
                fields |= lower_keys(rule.get("values"))
        return fields | super().fields(path, own)

    def why_hidden(self, path: PurePosixPath) -> str | None:
        return super().why_hidden(path) if "_drafts" in path.parts else None

    def zone(self, path: PurePosixPath) -> ZoneInfo | None:
        return self._zone

    def image(self, page: Page, given: str) -> str:
        return file_url(self.root, self.base_path(), given) or given

    def known_authors(self) -> dict[str, list[str]]:
        data = self.root / (text_in(self._config, "data_dir") or "_data")
        pages = self.root / text_in(self._config, "collections_dir").strip("/") / "_authors"
        return known_authors(self._config.get("authors"), data / "authors", pages)

    def split_names(self, text: str) -> list[str]:
        return text.split(",") if "," in text else text.split()

    def base_path(self) -> str:
        return link(text_in(self._config, "baseurl")).rstrip("/")

    def url(self, page: Page) -> str | None:
        if self._plugins:
            return None
        path, collection = PurePosixPath(self.id_of(page.path)), self._collection(page.path)
        style = text_in(self._config, "permalink") or "date"
        style = STYLES.get(style, style)
        ending = next((end for end in ("/", ":output_ext") if style.endswith(end)), "")
        place = path.parts.index(f"_{collection}") if collection else -1
        below = PurePosixPath(*path.parts[place + 1 :]).with_suffix("")
        if collection:
            usual = style if collection == "posts" else f"/:collection/:path{ending}"
            pattern = text_in(self._collections[collection], "permalink") or usual
        else:
            pattern = f"{below.parent}/" if path.stem == "index" else f"/:path{ending}"
        dated = DATED_NAME.match(path.stem)
        slug = text_in(page.fields, "slug") or (dated[2] if dated else path.stem)
        several = text_in(page.fields, "categories")  # Jekyll splits it at spaces alone
        named = [text_in(page.fields, "category"), *several.split()] if several else page.categories
        categories = dict.fromkeys(name.strip().lower() for name in [*path.parts[: max(place, 0)], *named])
        values = date_parts(page.date, self._zone) | {
            "categories": "/".join(categories),
            "collection": collection or "",
            "path": str(below),
            "name": regex.sub(r"[\W_]+", "-", path.stem).strip("-").lower(),
            "title": regex.sub(r"[^\w.~!$&'()+,;=@]+", "-", slug).strip("-"),
            "slug": regex.sub(r"[\W_]+", "-", slug).strip("-").lower(),
            "output_ext": ".html",
        }
        if not collection:  # a page has fewer placeholders
            values = {name: values[name] for name in ("path", "output_ext")}
        found = filled(text_in(page.fields, "permalink") or pattern, values)
        return None if found is None else link(f"{text_in(self._config, 'baseurl')}/{found}")

    def _collection(self, path: PurePosixPath) -> str | None:
        return next(
            (part[1:] for part in path.parts[:-1] if part[0] == "_" and part[1:] in self._collections), None
        )

    def _is_excluded(self, path: PurePosixPath) -> bool:
        return any(fnmatch(str(path), f"{pattern}*") for pattern in self._excluded)
