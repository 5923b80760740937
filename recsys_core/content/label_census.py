"""Learning which words go with each of the site's labels, a label at a time."""

from collections import Counter, defaultdict
from collections.abc import Generator
from itertools import chain

from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.tags.vocabulary import LabelVocabulary, name_of, profile_of
from recsys_core.text.rarity import RarityTable
from recsys_core.text.terms import Terms, hashed
from recsys_core.text.words import Wording, count_words

_MOST_LABELS, _MOST_PROFILES = 50_000, 2_000  # of each language, the most used first
_MOST_EXAMPLES = 30  # items for a profile
# The keywords of the examples that serve most often are kept. Any other serves 12 times at most.
_KEPT_EXAMPLES = _MOST_PROFILES * _MOST_EXAMPLES // 12
_AT_ONCE = 50  # items or labels


class _Usage:
    """Of one language's labels."""

    def __init__(self) -> None:
        self.counts = Counter[str]()
        self.examples = defaultdict[str, list[str]](list)

    def add(self, id: str, labels: tuple[str, ...]) -> None:
        for label in labels:
            self.counts[label] += 1
            if self.counts[label] <= _MOST_EXAMPLES:
                self.examples[label].append(id)


def learn_vocabularies(
    catalogue: LiveCatalogue, rarities: RarityTable
) -> Generator[None, None, dict[str, LabelVocabulary]]:
    """Items may change between steps."""
    usages = defaultdict[str, _Usage](_Usage)
    # In this order a label's first items are a fair sample, and labels share examples where they can.
    for place, id in enumerate(sorted(catalogue.index.rows, key=hashed)):
        if (traits := catalogue.index.traits.get(catalogue.index.rows.get(id, -1))) and traits.labels:
            usages[traits.language].add(id, traits.labels)
        if place % _AT_ONCE == 0:
            yield
    vocabularies = {}
    for language, usage in usages.items():
        labels = sorted(sorted(usage.counts), key=usage.counts.__getitem__, reverse=True)[:_MOST_LABELS]
        profiles = yield from _profiles(
            catalogue, [usage.examples[one] for one in labels[:_MOST_PROFILES]], rarities
        )
        names = []
        for start in range(0, len(labels), _AT_ONCE):
            names += [name_of(label, language) for label in labels[start : start + _AT_ONCE]]
            yield
        vocabularies[language] = LabelVocabulary.of(labels, names, profiles)
    return vocabularies


def _profiles(
    catalogue: LiveCatalogue, examples: list[list[str]], rarities: RarityTable
) -> Generator[None, None, list[Terms]]:
    uses = Counter(chain.from_iterable(examples))
    worth_keeping = {id for id, count in uses.most_common(_KEPT_EXAMPLES) if count > 1}
    kept: dict[str, Terms] = {}
    profiles = []
    for ids in examples:
        keywords = []
        for id in filter(catalogue.index.rows.__contains__, ids):
            keywords.append(kept[id] if id in kept else _keywords_without_labels(catalogue, id, rarities))
            if id in worth_keeping:
                kept[id] = keywords[-1]
        profiles.append(profile_of(keywords) if keywords else Terms())
        yield
    return profiles


def _keywords_without_labels(catalogue: LiveCatalogue, id: str, rarities: RarityTable) -> Terms:
    """With them, a label would be suggested wherever one that often goes with it is mentioned."""
    traits = catalogue.index.traits[catalogue.index.rows[id]]
    labels = count_words(Wording(traits.language, traits.labels, ""))
    counts = Terms.added_up([catalogue.store.word_counts[id], labels], [1, -1])
    return rarities.of(traits.language).keywords(counts, traits.has_text).as_terms()
