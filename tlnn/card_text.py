"""What a TLNN's model card says of it."""

from typing import Any

from graphbert.core.hub import CardText

# The pipeline refuses a language that it cannot read. Without a unit the language is unknown, so the texts are short.
_EXAMPLES = {"word": '"The factory caught fire last night."', None: '["起火了。", "Fire!"]'}


def card_text(config: Any) -> CardText:
    reads = "a lattice of word senses" if config.use_lattice else "a BiLSTM with no lattice"
    return CardText(
        title="TLNN event detector",
        summary=f"Finds the words that trigger events in a text, and gives each a type. It tags {reads} with a CRF, "
        "after Ding et al. (2019).",
        example=_EXAMPLES.get(config.unit, '"工厂昨夜起火。"'),
        labels="Each trigger has character offsets, a probability and one of these types:\n",
        label_names=[name for group in config.type_groups for name in group],
        has_lexicon=config.use_lattice,
        limits=[
            "It reads only the language of its data, and finds only the types above.",
            f"Its arguments lie within {config.argument_reach} units of their trigger, and have the config's `roles`."
            if config.roles
            else "It finds triggers, and not the events' participants.",
            "Two triggers of one type never overlap.",
        ],
    )
