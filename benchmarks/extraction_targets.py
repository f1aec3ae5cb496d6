"""Extraction with its defaults against labelled corpora: predicates, arguments, factuality, order and cause.

    python benchmarks/extraction_targets.py [--split test] [--parser en_core_web_md] [TASK ...]

Needs propbank-ewt, uds-factuality, uds-time, casie and cec under GRAPHBERT_DATA. It reads only the chains, so it also
measures an older release that stands first on PYTHONPATH.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable
from unittest.mock import Mock, patch

from extraction_corpora import cec_articles, head_word, rows

from graphbert.extraction import Extractor
from graphbert.extraction.extractor import load_parser

Row = dict
parser_name = "en_core_web_sm"


def fail(error: Exception) -> None:
    raise error


def events_by_text(texts: Iterable[str]) -> dict[str, list[Row]]:
    distinct = list(dict.fromkeys(texts))
    chains = Extractor(parser_name, chains="document", min_events=1)(distinct, on_error=fail)
    return defaultdict(list, {distinct[int(chain["id"])]: chain["events"] for chain in chains})


def place_of(events: list[Row], start: int, end: int, text: str) -> int | None:
    """The event at a predicate. "was happy" stands at "was" in a chain, and at "happy" in the corpora."""
    word = text[start:end].lower()
    exact = (place for place, event in enumerate(events) if event["start"] < end and start < event["end"])
    states = [
        (event["start"], place)
        for place, event in enumerate(events)
        if event["predicate"] == "be" and event["start"] < start and event["object"] in (word, word.removesuffix("s"))
    ]
    return next(exact, max(states)[1] if states else None)


def f1(right: int, found: int, gold: int) -> str:
    return f"P {right / max(found, 1):.1%}  R {right / gold:.1%}  F1 {2 * right / (found + gold):.1%}  ({gold:,} gold)"


def is_fact(event: Row) -> bool:
    return not event["negated"] and not event.get("modality")


def patient_subjects() -> set[str]:
    """The words whose subject, where they have no object, PropBank's training split mostly calls ARG1: died, fell."""
    votes = Counter()
    for row in rows("propbank-ewt", "train"):
        for event in row["events"]:
            roles = {each["role"]: each["end"] <= event["start"] for each in event["arguments"]}
            before = row["text"][: event["start"]].split()[-2:]
            is_passive = {"is", "are", "was", "were", "be", "been", "being"} & set(before) and event["pos"] == "VERB"
            if not is_passive or row["text"][: event["end"]].endswith("ing"):
                vote = -roles.get("ARG0", False) or (roles.get("ARG1", False) and "ARG0" not in roles)
                votes[event["type"].partition(".")[0].replace("_", " ")] += vote
    return {word for word, vote in votes.items() if vote > 0}


def core_arguments(event: Row, patients: set[str]) -> list[tuple[str, Row]]:
    """Subjects count as ARG0, and objects or else clauses as ARG1. Of conjuncts, which PropBank joins, the first."""
    first = {each["role"]: each for each in reversed(event.get("arguments") or [])}
    subject, theme = first.get("subject"), first.get("object") or first.get("content")
    word = event["object"] if event["predicate"] == "be" else event["predicate"]
    if word in patients or event["predicate"] == "be":
        is_causative = event["predicate"] != "be" and "object" in first and word not in ("become", "seem", "look")
        subject, theme = (subject, theme) if is_causative else (None, subject)
    return [(role, each) for role, each in (("ARG0", subject), ("ARG1", theme)) if each]


def propbank(split: str) -> None:
    sentences, patients, counts = rows("propbank-ewt", split), patient_subjects(), Counter()
    extracted = events_by_text(row["text"] for row in sentences)
    parses = load_parser(parser_name)([[row["text"]] for row in sentences])
    for row, parse in zip(sentences, parses, strict=True):
        text = row["text"]
        events, gold = extracted[text], [each for each in row["events"] if each["pos"] != "AUX"]
        matched = {place_of(events, each["start"], each["end"], text): each for each in gold}
        auxiliaries = {
            place_of(events, each["start"], each["end"], text) for each in row["events"] if each["pos"] == "AUX"
        }
        counts["gold"] += len(gold)
        counts["gold arguments"] += sum(a["role"] in ("ARG0", "ARG1") for each in gold for a in each["arguments"])
        for each in gold:
            counts[each["pos"], place_of(events, each["start"], each["end"], text) is not None] += 1
        for place, event in enumerate(events):
            if place in auxiliaries and place not in matched:
                continue
            counts["found"] += 1
            counts["right"] += place in matched
            wanted = matched[place]["arguments"] if place in matched else []
            heads = {(each["role"], head_word(parse, each)) for each in wanted}
            for role, argument in core_arguments(event, patients):
                counts["found arguments"] += 1
                counts["right arguments"] += (role, head_word(parse, argument)) in heads
                counts["arguments of matched"] += place in matched
            counts["gold of matched"] += sum(each["role"] in ("ARG0", "ARG1") for each in wanted)
    print("PropBank predicates:", f1(counts["right"], counts["found"], counts["gold"]))
    shares = (
        f"{pos} {counts[pos, True] / (counts[pos, True] + counts[pos, False]):.1%}" for pos in ("VERB", "NOUN", "ADJ")
    )
    print("  recall:", ", ".join(shares))
    right = counts["right arguments"]
    print("PropBank ARG0 and ARG1:", f1(right, counts["found arguments"], counts["gold arguments"]))
    print("  of the predicates found:", f1(right, counts["arguments of matched"], counts["gold of matched"]))


def report_factuality(name: str, labelled: list[tuple[str, int, int, bool]]) -> None:
    """A predicate that gives no event counts as "did not happen": no graph would count it."""
    extracted, counts = events_by_text(text for text, *_ in labelled), Counter()
    for text, start, end, happened in labelled:
        place = place_of(extracted[text], start, end, text)
        counts[happened, None if place is None else is_fact(extracted[text][place])] += 1
    for scope, missing in (("all", 1), ("those that give an event", 0)):
        denied = counts[False, False] + missing * counts[False, None]
        total = counts.total() - (1 - missing) * (counts[True, None] + counts[False, None])
        accuracy, recall = (counts[True, True] + denied) / total, denied / (denied + counts[False, True])
        print(f"{name}, {scope}: accuracy {accuracy:.1%}, recall of what did not happen {recall:.1%}  ({total:,})")


def factuality(split: str) -> None:
    rated = [row for row in rows("uds-factuality", split) if abs(row["happened"]) >= 2]
    report_factuality("UDS factuality", [(row["text"], row["start"], row["end"], row["happened"] > 0) for row in rated])


def realis(split: str) -> None:
    labelled = [
        (row["text"], event["start"], event["end"], event["realis"] == "Actual")
        for row in rows("casie", split)
        for event in row["events"]
        if event["realis"] != "Generic"
    ]
    report_factuality("CASIE realis", labelled)


def order(split: str) -> None:
    """A pair of which either gives no event counts as left in text order."""
    pairs = [row for row in rows("uds-time", split) if row["order"] != "overlap"]
    extracted, counts = events_by_text(row["text"] for row in pairs), Counter()
    for row in pairs:
        first, second = (place_of(extracted[row["text"]], *row[name], row["text"]) for name in ("first", "second"))
        counts[row["order"], first is not None and second is not None and second < first] += 1
    accuracy = (counts["before", False] + counts["after", True]) / counts.total()
    recall = counts["after", True] / (counts["after", True] + counts["after", False])
    print(f"UDS time: {accuracy:.1%} in the right order, {recall:.1%} of the after pairs  ({counts.total():,})")


def cause(split: str) -> None:
    articles, found = cec_articles("validation" if split == "test" else split), set()
    for article in articles:
        triggers = [{**event, "type": "event", "score": 1.0} for event in article["events"]]
        gold_detector = patch("graphbert.extraction.extractor.detect", return_value=[triggers], create=True)
        with gold_detector, patch.object(Extractor, "_detector", Mock(return_value=[triggers])):
            chains = list(Extractor(triggers="gold")([{"sentences": article["sentences"]}], on_error=fail))
        for chain in chains:
            starts = [event["start"] for event in chain["events"]]
            links = [link for link in chain.get("links") or [] if link["type"] == "cause"]
            found |= {(article["id"], starts[link["source"]], starts[link["target"]]) for link in links}
    gold = {(article["id"], *pair) for article in articles for pair in article["causes"]}
    print("CEC Causal links:", f1(len(found & gold), len(found), len(gold)))


TASKS = {task.__name__: task for task in (propbank, factuality, realis, order, cause)}

if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("tasks", nargs="*", metavar="TASK", help=f"of {', '.join(TASKS)} (default: all)")
    options.add_argument("--split", default="validation", help="CEC has no test split, and uses validation for it")
    options.add_argument("--parser", default=parser_name, help="an English spaCy model")
    args = options.parse_args()
    parser_name = args.parser
    for name in args.tasks or TASKS:
        TASKS[name](args.split)
