"""Results as people read them."""

from collections.abc import Collection, Iterable, Sequence

from rich import box
from rich.table import Table

from schemas.results import DraftPage, Explanation, Page, RejectedEvent, Status, Verdict
from streams.cli.terminal import out, printable

_NUMBERS = {"#", "Score", "Value", "Weight", "Adds", "Place", "nDCG", "Recall", "Coverage", "Version"}
_BAR_WIDTH = 12


def show_table(
    headers: Sequence[str], rows: Iterable[Sequence[str]], numbers: Collection[str] = _NUMBERS
) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        table.add_column(header, justify="right" if header in numbers else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    out.print(table)


def show_page(page: Page | DraftPage, offset: int = 0) -> None:
    if not page.items:
        out.print("Nothing to list.")
        return
    rows = (
        (str(place), f"{entry.score:.3f}", entry.id, entry.title or "", entry.date[:10])
        for place, entry in enumerate(page.items, offset + 1)
    )
    show_table(("#", "Score", "Id", "Title", "Date"), rows)


def show_explanation(why: Explanation) -> None:
    parts = sorted(why.signals.items(), key=lambda entry: -entry[1].contribution)
    rows = (
        (
            name,
            f"{part.value:.3f}",
            f"{part.weight:.3f}",
            f"{part.contribution:.3f}",
            "#" * round(_BAR_WIDTH * part.contribution / (why.similarity or 1)),
            ", ".join(part.shared),
        )
        for name, part in parts
        if part.weight
    )
    show_table(("Signal", "Value", "Weight", "Adds", "", "Shared"), rows)
    out.print(f"Score {why.score:.6f} = similarity {why.similarity:.6f} x {why.boost:g} for the item's type")
    if why.blend and why.blend.readers_part:
        out.print(
            f"In the blend {why.blend.score:.6f}, with {why.blend.readers_part:.6f} "
            f"for {why.blend.readers:,} readers of both"
        )
    if why.pick == "pinned":
        out.print("An editor has pinned it.")
    placement = why.placement
    out.print(
        f"It is in the list, at place {placement.place}." if placement.listed else "It is not in the list."
    )
    for obstacle in placement.obstacles:
        out.print(printable(obstacle.text))


def show_status(status: Status) -> None:
    waiting = ", ".join(f"{count:,} {kind}" for kind, count in status.pending if count)
    lines = [
        ("State", "idle" if status.idle else f"waiting: {waiting}" if waiting else "not idle"),
        ("Items", f"{status.items:,}"),
        ("Contexts", ", ".join(f"{name} ({count:,})" for name, count in status.contexts.items())),
        ("Readers", f"{status.readers:,}"),
        ("Rejected", f"{status.rejected:,}"),
        *(
            (f"Delay to {stage}", f"median {d.median:.3f} s, slowest {d.slowest:.3f} s")
            for stage, d in status.freshness.items()
        ),
        *(
            [("Parts", f"{len(share.parts)}, with the lexicon {share.lexicon[:8]}")]
            if (share := status.share)
            else []
        ),
        ("Embeddings", status.embedding_model),
        ("Model version", str(status.model_version or "none yet")),
        *([("Training", f"since {status.training_since}")] if status.training_since else []),
        *([("Last training", f"{last.at}: {last.outcome}")] if (last := status.last_training) else []),
        *(("Pixel drops", f"{reason}: {count:,}") for reason, count in status.pixel_drops.items()),
        ("Rarity table", str(status.rarity_table or "none yet")),
        *(("Problem", problem) for problem in status.problems),
        *(("Note", note) for note in status.notes),
    ]
    show_fields(lines)


def show_fields(lines: Iterable[tuple[str, str]]) -> None:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for name, value in lines:
        table.add_row(name, printable(value))
    out.print(table)


def show_rejected(rejects: Sequence[RejectedEvent]) -> None:
    if not rejects:
        out.print("No rejected events.")
    for reject in rejects:
        event = reject.event if len(reject.event) <= 200 else reject.event[:197] + "..."
        out.print(printable(f"{reject.at}  {reject.origin}: {reject.reason}"), soft_wrap=True)
        out.print(printable(f"    {event}"), style="dim", soft_wrap=True)


def show_verdict(verdict: Verdict) -> None:
    for fault in verdict.faults:
        out.print(printable(fault), soft_wrap=True)
    outcome = f"{len(verdict.faults):,} faults" if verdict.faults else "all exact"
    sample = "" if verdict.checked == verdict.lists else f" of {verdict.lists:,} (--all checks every one)"
    out.print(f"Checked {verdict.checked:,} lists{sample}: {outcome}.")
