"""How `graphbert train tlnn --backbone DETECTOR` goes on from a trained detector, with the types of the new data."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor

from tlnn.modeling_tlnn import TLNNForTokenClassification
from tlnn.tagging import tag_names
from tlnn.tokenization_tlnn import TLNNTokenizer

_BY_TAG = ("classifier.weight", "classifier.bias", "shortcut.weight")
_BY_TYPE, _BY_ROLE = "argument_tagger.types.weight", ("argument_tagger.roles.weight", "argument_tagger.roles.bias")


def add_units(model: TLNNForTokenClassification, tokenizer: TLNNTokenizer, texts: Sequence[str]) -> None:
    """The new data's units get vectors of their own. Each starts as the unknown unit, which is how it was read."""
    known = len(tokenizer)
    if tokenizer.add_tokens(list(texts)):
        table = model.resize_token_embeddings(len(tokenizer), mean_resizing=False).weight
        with torch.no_grad():
            table[known:] = table[tokenizer.unk_token_id]


@torch.no_grad()
def with_new_labels(old: TLNNForTokenClassification, settings: dict[str, Any]) -> TLNNForTokenClassification:
    """A copy whose config has `settings`, among them other types and roles.

    A label that the old model had keeps its weights. A new one starts as the mean of the old ones of its kind, so a
    new type's tags begin by knowing what a trigger looks like.
    """
    config = deepcopy(old.config)
    config.update({"type_sets": {}, **settings})
    config = type(config).from_dict(config.to_dict())  # for the labels that follow from the types
    model, weights = TLNNForTokenClassification(config), old.state_dict()
    # Each group starts from the old one that shares the most types with it.
    groups = old.config.type_groups
    sources = [max(range(len(groups)), key=lambda at: len({*groups[at]} & {*own})) for own in config.type_groups]
    for name in weights.keys() & _BY_TAG:
        chains = weights[name].split(old.tag_counts)
        weights[name] = torch.cat(
            [
                _relabelled(chains[at], tag_names(groups[at]), tag_names(own), kind=slice(1))
                for at, own in zip(sources, config.type_groups, strict=True)
            ]
        )
    if old.argument_tagger and model.argument_tagger:
        weights[_BY_TYPE] = _relabelled(weights[_BY_TYPE], old.config.type_names, config.type_names)
        weights |= {name: _relabelled(weights[name], old.config.role_names, config.role_names) for name in _BY_ROLE}
    relearned = ("crfs.",) if config.type_groups == groups else ("crfs.", "type_prior.")
    for name, tensor in model.state_dict().items():
        if name in weights and weights[name].shape == tensor.shape and not name.startswith(relearned):
            tensor.copy_(weights[name])
    for crf, at, own in zip(model.crfs, sources, config.type_groups, strict=True):
        if own == groups[at] and type(crf) is type(old.crfs[at]):
            crf.load_state_dict(old.crfs[at].state_dict())
    return model


def _relabelled(rows: Tensor, old: Sequence[str], new: Sequence[str], kind: slice = slice(0)) -> Tensor:
    """`kind` is the part of a label that tells its kind, such as a tag's prefix."""

    def row(label: str) -> Tensor:
        same = [index for index, name in enumerate(old) if name == label]
        return rows[same or [index for index, name in enumerate(old) if name[kind] == label[kind]]].mean(0)

    return torch.stack(list(map(row, new)))
