"""The commands about readers."""

from typer import Typer

from streams.cli import reader_tables
from streams.cli.options import (
    DEFAULT_DATA,
    Config,
    Data,
    Json,
    reading,
)
from streams.cli.terminal import show

app = Typer()


@app.command()
def reader(id: str, data: Data = DEFAULT_DATA, config: Config = None, json: Json = False) -> None:
    """Print all that is held on a reader."""
    with reading(data, config, must_exist=True) as service:
        dossier = service.reader(id)
    show(dossier, json, reader_tables.show_dossier)
