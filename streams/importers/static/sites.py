"""Which generator a folder or file belongs to."""

from pathlib import Path

from streams.importers.static.front_matter import read_config
from streams.importers.static.generator import Generator
from streams.importers.static.hexo import Hexo, is_hexo
from streams.importers.static.hugo import Hugo
from streams.importers.static.hugo_settings import (
    content_mounts,
    content_root,
    settings_files,
    written_settings,
)
from streams.importers.static.jekyll import Jekyll


def generator_of(place: Path) -> tuple[Generator, Path]:
    """And where to start reading. For a site's own folder, that is the generator's root."""
    for folder in (place, *place.parents):
        if folder.is_dir() and (found := _hugo_at(folder, place) or _jekyll_or_hexo_at(folder, place)):
            return found, found.root if folder == place else place
    return Generator(place if place.is_dir() else place.parent), place


def _hugo_at(site: Path, place: Path) -> Generator | None:
    if not (files := settings_files(site)):
        return None
    root, settings = content_root(site, files), written_settings(files)
    folders = [mount.source for mount in content_mounts(site, settings)] + [root] * (root != site)
    if place != site and not any(map(place.is_relative_to, folders)):
        return None
    return Generator(root) if "base_url" in settings else Hugo(root, site, files)  # that key is Zola's


def _jekyll_or_hexo_at(site: Path, place: Path) -> Generator | None:
    file = _settings_file(site)
    if not file and not (site / "_posts").is_dir():
        return None
    if not file and _settings_file(site.parent):  # this may be the source folder of that site
        above = _jekyll_or_hexo_at(site.parent, place)
        if above and above.root == site:
            return above
    settings = read_config(file) if file else {}
    found = Hexo(site, settings) if file and is_hexo(site, settings) else Jekyll(site, settings)
    return found if place == site or place.is_relative_to(found.root) else None


def _settings_file(site: Path) -> Path | None:
    files = (site / name for name in ("_config.yml", "_config.yaml", "_config.toml"))
    return next(filter(Path.is_file, files), None)
