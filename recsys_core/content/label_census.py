"""Learning which words go with each of the site's labels, a label at a time."""

from collections import defaultdict
from collections.abc import Generator

from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.tags.vocabulary import (
    EXAMPLES,
    MOST_LABELS,
    MOST_PROFILES,
    LabelVocabulary,
    name_of,
    profile_of,
)
from recsys_core.text.rarity import RarityTable
from recsys_core.text.terms import Terms
from recsys_core.text.words import Wording, count_words


def learn_vocabularies(
    catalogue: LiveCatalogue, rarities: RarityTable
) -> Generator[None, None, dict[str, LabelVocabulary]]:
    """Items may change between steps."""
    labelled: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for id in sorted(catalogue.index.rows):
        if traits := catalogue.index.traits.get(catalogue.index.rows.get(id, -1)):
            for label in traits.labels:
                labelled[traits.language][label].append(id)
        yield
    vocabularies = {}
    for language, members in labelled.items():
        profiles, names = {}, []
        most_used = sorted((-len(ids), label) for label, ids in members.items())[:MOST_LABELS]
        for place, (_, label) in enumerate(most_used):
            ids = members[label][:: -(-len(members[label]) // EXAMPLES)] if place < MOST_PROFILES else []
            examples = [
                _keywords_without_labels(catalogue, id, rarities) for id in ids if id in catalogue.index.rows
            ]
            profiles[label] = profile_of(examples) if examples else Terms()
            names.append(name_of(label, language))
            yield
        vocabularies[language] = LabelVocabulary.of(profiles, names)
    return vocabularies


def _keywords_without_labels(catalogue: LiveCatalogue, id: str, rarities: RarityTable) -> Terms:
    """With them, a label would be suggested wherever one that often goes with it is mentioned."""
    traits = catalogue.index.traits[catalogue.index.rows[id]]
    labels = count_words(Wording(traits.language, traits.labels, ""))
    return rarities.keywords(
        traits.language, Terms.added_up([catalogue.store.word_counts[id], labels], [1, -1])
    ).as_terms()
