"""The commands that make, list and end keys."""

from typing import Annotated

from typer import Context, Option, Typer

from schemas.keys import KeyList, KeyRequest, NewKey
from streams.cli.options import DEFAULT_DATA, Config, Data, Json, given_settings, query_of, reading
from streams.cli.tables import show_table
from streams.cli.terminal import out, say, show
from streams.service.access import open_service
from streams.service.folder import DataFolder

app = Typer(name="keys", rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def keys(command: Context, data: Data = DEFAULT_DATA, config: Config = None, json: Json = False) -> None:
    """List the keys, or add or remove one."""
    if command.invoked_subcommand:  # `keys --data DIR remove NAME` must not act on another folder
        command.default_map = {command.invoked_subcommand: command.params}
        return
    with reading(data, config, catch_up=False) as service:
        listed = service.keys()
    show(listed, json, _show_keys)


@app.command()
def add(
    name: str,
    role: Annotated[str, Option(help="read, ingest, editor or admin.")],
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """Make a key, and print it this once."""
    query, folder = query_of(KeyRequest, locals()), DataFolder(data)
    if not folder.store.exists():
        say(f"Note: there is no store in {data} yet, so this makes one.")
    with open_service(folder, given_settings(config, binding=config is not None), say) as service:
        new = service.add_key(query)
    show(new, json, _show_new_key)
    if new.note:
        say(new.note)


@app.command()
def remove(name: str, data: Data = DEFAULT_DATA, config: Config = None, json: Json = False) -> None:
    """End a key at once."""
    with reading(data, config, catch_up=False, must_exist=True) as service:
        left = service.remove_key(name)
    show(left, json, lambda _: say(f"The key {name} has ended."))


def _show_keys(listed: KeyList) -> None:
    if listed.keys:
        show_table(("Name", "Role", "Created"), ((key.name, key.role, key.created_at) for key in listed.keys))
    else:
        out.print("There are no keys. `seealso keys add NAME --role ROLE` makes one.")


def _show_new_key(new: NewKey) -> None:
    out.print(new.key, soft_wrap=True)
    say(f"This is the {new.role} key of {new.name}. Keep it now, since it cannot be shown again.")
