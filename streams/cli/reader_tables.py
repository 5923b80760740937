"""Feeds, readers and trainings as people read them."""

from collections.abc import Mapping, Sequence
from typing import Any

from schemas.results import Dossier, Feed, ReasonKind
from streams.cli.tables import show_rejected, show_table
from streams.cli.terminal import out, printable

_REASONS: dict[ReasonKind, str] = {
    "interest": "a chosen interest",
    "read_together": "read with {item}",
    "similar": "like {item}",
    "trending": "trending",
    "taste": "fits their taste",
    "popular": "popular",
    "new": "new",
}


def show_feed(feed: Feed, offset: int = 0) -> None:
    if not feed.items:
        out.print("Nothing to list.")
        return
    rows = (
        (
            str(place),
            f"{entry.score:.3f}",
            entry.id,
            entry.title or "",
            _REASONS[entry.why.kind].format(item=entry.why.item) if entry.why else "",
        )
        for place, entry in enumerate(feed.items, offset + 1)
    )
    show_table(("#", "Score", "Id", "Title", "Why"), rows)


def show_dossier(dossier: Dossier) -> None:
    interests = [
        {"kind": kind, "name": name, "share": share}
        for kind, shares in dossier.interests.items()
        for name, share in shares.items()
    ]
    sections = {
        "Profile": [dossier.profile] if dossier.profile else [],
        "Actions": dossier.actions,
        "Votes": dossier.votes,
        "Replaced": dossier.replaced,
        "Aliases": dossier.aliases,
        "Observations": dossier.observations,
        "Interests": interests,
        "Languages read": [{"language": language} for language in dossier.languages],
    }
    if not any(sections.values()) and not dossier.rejected:
        out.print(printable(f"Nothing is held on {dossier.reader!r}."))
    for title, entries in sections.items():
        if entries:
            out.print(f"\n{title}", style="bold")
            _show_entries(entries)
    if dossier.rejected:
        out.print("\nRejected events", style="bold")
        show_rejected(dossier.rejected)
    if dossier.model_key:
        out.print(f"\nModels know this reader as {dossier.model_key}.")
    if dossier.erased_until:
        out.print(f"A hash of the id is kept, to drop whatever else they did until {dossier.erased_until}.")


def _show_entries(entries: Sequence[Mapping[str, Any]]) -> None:
    def cell(value: Any) -> str:
        return ", ".join(value) if isinstance(value, list | tuple) else str(value)

    columns = list(dict.fromkeys(name for entry in entries for name in entry))
    show_table(
        [name.title() for name in columns],
        ([cell(entry.get(name, "")) for name in columns] for entry in entries),
    )
