"""Rebuild the tables of graphbert/extraction/weights/model.safetensors.

    python benchmarks/train_extraction.py --wordnet /usr/share/wordnet

Needs WordNet 3.0's database files with index.sense (Debian: wordnet-base, wordnet-sense-index), and under
GRAPHBERT_DATA propbank-ewt, maven-part, eventstoryline, casie, rocstories, descript, cec and hownet.
"""

import argparse
import math
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import numpy as np
from extraction_corpora import cec_articles, data, rows
from safetensors.numpy import save_file
from scipy import optimize, sparse, special

from graphbert.extraction import learned
from graphbert.extraction.chinese import predicates, subjects
from graphbert.extraction.chinese.segments import segments_of
from graphbert.extraction.english import nouns
from graphbert.extraction.parse import Parse
from graphbert.extraction.reading import load_parser

Table = dict[str, float]
Example = tuple[list[str], bool]
SMALLEST_WEIGHT = 0.02
EVENT_FILES = {4, 11, 19, 22}  # WordNet's noun.act, noun.event, noun.phenomenon and noun.process
_NOUNS = tomllib.loads(Path(__file__).with_name("extraction_nouns.toml").read_text(encoding="utf-8"))
NOUN_LABELS = {noun: kind == "events" for kind, words in _NOUNS.items() for noun in words.split()}


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.synsets = {}  # offset -> (first word, lexicographer's file, hypernyms)
        for line in (folder / "data.noun").read_text(encoding="utf-8").splitlines():
            if not line.startswith(" "):
                fields = line.partition("|")[0].split()
                hypernyms = [fields[place + 1] for place, field in enumerate(fields) if field == "@"]
                self.synsets[fields[0]] = fields[4], int(fields[1]), hypernyms
        self.senses = defaultdict(list)  # noun -> (rank, offset, count)
        self.counts = {"1": Counter(), "2": Counter()}  # of nouns and of verbs, in SemCor
        for line in (folder / "index.sense").read_text(encoding="utf-8").splitlines():
            key, offset, rank, count = line.split()
            word, _, sense = key.partition("%")
            if word.isalpha() and sense[0] in self.counts:
                self.counts[sense[0]][word] += int(count)
                if sense[0] == "1" and self.synsets[offset][2]:  # a name has no hypernym
                    self.senses[word].append((int(rank), offset, int(count)))

    @cache  # noqa: B019
    def ancestors(self, offset: str) -> frozenset[str]:
        word, file, hypernyms = self.synsets[offset]
        return frozenset({f"{word}.{file}"}).union(*map(self.ancestors, hypernyms))

    def share(self, word: str, test: Callable[[str], object]) -> float:
        """How much of a noun's use is in the senses that pass."""
        weights = {offset: count + 1 / rank for rank, offset, count in self.senses[word]}
        return sum(weight for offset, weight in weights.items() if test(offset)) / sum(weights.values())

    def kinds_of(self, *classes: str, least: float = 0.5) -> Table:
        is_one = lambda offset: self.ancestors(offset) & set(classes)  # noqa: E731
        return {word: 1.0 for word in self.senses if self.share(word, is_one) >= least}

    def describe(self, word: str) -> list[str]:
        if word not in self.senses:
            return []
        share = self.share(word, lambda offset: self.synsets[offset][1] in EVENT_FILES)
        features = [f"eventive over {step}" for step in (0, 0.2, 0.4, 0.6, 0.8) if share > step]
        features += ["known", *(["also a verb"] if word in self.counts["2"] else [])]
        return features + [f"under {name}" for name in sorted(self.ancestors(min(self.senses[word])[1]))]


def read_hownet() -> dict[str, list[str]]:
    lines = (data("hownet") / "hownet.txt").read_text(encoding="utf-8").split("\n")
    return {word: sememes.split() for word, sememes in zip(lines[::2], lines[1::2], strict=False) if not word.isascii()}


def parsed(language: str, documents: list[list[str]]) -> list[Parse]:
    return load_parser(f"{language}_core_web_sm")(documents)


def fit(examples: Iterable[Example], penalty: float) -> Table:
    """Logistic regression with an L2 penalty."""
    examples = list(examples)
    names = {name: place for place, name in enumerate(dict.fromkeys(f for features, _ in examples for f in features))}
    columns = [names[name] for features, _ in examples for name in features]
    offsets = np.cumsum([0, *(len(features) for features, _ in examples)])
    matrix = sparse.csr_array((np.ones(len(columns)), columns, offsets), shape=(len(examples), len(names)))
    labels = np.array([label for _, label in examples], dtype=float)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = matrix @ weights
        value = np.logaddexp(0, scores).sum() - labels @ scores + penalty * weights @ weights / 2
        return value, matrix.T @ (special.expit(scores) - labels) + penalty * weights

    best = optimize.minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", options={"maxiter": 200})
    return dict(zip(names, best.x.tolist(), strict=True))


def fold(weights: Table, prefix: str, words: Iterable[str], describe: Callable[[str], list[str]]) -> Table:
    """Add what a lexicon says of each word to that word's own weight, so that extraction needs no lexicon."""
    folded = {name: weight for name, weight in weights.items() if not name.startswith(("lexicon ", "corpus "))}
    for word in words:
        extra = sum(weights.get(f"lexicon {feature}", 0.0) for feature in describe(word))
        folded[prefix + word] = folded.get(prefix + word, 0.0) + extra
    return {name: weight for name, weight in folded.items() if abs(weight) >= SMALLEST_WEIGHT}


def verb_odds(wordnet: WordNet, parses: list[Parse]) -> Table:
    """The log-odds that each word which can be a verb is one. Steps of everyday activities mostly start with one."""
    verbs, others = wordnet.counts["2"].copy(), wordnet.counts["1"].copy()
    for parse in parses:
        for lemma, pos in zip(parse.lemmas, parse.pos, strict=True):
            (verbs if pos in ("VERB", "AUX") else others)[lemma] += pos != "PROPN"
    verbs.update(step.split()[0].lower() for row in rows("descript", "train") for step in row["events"] if step.strip())
    return {word: math.log((verbs[word] + 0.5) / (others[word] + 0.5)) for word in wordnet.counts["2"]}


def passive_shares(parses: list[Parse]) -> Table:
    """Of each verb's uses with a subject and no object, the share that are passive."""
    passive, active = Counter(), Counter()
    for parse in parses:
        for token, relation in enumerate(parse.relations):
            verb = parse.heads[token]
            if relation in ("nsubj", "nsubjpass") and parse.child(verb, "obj", "ccomp", "xcomp", "prt") is None:
                is_gapped = parse.relations[verb] == "relcl" and relation == "nsubj"
                (passive if relation == "nsubjpass" else active)[parse.lemmas[verb]] += not is_gapped
    return {verb: count / (count + active[verb] + 0.5) for verb, count in passive.items() if count > 1}


def prepositional_objects(sentences: list[dict], parses: list[Parse]) -> Table:
    """The words and prepositions whose phrase is mostly PropBank's ARG1: "wait for", "damage to"."""
    objects, total = Counter(), Counter()
    for row, parse in zip(sentences, parses, strict=True):
        for event in row["events"]:
            if (head := parse.head_of_span(event["start"], event["end"])) is None or parse.child(
                head, "obj"
            ) is not None:
                continue
            starts = {argument["start"] for argument in event["arguments"] if argument["role"] == "ARG1"}
            for preposition in parse.dependents(head, "prep"):
                pair = f"{parse.lemmas[head]} {parse.word(preposition)}"
                total[pair] += 1
                objects[pair] += parse.starts[preposition] in starts
    return {pair: 1.0 for pair, count in objects.items() if count > total[pair] / 2}


def noun_examples(corpus: str, texts: list[dict], parses: list[Parse], wordnet: WordNet) -> Iterable[Example]:
    for row, parse in zip(texts, parses, strict=True):
        events = [each for each in row.get("events", []) if each["type"] not in ("ACTION_STATE", "ACTION_GENERIC")]
        ends = {event["end"] for event in events}
        labelled = row.get("annotated", [[0, len(parse.text)]])
        for token, end in enumerate(parse.ends):
            if nouns.is_candidate(parse, token) and any(start < end <= stop for start, stop in labelled):
                lexicon = [f"lexicon {feature}" for feature in wordnet.describe(parse.lemmas[token])]
                features = nouns.noun_features(parse, token)
                label = NOUN_LABELS.get(parse.lemmas[token])
                if label is not None:
                    yield features + lexicon, label
                elif "events" in row:
                    # Each corpus marks its own share of events. This feature takes that up, and is then thrown away.
                    yield [*features, *lexicon, f"corpus {corpus}"], end in ends


def chinese_examples(articles: list[dict], parses: list[Parse], hownet: dict[str, list[str]]) -> Iterable[Example]:
    for article, parse in zip(articles, parses, strict=True):
        heads = {parse.head_of_span(event["start"], event["end"]) for event in article["events"]}
        for token, word in enumerate(parse.words):
            if predicates.is_candidate(parse, token):
                lexicon = [f"lexicon {sememe}" for sememe in ["known", *hownet[word]]] if word in hownet else []
                yield predicates.word_features(parse, token) + lexicon, token in heads


def subject_examples(articles: list[dict], parses: list[Parse]) -> Iterable[Example]:
    """Of the words before a trigger in its segment, those that end one of its participants."""
    for article, parse in zip(articles, parses, strict=True):
        segments = {token: segment for sentence in segments_of(parse) for segment in sentence for token in segment}
        for event in article["events"]:
            verb = parse.head_of_span(event["start"], event["end"])
            if verb in segments and parse.pos[verb] == "VERB":
                for noun in subjects.candidates(parse, verb, segments[verb]):
                    features = subjects.subject_features(parse, noun, verb, segments[verb])
                    yield features, parse.ends[noun] in event["participant_ends"]


def english_tables(wordnet: WordNet) -> dict[str, Table]:
    corpora = {"propbank-ewt": "train", "maven-part": "train", "eventstoryline": "validation"}
    labelled = {corpus: rows(corpus, split) for corpus, split in corpora.items()}
    labelled["casie"] = [{"text": row["text"]} for row in rows("casie", "train")[:300]]  # it marks few of its events
    parses = {corpus: parsed("en", [[row["text"]] for row in texts]) for corpus, texts in labelled.items()}
    everything = [parse for each in parses.values() for parse in each]
    everything += parsed("en", [row["sentences"] for row in rows("rocstories", "stories.validation")[:2000]])
    examples = [each for name in labelled for each in noun_examples(name, labelled[name], parses[name], wordnet)]
    # A labelled noun also stands alone, so that rare ones teach the lexicon's classes too.
    for noun, is_event in NOUN_LABELS.items():
        examples += [(["", f"noun {noun}", *(f"lexicon {each}" for each in wordnet.describe(noun))], is_event)] * 10
    weights = fold(fit(examples, penalty=2.0), "noun ", wordnet.senses, wordnet.describe)
    return {
        "en-person": wordnet.kinds_of("person.3"),
        "en-organization": wordnet.kinds_of("organization.14", "enterprise.14", "administration.14", least=0.4)
        | dict.fromkeys(("bank", "airline", "retailer", "maker", "startup", "carrier", "operator", "lender"), 1.0),
        "en-place": wordnet.kinds_of(
            *("location.3", "structure.6", "facility.6", "way.6", "geological_formation.17", "body_of_water.17"),
            *("establishment.6", "educational_institution.14", "land.17"),
            least=0.3,
        ),
        "en-object": prepositional_objects(labelled["propbank-ewt"], parses["propbank-ewt"]),
        "en-verb": verb_odds(wordnet, everything),
        "en-passive": passive_shares(everything),
        "en-noun": weights,
    }


def chinese_tables(hownet: dict[str, list[str]]) -> dict[str, Table]:
    def having(*sememes: str, unless: str = "") -> Table:
        return {word: 1.0 for word, own in hownet.items() if set(own) & set(sememes) and unless not in own}

    articles = cec_articles("train")
    parses = parsed("zh", [article["sentences"] for article in articles])
    examples = chinese_examples(articles, parses, hownet)
    tables = {
        "zh-person": having("人", unless="部件"),
        "zh-organization": having("机构") | {word: 1.0 for word in having("场所") if "经济" in hownet[word]},
        "zh-place": having("地方", "场所", "房屋", "房间", "道路", "设施", "位置", "水域", "陆地", unless="人"),
        "zh-disaster": having("劫难", "坏天", unless="问题"),
        "zh-event": fold(fit(examples, penalty=1.0), "word ", hownet, lambda word: ["known", *hownet[word]]),
    }
    learned.tables().update({name: hashed(table) for name, table in tables.items()})
    return tables | {"zh-subject": fit(subject_examples(articles, parses), penalty=3.0)}


def hashed(table: Table) -> dict[int, float]:
    return dict(sorted((learned.key(feature), weight) for feature, weight in table.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--wordnet", type=Path, required=True, help="the folder of data.noun and index.sense")
    args = parser.parse_args()
    learned.tables = cache(lambda: defaultdict(dict))  # the old weights must not shape the new
    arrays = {}
    for name, table in (english_tables(WordNet(args.wordnet)) | chinese_tables(read_hownet())).items():
        weights = hashed(table)
        arrays[f"{name}.keys"] = np.array(list(weights), dtype=np.uint32)
        arrays[name] = np.array(list(weights.values()), dtype=np.float16)
        print(f"{name}: {len(weights):,} weights")
    save_file(arrays, learned.WEIGHTS)
    learned.WEIGHTS.chmod(0o644)


if __name__ == "__main__":
    main()
