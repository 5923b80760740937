"""Machine labels: those of the site that fit an item's words, else the item's own key phrases."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from recsys_core.catalogue.features import Features, wording_of
from recsys_core.catalogue.record import Record
from recsys_core.tags.vocabulary import LabelVocabulary
from recsys_core.text.characters import BREAK
from recsys_core.text.languages import is_stop_word
from recsys_core.text.rarity import Rarities, RarityTable
from recsys_core.text.reading import STEM, read
from recsys_core.text.spellings import Spellings
from recsys_core.text.terms import Terms
from recsys_core.text.words import Wording, count_words
from schemas.settings import Settings
from schemas.spelling import fold

_MOST, _ENOUGH = 5, 3
_LEAST_FIT = 0.18
_MENTION_FACTOR = 1.5
_TITLE_WEIGHT = 0.15  # the least that a mention in the title weighs, however common its words
_LEAD_CHARS = 2_000  # a phrase that names the subject comes early
_LEAST_PHRASE_WEIGHT = 0.1
_PAIR_FACTOR = 2.5  # keywords more than halve a pair, and one as frequent as its words should beat them


class Lexicon(NamedTuple):
    """What was last learned from the whole catalogue."""

    rarities: RarityTable
    vocabularies: dict[str, LabelVocabulary]


def with_stand_ins(features: Features, record: Record, settings: Settings, lexicon: Lexicon) -> Features:
    stand_ins = (
        () if features.labels else machine_labels(record, settings, features.keywords.as_terms(), lexicon)
    )
    return replace(features, stand_ins=tuple(sorted(stand_ins)))


def machine_labels(record: Record, settings: Settings, keywords: Terms, lexicon: Lexicon) -> list[str]:
    """Best first. The keywords are those of the item without its labels."""
    if not keywords:
        return []
    language, (title, *_), text = wording_of(record, settings, with_labels=False)
    refused = record.refused_labels()
    known = _known_labels(
        Wording(language, [title], ""), keywords, lexicon.vocabularies.get(language, LabelVocabulary())
    )
    labels = [label for label in known if label not in refused][:_MOST]
    if len(labels) < _ENOUGH:
        lead = text if len(text) <= _LEAD_CHARS else text[:_LEAD_CHARS].rpartition(" ")[0]
        taken = set(read(" ".join(labels), language).words[:, STEM].tolist()) if labels else set()
        passage = f"{title[:_LEAD_CHARS]} {BREAK} {lead}"
        for phrase, stems in _key_phrases(passage, language, keywords, lexicon.rarities.of(language)):
            if phrase not in refused and taken.isdisjoint(stems):
                labels.append(phrase)
                taken.update(stems)
            if len(labels) == _ENOUGH:
                break
    return labels


def _known_labels(title: Wording, keywords: Terms, vocabulary: LabelVocabulary) -> list[str]:
    if not vocabulary.labels:
        return []
    mentions, likeness = vocabulary.mentions(keywords), vocabulary.likeness(keywords)
    for number in vocabulary.mentions(count_words(title)):
        if not is_stop_word(vocabulary.labels[number], title.language):  # "Tell us" is not about the US
            mentions[number] = max(mentions.get(number, 0), _TITLE_WEIGHT)
    fits = {
        number: _MENTION_FACTOR * mentions.get(number, 0)
        + (likeness.item(number) if number < len(likeness) else 0)
        for number in sorted({*mentions, *(likeness >= _LEAST_FIT).nonzero()[0].tolist()})
    }
    best_first = sorted(fits, key=fits.__getitem__, reverse=True)
    return [vocabulary.labels[number] for number in best_first if fits[number] >= _LEAST_FIT]


def _key_phrases(
    passage: str, language: str, keywords: Terms, rarities: Rarities
) -> Iterator[tuple[str, list[int]]]:
    """Best first, each with the terms of its words."""
    spellings, folded = Spellings(read(passage, language), language), ""
    found, places = spellings.first_places(keywords.hashes)
    weights = keywords.weights[found] * np.where(places < len(spellings.stems), 1, _PAIR_FACTOR)
    # A label groups items, so a phrase that no other item has is a poor one.
    weights[rarities.frequency(keywords.hashes[found]) <= 1] /= 2
    best_first = np.lexsort((places, -weights))[: np.count_nonzero(weights >= _LEAST_PHRASE_WEIGHT)]
    for rows in map(spellings.rows, places[best_first].tolist()):
        words = list(map(spellings.word, rows))
        if all(len(word) > 1 and word[0].isalpha() and not is_stop_word(word, language) for word in words):
            phrase, folded = " ".join(words), folded or fold(passage)
            if phrase in folded:  # two words with a comma between them are no phrase
                yield phrase, spellings.stems[rows].tolist()
