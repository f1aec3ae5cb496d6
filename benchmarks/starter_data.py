"""The starters' training data, as chains and questions. `GRAPHBERT_DATA` names the folder that holds the corpora."""

import gzip
import json
import os
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import graphbert
from datasets_scripts.values import Row

NOT_NAMES = ("My", "We", "One", "Last", "Today", "Yesterday", "There")
NAMES_KEPT = 4
_PAIRS = """happy:sad glad:upset proud:ashamed excited:bored relieved:worried pleased:disappointed thrilled:devastated
delighted:annoyed grateful:angry loved:hated loves:hates enjoyed:disliked liked:despised won:lost passed:failed
better:worse best:worst good:bad great:terrible wonderful:awful delicious:disgusting fun:boring beautiful:ugly
amazing:horrible happily:sadly success:failure smiled:frowned laughed:cried agreed:refused accepted:rejected
always:never easy:hard clean:dirty calm:furious safe:hurt hired:fired thanked:blamed"""
OPPOSITES = {one: other for pair in _PAIRS.split() for one, other in (pair.split(":"), pair.split(":")[::-1])}
WHAT_COMES_NEXT = {
    r"What will (\w+) want to do (next|after)\?": ("{} decided to {}.", "{} wanted to {}.", "{} went on to {}."),
    r"How would (\w+) feel (afterwards|after|as a result)\?": ("{} felt {}.", "{} was {}."),
    r"What will happen to (\w+)( next)?\?": ("{} would {}.",),
}


def rows_of(name: str) -> list[Row]:
    with gzip.open(Path(os.environ["GRAPHBERT_DATA"], f"{name}.jsonl.gz"), "rt", encoding="utf-8") as file:
        return list(map(json.loads, file))


def as_chains(lists: Iterator[list] | list[list]) -> list[Row]:
    return [{"id": str(number), "events": events} for number, events in enumerate(lists) if len(events) > 1]


def stories() -> list[Row]:
    """ROCStories in which the lead characters share a few names, so that a name does not give the answer away."""
    rows = rows_of("rocstories/stories.train")
    words = Counter(word for row in rows for word in re.findall(r"\w+", " ".join(row["sentences"])))
    leads, names = [], defaultdict(Counter)
    for row in rows:
        capitalised = re.findall(r"\b[A-Z][a-z]+", row["sentences"][0])
        found = [word for word in capitalised if words[word.lower()] < words[word] / 2 and word not in NOT_NAMES]
        pronouns = Counter(re.findall(r"\b(he|she|i|we|they)\b", " ".join(row["sentences"]).lower()))
        pronoun = max(pronouns, key=pronouns.__getitem__, default="")
        names[pronoun].update(found[:1])
        leads.append((found[:1], pronoun))
    commonest = {pronoun: [name for name, _ in own.most_common(NAMES_KEPT)] for pronoun, own in names.items()}
    chains = []
    for row, (found, pronoun) in zip(rows, leads, strict=True):
        sentences = row["sentences"]
        for lead in found:
            name = random.choice(commonest[pronoun])
            sentences = [re.sub(rf"\b{lead}\b", name, sentence) for sentence in sentences]
        chains.append({"id": row["id"], "events": sentences})
    return chains


def with_opposite_endings(chains: list[Row]) -> list[Row]:
    """A question for each story whose last sentence can be turned around, by an antonym or a negation."""
    questions = []
    for chain in chains:
        *context, ending = chain["events"]
        if words := [word for word in re.findall(r"\w+", ending) if word in OPPOSITES]:
            word = random.choice(words)
            opposite = re.sub(rf"\b{word}\b", OPPOSITES[word], ending, count=1)
        elif re.search(r"\b(was|were|is|could)( not|n't)", ending):
            opposite = re.sub(r"\b(was|were|is|could)( not|n't)", r"\1", ending, count=1)
        elif random.random() < 0.3:
            opposite = re.sub(r"\b(was|were|is|could)\b", r"\1 not", ending, count=1)
        else:
            continue
        if opposite != ending:
            questions.append({"id": chain["id"], "context": context, "candidates": [ending, opposite], "label": 0})
    return questions


def mixed_with_events(chains: list[Row], events_by_id: dict[str, list[Row]]) -> list[Row]:
    """The stories with about half of their sentences replaced by an event that was extracted from them."""

    def is_from(event: Row, words: list[str]) -> bool:
        verb = event["predicate"].split()[0]
        clues = [any(word.startswith(verb.rstrip("ey")) for word in words)]
        clues += [event[slot] in words for slot in ("object", "indirect_object")]
        return sum(clues) >= 1 + (len(verb) < 4)

    def either(sentence: str, events: list[Row]) -> str | Row:
        found = [event for event in events if is_from(event, re.findall(r"\w+", sentence.lower()))]
        return found[0] if len(found) == 1 and random.random() < 0.75 else sentence

    mixed = [
        chain | {"events": [either(sentence, events_by_id.get(chain["id"], [])) for sentence in chain["events"]]}
        for chain in chains
    ]
    return [chain for chain in mixed if len(set(map(type, chain["events"]))) == 2]


def effects() -> list[Row]:
    """e-CARE's questions that ask for an effect."""
    return [row for row in rows_of("e-care/train") if row["ask_for"] == "effect"]


def causes() -> list[Row]:
    """e-CARE's other questions, each as a chain from the cause to the premise."""
    rows = (row for row in rows_of("e-care/train") if row["ask_for"] == "cause")
    return as_chains([row["candidates"][row["label"]], *row["context"]] for row in rows)


def reactions() -> list[Row]:
    """The Social IQa questions that ask what comes next, with their answers as sentences."""
    questions = []
    for row in rows_of("social-iqa/train"):
        for pattern, templates in WHAT_COMES_NEXT.items():
            if asked := re.fullmatch(pattern, row["question"]):
                template = random.choice(templates)
                answers = [
                    re.sub(r"^(to|feel|felt) ", "", one[0].lower() + one[1:]).rstrip(". ") for one in row["candidates"]
                ]
                questions.append(row | {"candidates": [template.format(asked[1], answer) for answer in answers]})
    return questions


def sentences_of(text: str) -> list[str]:
    """Those of a usual length, since a long one costs as much as a story."""
    return [one for one in re.split(r"(?<=[.!?])\s+|\n+", text) if 3 <= len(one.split()) <= 30]


def recipes() -> list[Row]:
    return as_chains([step for step in row["events"] if step.strip()] for row in rows_of("descript/train"))


def narratives() -> list[Row]:
    return as_chains(sentences_of(row["text"])[:9] for row in rows_of("mcscript/texts") if row["split"] == "train")


def news() -> list[Row]:
    """The first sentences of reports. They follow each other in the text, and not always in time."""
    rows = rows_of("casie/train") + rows_of("eventstoryline/validation")
    return as_chains(sentences_of(row["text"])[:5] for row in rows)


def chinese_clauses() -> list[Row]:
    """CEC's reports, in stretches of clauses."""
    text = "".join(graphbert.load("cec", "triggers", split="train")["text"])
    clauses = [one.strip() for one in re.split(r"[，。；！？\n]", text) if 4 <= len(one.strip()) <= 30]
    return as_chains(clauses[start : start + 9] for start in range(0, len(clauses), 9))
