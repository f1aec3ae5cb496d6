"""Printing predictions, and a graph's edges with their source sentences."""

from datasets_scripts.events import event_text, normalize_event
from datasets_scripts.files import Row


def print_ranking(ranking: list[Row]) -> None:
    """What the "next-event" pipeline gave for one question."""
    for item in ranking:
        print(f"{item['score']:6.1%}  {event_text(normalize_event(item['event']))}")
        for edge in item.get("evidence", ()):
            where = "" if edge["in_context"] else "no link from these events; elsewhere "
            print(f"          {where}seen {edge['count']:,.10g}× after {edge['after']!r}")
            print_sentences(edge["sentences"][:1], indent=12)


def print_sentences(sentences: list[Row], indent: int) -> None:
    for pair in sentences:
        quoted = " → ".join(dict.fromkeys(" ".join(pair[name].split()) for name in ("first", "second")))
        print(f"{'':{indent}}{quoted}  [{pair['chain']}]")
