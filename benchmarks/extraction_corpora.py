"""The labelled corpora on which extraction is trained and measured, from under GRAPHBERT_DATA."""

import os
from pathlib import Path

from datasets_scripts.files import Row, Source
from datasets_scripts.layouts import cec


def data(name: str) -> Path:
    return Path(os.environ["GRAPHBERT_DATA"], name)


def rows(corpus: str, split: str) -> list[Row]:
    return [row for _, row in Source(data(corpus) / f"{split}.jsonl.gz").records()]


def head_word(parse: object, span: Row) -> int | None:
    """The head of "by the police" is "police"."""
    head = parse.head_of_span(span["start"], span["end"])
    return head if head is None or (inner := parse.child(head, "pobj")) is None else inner


def cec_articles(split: str) -> list[Row]:
    """`{id, sentences, events, causes}`: spans in the sentences joined by spaces, and pairs of those spans' starts."""
    articles = []
    for path in sorted((data("cec") / split).rglob("*.xml")):
        root, sentences, events, offset = cec.parse_cec(Source(path)), [], {}, 0
        for sentence in cec.outermost_sentences(root):
            text, spans = cec.text_and_spans(sentence)
            for event in sentence.iter("Event"):
                for start, end in (spans[denoter] for denoter in event.findall("Denoter")[:1]):
                    if start < end:
                        ends = {offset + spans[each][1] for each in event if each.tag in ("Participant", "Object")}
                        span = {"start": offset + start, "end": offset + end, "text": text[start:end]}
                        events[event.get("eid")] = {**span, "participant_ends": ends}
            if text:
                sentences.append(text)
                offset += len(text) + 1
        pairs = [(link.get("cause_eid"), link.get("effect_eid")) for link in root.iter("eRelation")]
        causes = {(events[a]["start"], events[b]["start"]) for a, b in pairs if a in events and b in events}
        articles.append({"id": path.stem, "sentences": sentences, "events": list(events.values()), "causes": causes})
    return articles
