"""What the store holds, what is still to do, and what the events carried in vain."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from recsys_core.catalogue.incoming import with_ignored
from recsys_core.content.catalogue import Catalogue
from recsys_core.content.language_check import apparent_languages
from recsys_core.counters.store import Totals
from recsys_core.models.versions import Versions
from recsys_core.text.language_guess import UNKNOWN
from recsys_core.times.clock import Readings
from schemas.errors import excerpt
from schemas.results import Status, Training
from schemas.times import DAY, rfc3339


def status(
    catalogue: Catalogue, totals: Totals, versions: Versions, problems: list[str], **running: Any
) -> Status:
    """Join what is stored to the figures that only the running worker has."""
    settings, store, outcome = catalogue.settings, catalogue.store, versions.last_training.outcome
    training = Training.model_validate_json(outcome) if outcome else None
    failures = [versions.problem, training.outcome if training and training.failed else None]
    embedded = catalogue.languages if settings.embedding.supplied else settings.embedding.languages
    model = versions.describe(versions.number)
    result = Status(
        **running,
        items=len(catalogue.index.rows),
        readers=totals.readers,
        rejected=totals.rejects,
        contexts={name: int(members.sum()) for name, members in catalogue.index.members.items()},
        embedding_model=settings.embedding.model,
        model_version=versions.number or None,
        model_trained_at=model.trained_at if model else None,
        last_training=training,
        rarity_table=store.rarities.value.number,
        ignored_fields=with_ignored(store.ignored.value.fields, totals.ignored_fields.items()),
        ignored_embeddings=store.ignored.value.embeddings,
        unknown_contexts={
            name: n for name, n in catalogue.named_contexts.items() if name not in settings.contexts
        },
        languages_without_model={name: n for name, n in catalogue.languages.items() if name not in embedded},
        apparent_languages=apparent_languages(catalogue),
        overruled_takedowns=list(reversed(store.overruled_takedowns.value)),
        overruled_erases=totals.overruled_erases,
        notes=[],
        problems=[*problems, *filter(None, failures)],
    )
    result.notes = _notes(result, settings.embedding.supplied)
    if result.apparent_languages:
        result.notes.append(_language_note(catalogue, result.apparent_languages))
    return result


def clock_problem(readings: Readings) -> str | None:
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


def _language_note(catalogue: Catalogue, counts: Mapping[str, int]) -> str:
    some = ", ".join(excerpt(id) for id, _ in islice(catalogue.store.apparent_languages.items(), 3))
    total, likeliest = (
        sum(counts.values()),
        max(counts.keys() - {UNKNOWN}, key=counts.__getitem__, default=""),
    )
    # A few chance matches say nothing about a language that we have no words of.
    guess = f', which looks like "{likeliest}"' if 2 * counts.get(likeliest, 0) >= total else ""
    return (
        f"About {total:,} items, such as {some}, name no language and are read as "
        f'"{catalogue.settings.default_language}", but are in another{guess}. '
        "Set default_language in seealso.toml, or give each item its `language`."
    )


def _counted(counts: Mapping[str, int]) -> str:
    most_first = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))
    listed = ", ".join(f"{name} ({count:,})" for name, count in most_first[:10])
    return listed + (f" and {len(counts) - 10} more" if len(counts) > 10 else "")
