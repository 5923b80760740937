"""An import that finds nothing has most likely been given the wrong file or folder."""

from streams.importers.built.site import BuiltSite
from streams.importers.files import Source
from streams.importers.static.folder import MarkdownFolder

_LOG_SUFFIXES = (".jsonl", ".ndjson", ".log")


def is_event_log(source: Source) -> bool:
    """A log or a pipe of events is empty when nothing has happened, which is no failure."""
    is_pipe = source.name == "stdin" or source.name.startswith("/dev/")
    return is_pipe or source.name.lower().removesuffix(".gz").endswith(_LOG_SUFFIXES)


def nothing_in(source: Source) -> str:
    if source.notes:
        cause = "all that it holds was left out"
    elif isinstance(source, MarkdownFolder | BuiltSite):
        cause = "it has no Markdown files and no built pages"
    else:
        cause = "it has no posts, entries, rows or events" if source.size else "it is empty"
    return f"Found nothing to import in {source.name}: {cause}."
