"""A Hexo site. Its plugins decide the urls, so we give none."""

import re
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from zoneinfo import ZoneInfo

from streams.importers.static.front_matter import Fields, listed, read_page, text_in
from streams.importers.static.generator import Generator, Page, zone_in


def is_hexo(site: Path, settings: Fields) -> bool:
    """Its settings file and its `_posts` have the same names as Jekyll's."""
    with suppress(OSError):
        if re.search(rb'"hexo"\s*:', (site / "package.json").read_bytes()):
            return True
    return "source_dir" in settings or ((site / "source/_posts").is_dir() and "source" not in settings)


class Hexo(Generator):
    why_no_url = "only Hexo knows them"
    advice = "Import the built site instead, as in `seealso import public/`."

    def __init__(self, site: Path, settings: Fields) -> None:
        super().__init__((site / (text_in(settings, "source_dir") or "source")).resolve())
        self._settings, self._zone = settings, zone_in(settings)

    def enters(self, folder: PurePosixPath) -> bool:
        return (str(folder) in ("_posts", "_drafts") or folder.name[0] != "_") and super().enters(folder)

    def read(self, path: PurePosixPath) -> tuple[Fields | None, str]:
        return read_page(self.root / path, may_lack_opening=True)

    def why_left_out(self, path: PurePosixPath, has_front_matter: bool) -> str | None:
        names = [f"source/{path}", str(path)]
        rules = (
            rule for key in ("skip_render", "exclude", "ignore") for rule in listed(self._settings.get(key))
        )
        if any(fnmatch(name, str(rule).replace("**/", "*")) for rule in rules for name in names):
            return "are excluded in _config.yml"
        return super().why_left_out(path, has_front_matter)

    def why_hidden(self, path: PurePosixPath) -> str | None:
        return super().why_hidden(path) if path.parts[0] == "_drafts" else None

    def fields(self, path: PurePosixPath, own: Fields) -> Fields:
        language = next(iter(listed(self._settings.get("language"))), "")
        return {"language": "" if language == "default" else language} | super().fields(path, own)

    def zone(self, path: PurePosixPath) -> ZoneInfo | None:
        return self._zone

    def url(self, page: Page) -> str | None:
        return None
