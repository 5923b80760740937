"""Asking Hugo about a site. That changes nothing in the site, and fetches nothing."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from schemas.errors import UsageError
from streams.importers.static.front_matter import Fields, listed, lower_keys

TIME_LIMIT = 300  # seconds
# Content adapters are templates, which may call servers and write files. Their pages have no Markdown.
_ADAPTERS = r"(?:^|[/\\])_content(?:\.[^/\\]+)?\.gotmpl$"
_HARMLESS = {
    "HUGO_NOBUILDLOCK": "true",
    "HUGO_BUILD_BUILDSTATS_ENABLE": "false",
    "HUGO_BUILD_WRITESTATS": "false",
    "HUGO_BUILD_NOJSCONFIGINASSETS": "true",
    "HUGO_MODULE_PROXY": "off",
    "HUGO_MODULE_NOPROXY": "none",
    "HUGO_SECURITY_HTTP_URLS": "none",
    "GOTOOLCHAIN": "local",
}
# Hugo is too old, or lacks a theme or module. The site itself may be sound.
_NOT_SET_UP = re.compile(r"unknown flag|failed to (?:load|download) modules")


class NoHugoError(UsageError):
    """Hugo cannot be asked on this machine."""


class Answer(NamedTuple):
    settings: Fields
    pages: dict[Path, list[dict[str, str]]]  # the rows of `hugo list all`, by file


def ask_hugo(site: Path) -> Answer:
    with TemporaryDirectory() as scratch:
        changed = _HARMLESS | {"HUGO_PUBLISHDIR": f"{scratch}/public", "HUGO_RESOURCEDIR": scratch}
        printed = "\n" + _run(site, changed, "config", "--format", "json")
        try:  # Older versions put their warnings in front.
            settings = json.JSONDecoder().raw_decode(printed, printed.index("\n{") + 1)[0]
        except ValueError:
            raise NoHugoError("`hugo config` printed no JSON") from None
        ignored = "|".join(f"(?:{pattern})" for pattern in [*listed(settings.get("ignorefiles")), _ADAPTERS])
        ignored = re.sub(r"\\? ", r"\\x20", ignored)  # Hugo reads it as YAML, where ": " and " #" are marks
        dates = lower_keys(settings.get("frontmatter"))
        if not any(":git" in listed(dates.get(name)) for name in ("date", "publishdate", "expirydate")):
            changed["HUGO_ENABLEGITINFO"] = "false"  # it is slow, and fetches the history of modules
        table = _run(site, changed | {"HUGO_IGNOREFILES": ignored}, "list", "all")
    pages = defaultdict(list)
    _, header, rows = table.partition("path,slug,")
    for row in csv.DictReader(io.StringIO(header + rows), restval=""):
        pages[Path(os.path.normpath(site / row["path"]))].append(row)
    return Answer(settings, dict(pages))


def _run(site: Path, changed: dict[str, str], *arguments: str) -> str:
    name = f"`hugo {arguments[0]}`"
    if not (program := shutil.which("hugo")):
        raise NoHugoError("`hugo` is not on the PATH")
    try:
        done = subprocess.run(
            [os.path.abspath(program), *arguments],  # noqa: PTH100, since a snap is run by its link's name
            cwd=site,
            env=os.environ | changed,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIME_LIMIT,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise UsageError(f"{site}: {name} gave no answer within {TIME_LIMIT} seconds") from None
    except OSError as error:
        raise NoHugoError(f"{program} cannot be run: {error.strerror}") from None
    if not done.returncode:
        return done.stdout
    lines = [line for line in (done.stderr or done.stdout).splitlines() if line.strip()]
    errors = [line for line in lines if line.lower().startswith("error")] or lines
    message = f"{name} failed: {' '.join(errors[:5])[:1_000] or f'exit status {done.returncode}'}"
    raise NoHugoError(message) if _NOT_SET_UP.search(done.stderr) else UsageError(f"{site}: {message}")
