"""Writing pages of Markdown, and hearing what an import says of them."""

from streams.importers.files import open_source


def page(body="The island ferry.", **fields):
    return "---\n" + "".join(f"{name}: {value}\n" for name, value in fields.items()) + f"---\n{body}\n"


def notes_of(path):
    source = open_source(path)
    list(source)
    return "\n".join(source.notes)
