"""What the model card of each next-event and embedding model says of it."""

from typing import Any

from ..core.hub import CardText

_QUESTION = """{
    "context": [{"subject": "X", "predicate": "order", "object": "soup"}],
    "candidates": [
        {"subject": "X", "predicate": "eat", "object": "soup"},
        {"subject": "X", "predicate": "board", "object": "train"},
    ],
}"""
_EVENT = '{"subject": "X", "predicate": "order", "object": "soup"}'
_SHARE = "A score is a share among the candidates given, and not the chance that the event happens."
_FIELDS = "It reads an event's fields, and refuses plain sentences. A word that training never saw counts as absent."
_NAMES = {
    "graphbert": "GraphBERT",
    "sgnn": "SGNN",
    "event-tensor": "Event tensor",
    "event-ensemble": "Ensemble",
    "pmi": "PMI",
    "bigram": "Bigram",
    "word2vec": "Word2vec",
    "deepwalk": "DeepWalk",
    "eventcomp": "EventComp",
    "pairlstm": "PairLSTM",
}


def card_text(config: Any) -> CardText:
    if _family(config) == "event-tensor":
        return CardText(
            title="Event tensor embeddings",
            summary=f"Composes an event's subject, predicate and object into a vector of {config.word_size} numbers "
            f"(`{config.composition}`), after Weber et al. (2018). It also runs the `next-event` task.",
            example=_EVENT,
            labels="None. Compare two events by the cosine of their vectors.",
            limits=["All words that have no vector share one stand-in.", "The order of a phrase's words is lost."],
        )
    how, limit = _description(config)
    return CardText(
        title=f"{_name(config)} next-event model",
        summary=f"Ranks the events that may come next in a story, in which `X` is the protagonist. {how}",
        example=_QUESTION,
        labels="There is no fixed set. It scores the candidates that it is given, two or more.",
        limits=[_SHARE, limit],
    )


def _family(config: Any) -> str:
    """The model type, or for a user's subclass that of our class."""
    ours: Any = next(kind for kind in type(config).__mro__ if kind.__module__.startswith("graphbert."))
    return ours.model_type


def _name(config: Any) -> str:
    return _NAMES[config.method if _family(config) == "event-baseline" else _family(config)]


def _description(config: Any) -> tuple[str, str]:
    """How a next-event model works, and its own limit."""
    if _family(config) == "graphbert":
        return (
            f"It is a pretrained encoder with `{config.encoding}` encoding and the graph mode `{config.graph_mode}`, "
            "after Du et al. (2022). Events may be fields or plain sentences.",
            f"It reads {config.max_tokens} tokens. A longer context loses its oldest events.",
        )
    if _family(config) == "event-ensemble":
        members = ", ".join(map(_name, config.member_configs()))
        return f"It is a weighted sum of these models: {members}.", "Each member's limits apply."
    if _family(config) == "sgnn":
        return "It passes messages over the event graph that is saved with it, after Li et al. (2018).", _FIELDS
    return "It is one of the baselines in Li et al. (2018).", _FIELDS
