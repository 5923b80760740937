"""What the store holds, what is still to do, and what the events carried in vain."""

from collections.abc import Mapping

from recsys_core.pipeline.state import State
from schemas.errors import excerpt
from schemas.results import Pending, Share, Status, Training
from schemas.times import DAY, rfc3339


def status(
    state: State,
    events: int,
    deliveries: int,
    outages: list[str],
    warnings: list[str],
    pixel_drops: dict[str, int],
) -> Status:
    """Join the state's own figures to those of the logs and outlets around it."""
    settings, store = state.settings, state.store
    with state.reading():
        pending = Pending(
            events=events,
            items=state.items_due(),
            lists=state.lists_due(),
            readers=state.readers_waiting(),
            deliveries=deliveries,
        )
        training = Training.model_validate_json(store.training.value) if store.training.value else None
        failures = [
            store.database.damage,
            _clock_problem(state),
            None if state.versions.model else state.versions.problem,
            training.outcome if training and training.failed else None,
        ]
        embedded = state.languages if settings.embedding.supplied else settings.embedding.languages
        model = state.versions.describe(state.versions.number)
        share = Share(parts=sorted(state.neighbours.parts), lexicon=store.lexicon_adopted.value.hex())
        result = Status(
            items=len(state.index.rows),
            readers=store.reader_count.value,
            rejected=len(state.rejects),
            idle=not any(dict(pending).values()) and not outages,
            pending=pending,
            freshness=state.freshness.summary(),
            contexts={name: int(members.sum()) for name, members in state.index.members.items()},
            embedding_model=settings.embedding.model,
            model_version=state.versions.number or None,
            model_trained_at=model.trained_at if model else None,
            share=share if state.shared else None,
            last_training=training,
            pixel_drops=pixel_drops,
            rarity_table=store.rarities.value.number,
            ignored_fields=store.ignored.value.fields,
            ignored_embeddings=store.ignored.value.embeddings,
            unknown_contexts={
                name: n for name, n in state.named_contexts.items() if n and name not in settings.contexts
            },
            languages_without_model={
                name: n for name, n in state.languages.items() if n and name not in embedded
            },
            overruled_takedowns=state.overruled_takedowns.names,
            overruled_erases=len(state.overruled_erases.names),
            notes=[],
            problems=[*outages, *warnings, *filter(None, failures)],
        )
    result.notes = _notes(result, settings.embedding.supplied)
    return result


def _clock_problem(state: State) -> str | None:
    readings = state.time.readings
    if readings.ahead <= DAY:
        return None
    return (
        f"The server's clock has gone back to {rfc3339(readings.back_to)}. If that is right, the dates of "
        f"events that were sent without one are {readings.ahead / DAY:,.0f} days ahead, and are corrected "
        "after seven days."
    )


def _notes(status: Status, supplied: bool) -> list[str]:
    notes = []
    if ids := status.overruled_takedowns:
        some = ", ".join(map(excerpt, ids[:10])) + f" and {len(ids) - 10:,} more" * (len(ids) > 10)
        notes.append(
            f"These items stay published, since a publish has a later time than their unpublish: {some}. "
            "To take one down, send its unpublish without `at`."
        )
    if status.overruled_erases:
        notes.append(
            f"Some erased readers ({status.overruled_erases:,}) had done something after the time of their "
            "erase, and that is kept. To forget it all, send the erase without `at`."
        )
    if status.ignored_fields:
        notes.append(f"Unknown fields were ignored: {_counted(status.ignored_fields)}.")
    if status.ignored_embeddings:
        cause = (
            "their length is not this store's" if supplied else 'to use them, set embedding.model = "none"'
        )
        notes.append(f"Embeddings sent with events were ignored ({status.ignored_embeddings:,}); {cause}.")
    if status.unknown_contexts:
        notes.append(
            f"Items name contexts that the settings lack: {_counted(status.unknown_contexts)}. "
            "Add a [contexts.NAME] section for each."
        )
    if status.languages_without_model:
        notes.append(
            "Items in languages outside embedding.languages are matched without the semantic signal: "
            f"{_counted(status.languages_without_model)}."
        )
    return notes


def _counted(counts: Mapping[str, int]) -> str:
    most_first = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))
    listed = ", ".join(f"{name} ({count:,})" for name, count in most_first[:10])
    return listed + (f" and {len(counts) - 10} more" if len(counts) > 10 else "")
