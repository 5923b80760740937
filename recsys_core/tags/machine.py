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
from recsys_core.text.reading import read
from recsys_core.text.spellings import spellings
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
_PAIR_FACTOR = 2.2  # keywords halve a pair, and one as frequent as its words should beat them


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
        taken = set(count_words(Wording(language, labels, "")).hashes.tolist())
        for phrase in _key_phrases(Wording(language, [title], lead), keywords, lexicon.rarities.of(language)):
            terms = set(count_words(Wording(language, [phrase], "")).hashes.tolist())
            if phrase not in refused and not terms & taken:
                labels.append(phrase)
                taken |= terms
            if len(labels) == _ENOUGH:
                break
    return labels


def _known_labels(title: Wording, keywords: Terms, vocabulary: LabelVocabulary) -> list[str]:
    if not vocabulary.labels:
        return []
    mentions = vocabulary.mentions(keywords)
    for number in np.flatnonzero(vocabulary.mentions(count_words(title))).tolist():
        if not is_stop_word(vocabulary.labels[number], title.language):  # "Tell us" is not about the US
            mentions[number] = max(mentions[number], _TITLE_WEIGHT)
    fit = vocabulary.likeness(keywords) + _MENTION_FACTOR * mentions
    fitting = np.flatnonzero(fit >= _LEAST_FIT)
    return [vocabulary.labels[number] for number in fitting[np.argsort(-fit[fitting], kind="stable")]]


def _key_phrases(lead: Wording, keywords: Terms, rarities: Rarities) -> Iterator[str]:
    written = spellings(
        read(f"{lead.headings[0]} {BREAK} {lead.text}", lead.language), keywords.hashes, lead.language
    )
    passages = fold(f"{lead.headings[0]} . {lead.text}")
    found = []
    # A label groups items, so a phrase that no other item has is a poor one.
    weights = keywords.weights * np.where(rarities.frequency(keywords.hashes) > 1, 1, 0.5)
    for term, weight in zip(keywords.hashes.tolist(), weights.tolist(), strict=True):
        phrase = written.get(term, "")
        words = phrase.split()
        weight *= _PAIR_FACTOR if len(words) > 1 else 1
        if words and weight >= _LEAST_PHRASE_WEIGHT:
            telling = all(len(w) > 1 and w[0].isalpha() and not is_stop_word(w, lead.language) for w in words)
            # Two words with a comma between them are no phrase.
            if telling and phrase in passages:
                found.append((-weight, phrase))
    return (phrase for _, phrase in sorted(found))
