"""From a corpus's predicates to groups of synonyms."""

import os
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, product
from typing import Any

import numpy as np

from datasets_scripts import DataError, as_table
from datasets_scripts.edges import LIGHT_VERBS
from datasets_scripts.hownet import load_lexicon
from datasets_scripts.schemas import arrow_of

from .judges import embed, embed_english, mutual_entailment
from .predicates import Predicate, predicates_of

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
# The least cosines: of two Chinese words with one sense, on average of two senses' words, and of English candidates.
SAME_SENSE, NEAR_SENSES, CANDIDATE = 0.75, 0.88, 0.65
NEIGHBOURS = 3
ENTAILMENT = 0.985  # the least probability, in each direction

Pair = tuple[int, int]  # places among the predicates, the commoner one first


def propose_synonyms(
    chains: Any,
    *,
    min_count: int = 2,
    lexicon: Sequence[str | os.PathLike[str]] = ("hownet",),
    encoder: str = ENCODER,
    entailment_model: str = ENTAILMENT_MODEL,
) -> dict[str, list[str]]:
    """Groups of predicates that seem to mean the same, for you to review and give to `EventGraph.fold`.

    Chinese words need a sense in common and close embeddings. English ones need to be close for the ready embedder,
    and each must entail the other. Words of different trigger types, and opposites by their form, are never grouped.

    Args:
        chains: Rows of `{id, events}`: a dataset, a list, a DataFrame or an Arrow table.
        min_count: Pass over rarer predicates.
        lexicon: The sources of Chinese words' senses, as for TLNN.
        encoder: A sentence encoder for Chinese words, as a folder or a Hub id.
        entailment_model: An English classifier with an "entailment" label, as a folder or a Hub id.

    Returns:
        Each group's commonest predicate with the others, commonest group first.
    """
    predicates = predicates_of(as_table(chains, "chains"), min_count)
    if len(predicates) < 2:
        raise DataError(
            f"found no two predicates that occur {min_count} times; give more chains from graphbert extract"
        )
    groups: list[list[Predicate]] = []
    for chinese in (True, False):
        if len(own := [one for one in predicates if one.is_chinese == chinese]) > 1:
            found = _chinese(own, encoder, lexicon) if chinese else _english(own, entailment_model)
            groups += [[own[place] for place in sorted(group)] for group in found]
    groups.sort(key=lambda group: -sum(one.count for one in group))
    return {kept.name: [one.name for one in others] for kept, *others in groups}


def _english(predicates: list[Predicate], model: str) -> list[list[int]]:
    vectors, candidates = embed_english([one.name for one in predicates]), []
    for place in range(1, len(predicates)):
        cosines = vectors[:place] @ vectors[place]
        near = sorted(np.flatnonzero(cosines >= CANDIDATE).tolist(), key=lambda other: -cosines[other])
        candidates += [(other, place) for other in near if _comparable(predicates[other], predicates[place])][
            :NEIGHBOURS
        ]
    agreed = mutual_entailment([(predicates[a], predicates[b]) for a, b in candidates], model, ENTAILMENT)
    return _around_commonest(
        [pair for pair, holds in zip(candidates, agreed, strict=True) if holds], predicates, vectors
    )


def _comparable(first: Predicate, second: Predicate) -> bool:
    """Two verbs, or two states such as "be glad". The entailment model cannot tell "pay" from "pay off"."""
    (verb, *rest), (other_verb, *other_rest) = first.name.split(), second.name.split()
    if verb == other_verb == "be":
        feels_and_causes = first.name.endswith("ing") != second.name.endswith("ing")  # bored, boring
        return len(rest) == len(other_rest) == 1 and not feels_and_causes and first.may_join(second)
    return verb != other_verb and not {verb, other_verb} & set(LIGHT_VERBS) and first.may_join(second)


def _chinese(predicates: list[Predicate], encoder: str, lexicon: Sequence[str | os.PathLike[str]]) -> list[list[int]]:
    vectors, entries = embed([one.name for one in predicates], encoder), arrow_of(load_lexicon(lexicon))
    senses = dict(zip(entries["word"].to_pylist(), entries["senses"].to_pylist(), strict=True))
    words_with: dict[frozenset[str], list[int]] = defaultdict(list)
    for place, predicate in enumerate(predicates):
        # 发生 爆炸 has the senses of 爆炸.
        for sense in {frozenset(sense) for sense in senses.get(predicate.name.split()[-1], ()) if sense}:
            words_with[sense].append(place)
    shared = {pair: words for words in words_with.values() for pair in combinations(words, 2)}
    groups = _around_commonest(
        [(a, b) for a, b in shared if vectors[a] @ vectors[b] >= SAME_SENSE], predicates, vectors
    )

    # HowNet gives the noun 火灾 and the verb 起火 different senses. The encoder joins them, but would join 灭火 too.
    # So it compares all the words of two senses, and 灭火's 扑救 is far from both.
    joined: list[tuple[list[int], np.ndarray]] = []
    for group in groups:
        centre = vectors[shared[group[0], group[1]]].mean(0)
        near = (other for other, its_centre in joined if centre @ its_centre >= NEAR_SENSES)
        if into := next((other for other in near if _may_join(other, group, predicates)), None):
            into += group
        else:
            joined.append((group, centre))
    return [group for group, _ in joined]


def _around_commonest(pairs: list[Pair], predicates: list[Predicate], vectors: np.ndarray) -> list[list[int]]:
    """Each word joins the nearest commoner word that heads a group. Chains of pairs would drift in meaning."""
    groups: dict[int, list[int]] = {}
    joined: set[int] = set()
    for head, word in sorted(pairs, key=lambda pair: (pair[1], -vectors[pair[0]] @ vectors[pair[1]])):
        group = groups.get(head, [head])
        if not joined & {head, word} and _may_join(group, [word], predicates):
            groups[head] = [*group, word]
            joined.add(word)
    return [groups[head] for head in sorted(groups)]


def _may_join(first: list[int], second: list[int], predicates: list[Predicate]) -> bool:
    return all(predicates[a].may_join(predicates[b]) for a, b in product(first, second))
