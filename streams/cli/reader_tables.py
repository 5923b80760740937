"""Feeds, readers and trainings as people read them."""

from collections.abc import Mapping, Sequence
from typing import Any

from schemas.results import Dossier, Feed, ModelVersions, ReasonKind, Training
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
            _REASONS[entry.why.kind].format(item=entry.why.item),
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


def show_training(training: Training) -> None:
    if evaluation := training.evaluation:
        out.print(f"The first ten entries of {evaluation.feeds:,} feeds, against what was read")
        out.print(f"from {evaluation.held_out_from} to {evaluation.held_out_until}:")
        rows = (
            (method, f"{figures.ndcg:.4f}", f"{figures.recall:.4f}", f"{figures.coverage:.4f}")
            for method, figures in evaluation.methods.items()
        )
        show_table(("Method", "nDCG", "Recall", "Coverage"), rows)
    version = f", as version {training.published}" if training.published else ""
    out.print(printable(f"{training.outcome[:1].upper()}{training.outcome[1:]}{version}."), soft_wrap=True)


def show_versions(models: ModelVersions) -> None:
    if not models.versions:
        out.print("No model yet; `seealso train` makes one.")
        return
    rows = (
        (
            str(version.version),
            "in use" if version.current else "",
            version.trained_at,
            "content, towers, ranker" if version.towers else "content",
            f"{version.evaluation.methods['feed'].ndcg:.4f}" if version.evaluation else "",
        )
        for version in models.versions
    )
    show_table(("Version", "", "Trained", "Holds", "nDCG"), rows)


def _show_entries(entries: Sequence[Mapping[str, Any]]) -> None:
    def cell(value: Any) -> str:
        return ", ".join(value) if isinstance(value, list | tuple) else str(value)

    columns = list(dict.fromkeys(name for entry in entries for name in entry))
    show_table(
        [name.title() for name in columns],
        ([cell(entry.get(name, "")) for name in columns] for entry in entries),
    )
