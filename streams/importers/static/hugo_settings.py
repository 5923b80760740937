"""Finding a Hugo site, and the folders of its content."""

import os
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from streams.importers.static.front_matter import Fields, listed, lower_keys, read_config, text_in

_SUFFIXES = (".toml", ".yaml", ".yml", ".json")
_PARTS = ("languages", "module", "cascade", "frontmatter", "params")


class Mount(NamedTuple):
    source: Path
    target: PurePosixPath  # below `content`
    language: str


def settings_files(site: Path) -> list[Path]:
    """Empty unless this is a Hugo site, since other programs have a config.toml too."""
    own = [site / f"{name}{suffix}" for name in ("hugo", "config") for suffix in _SUFFIXES]
    layered = [path for name in ("_default", "production") for path in sorted(site.glob(f"config/{name}/*"))]
    files = [path for path in own if path.is_file()][:1] + [p for p in layered if p.suffix in _SUFFIXES]
    return files if (site / "content").is_dir() or any(path.stem == "hugo" for path in files) else []


def written_settings(files: list[Path]) -> Fields:
    """What these files say, which is all that we have when Hugo cannot be asked."""
    settings: Fields = {}
    for file in files:
        part, _, language = file.stem.partition(".")
        if part == "languages" and language:
            settings[part] = lower_keys(settings.get(part)) | {language.lower(): read_config(file)}
        elif file.stem in ("hugo", "config"):
            settings |= read_config(file)
        elif file.stem in _PARTS:
            table = read_config(file)
            settings[part] = table.get(part, table)
    return settings


def content_root(site: Path, files: list[Path]) -> Path:
    """Ids start here. It comes from the files alone, so that ids are the same with and without Hugo."""
    settings = written_settings([file for file in files if "." not in file.stem])
    content = text_in(settings, "contentdir")
    if any("contentdir" in rules for rules in languages_in(settings).values()):
        content = content.partition("/")[0]
    root = _within(site, content or "content")
    return root if root.is_dir() else site


def languages_in(settings: Fields) -> dict[str, Fields]:
    return {name: lower_keys(rules) for name, rules in lower_keys(settings.get("languages")).items()}


def content_mounts(site: Path, settings: Fields) -> list[Mount]:
    """The deepest first, so that the first one that holds a file is its own."""
    mounts = []
    for rules in map(lower_keys, listed(lower_keys(settings.get("module")).get("mounts"))):
        target = PurePosixPath(text_in(rules, "target").strip("/"))
        matrix = lower_keys(lower_keys(rules.get("sites")).get("matrix"))
        language = text_in(rules, "lang") or str(next(iter(listed(matrix.get("languages"))), ""))
        if target.is_relative_to("content"):
            source = _within(site, text_in(rules, "source"))
            mounts.append(Mount(source, target.relative_to("content"), language.lower()))
    if not mounts:  # Hugo's own answer always has them
        folders = {name: text_in(rules, "contentdir") for name, rules in languages_in(settings).items()}
        folders = {"": text_in(settings, "contentdir") or "content"} | folders
        by_source = {_within(site, folder): language for language, folder in folders.items() if folder}
        mounts = [Mount(source, PurePosixPath(), language) for source, language in by_source.items()]
    return sorted(mounts, key=lambda mount: -len(mount.source.parts))


def _within(site: Path, folder: str) -> Path:
    return Path(os.path.normpath(site / folder))
