"""Printing predictions, and a graph's edges with their source sentences."""

from datasets_scripts.events import event_text, normalize_event
from datasets_scripts.files import Row


def print_ranking(ranking: list[Row]) -> None:
    """What the "next-event" pipeline gave for one question."""
    for item in ranking:
        score = "?" if item.get("thin_evidence") else f"{item['score']:.1%}"
        print(f"{score:>6}  {event_text(normalize_event(item['event']))}")
        for edge in item.get("evidence", ()):
            where = "" if edge["in_context"] else "no link from these events; elsewhere "
            print(f"          {where}seen {edge['count']:,.10g}× after {edge['after']!r}")
            print_sentences(edge["sentences"][:1], indent=12)
    if any(item.get("thin_evidence") for item in ranking):
        print("? The evidence is thin: the graph has hardly seen this after these events, so it is only a guess.")


def print_sentences(sentences: list[Row], indent: int) -> None:
    for pair in sentences:
        quoted = " → ".join(dict.fromkeys(" ".join(pair[name].split()) for name in ("first", "second")))
        print(f"{'':{indent}}{quoted}  [{pair['chain']}]")
