"""GraphBERT (Du et al., 2022) in stages: an encoder that predicts its input events' graph, and then reads it."""

from typing import Any, ClassVar

import torch
from torch.nn import functional
from transformers import MODEL_FOR_MULTIPLE_CHOICE_MAPPING, MODEL_MAPPING

from ..choice import candidate_logits, cross_entropy, mean_over_labelled
from .attention import ScaledLinear, precise
from .configuration_graphbert import GraphBertConfig
from .forest import Forest
from .layout import CHAIN_ROW_WIDTH, Layout
from .modeling_encoder import Batch, EncoderForMultipleChoice, EncoderModel
from .reader import Reader
from .rows import Rows, take
from .stages import LINK_FEATURES, Aggregator, Inferer, Merger
from .tutor import incoming_outputs

CLOSE_CALL = 1.5  # between two links, in logits
# The order score's start: a candidate passes, unless it repeats an event. Training can overrule both.
ORDER_PRIOR, REPEAT_PRIOR = 1.0, -8.0


class GraphBertModel(EncoderModel):
    """Event layers, then the Aggregator, Inferer and Merger, then chain layers.

    The event layers read each distinct event of a batch once, and alone. In the chain layers an event sees itself and
    the events before it, so questions that begin alike are read together, and one pass over a chain trains every cut.

    To replace a graph module, subclass this and name your class in `aggregator_class`, `inferer_class` or
    `merger_class`.
    """

    config_class = GraphBertConfig
    reads_separators = False  # They would be a fifth of a short event's tokens, and add nothing.
    aggregator_class: ClassVar[type[Aggregator]] = Aggregator
    inferer_class: ClassVar[type[Inferer]] = Inferer
    merger_class: ClassVar[type[Merger]] = Merger

    def __new__(cls, config: Any = None, *args: Any, **kwargs: Any) -> Any:
        return _other_architecture(MODEL_MAPPING, config) or super().__new__(cls)

    def add_modules(self, config: Any) -> None:
        self.aggregator, self.inferer = self.aggregator_class(config), self.inferer_class(config)
        self.merger = self.merger_class(config)
        self.pooler = ScaledLinear(config.hidden_size)
        self.link_pooler = ScaledLinear(LINK_FEATURES, gain=2, outputs=config.hidden_size)
        self.query_update = ScaledLinear(config.hidden_size, gain=0)

    def read(self, batch: Batch, reader: Reader) -> dict[str, Any]:
        questions, alone = batch.questions, Layout.of_events(batch.questions, batch.real)
        hidden = reader.run(reader.embed(alone), alone, alone.rows.on_path, 0, self.config.event_layers)
        nodes = alone.rows.by_node(self.aggregator(hidden, alone.rows))

        forest = Forest(questions.spellings)
        contexts = [forest.add(context, []) for context in questions.contexts]
        chains = [[forest.events[node] for node in path[1:]] for path in forest.paths[1:]]
        queries, keys = self.inferer.queries_and_keys(nodes.to(self.dtype), chains)
        queries = functional.pad(queries, (0, 0, 1, 0))  # for the root, so that there is one for each node
        latest = torch.tensor([context[-1] for context in contexts], device=nodes.device)
        query, candidate_keys = take(queries, latest), take(keys, alone.candidates.clamp(min=0))

        read = real = alone.candidates >= 0
        if batch.unrelated is not None:
            read = _worth_reading((candidate_keys * query[:, None]).sum(-1), real, batch.unrelated, batch.answers)
        placed = [
            [*path, *(forest.node(path, event) if yes else -1 for event, yes in zip(events, wanted, strict=False))]
            for path, events, wanted in zip(contexts, questions.candidates, read.tolist(), strict=True)
        ]
        rows = Rows(forest, CHAIN_ROW_WIDTH, nodes.device)
        layout, nodes = Layout(questions, rows, placed, batch.real), take(nodes, rows.events).to(self.dtype)

        links = self.inferer(nodes, take(queries, rows.parents), take(keys, rows.events), rows)
        hidden = self.merger(rows.tokens_from(alone.rows, hidden), nodes, links, rows)
        hidden = reader.run(hidden, layout, rows.on_path, self.config.event_layers)

        means, features = rows.means(hidden), layout.by_candidate(links.features)
        # The chain layers have read the context word by word, and so know more of it than its nodes do.
        informed = query + 2.4 * precise(self.query_update(take(rows.by_node(means), latest)))
        pooled = self.pooler(layout.by_candidate(means)) + self.link_pooler(features.to(self.dtype))
        return {
            "last_hidden_state": layout.by_token(hidden) if batch.output_tokens else None,
            "pooler_output": functional.gelu(pooled),
            "candidate_mask": real,
            "read_mask": read,
            "context_sizes": layout.context_sizes,
            "repeats": features[..., 0],
            "link_scores": (candidate_keys * informed[:, None]).sum(-1),
            "link_queries": torch.stack([query, informed], 1),
            "link_keys": candidate_keys,
            **incoming_outputs(links.adjacency, batch.edge_weights, batch.node_frequencies, layout, rows.on_path),
        }


def _worth_reading(links: torch.Tensor, real: torch.Tensor, unrelated: torch.Tensor, answers: Any) -> torch.Tensor:
    """The candidates that the chain layers read in training. An unrelated one must be a close call for the links.

    That is: it and the answer have the two strongest links, which lie close together. The rule treats both alike. One
    that took the strongest negative would teach the chain layers that a strong link is wrong.
    """
    is_answer = functional.one_hot(answers.clamp(min=0), links.shape[1]).bool()
    rivals = functional.pad(links.masked_fill(~(unrelated | is_answer), -torch.inf), (0, 1), value=-torch.inf)
    strongest, places = rivals.topk(2)
    best_two = torch.zeros_like(rivals, dtype=torch.bool).scatter(1, places, True)[:, :-1]
    close = (best_two & is_answer).any(1) & (strongest[:, 0] - strongest[:, 1] < CLOSE_CALL)
    return real & (~unrelated | best_two & close[:, None])


class GraphBertForMultipleChoice(EncoderForMultipleChoice):
    """Scores each candidate as the next event.

    A candidate must pass two tests. Its fit says whether it belongs with the context: the Inferer's link, corrected by
    the chain layers. Its order says whether it comes now, and not earlier, later or again. The logit is the soft
    minimum of the two. One score trained on both would learn that sharing a topic counts against a candidate.
    """

    config_class, model_class = GraphBertConfig, GraphBertModel
    head_size = 2

    def __new__(cls, config: Any = None, *args: Any, **kwargs: Any) -> Any:
        return _other_architecture(MODEL_FOR_MULTIPLE_CHOICE_MAPPING, config) or super().__new__(cls)

    def score(self, encoded: Any, head: torch.Tensor, labels: Any, unrelated: Any) -> dict[str, Any]:
        correction, order = head.unbind(-1)
        fit = encoded.link_scores + correction * encoded.read_mask
        order = order + ORDER_PRIOR + REPEAT_PRIOR * encoded.repeats
        offsets = order.new_tensor(self.config.order_offsets)
        offsets = offsets[encoded.context_sizes.clamp(max=len(offsets)) - 1, None] * (1 - encoded.repeats)
        both = -torch.logaddexp(-fit, -order - offsets)
        logits = candidate_logits(torch.where(encoded.read_mask, both, fit), encoded.candidate_mask)
        outputs = {"logits": logits, "fit_scores": fit, "order_scores": order}
        if labels is not None and unrelated is not None:
            outputs["loss"] = _separate_losses(encoded, correction, order, labels, unrelated)
        return outputs


def _separate_losses(
    encoded: Any, correction: torch.Tensor, order: torch.Tensor, labels: torch.Tensor, unrelated: torch.Tensor
) -> torch.Tensor:
    """The fit learns from the unrelated negatives, and the order from the others."""
    answers, links = labels.clamp(min=0)[:, None], encoded.link_scores
    is_answer = torch.zeros_like(unrelated).scatter(1, answers, True)

    def pairwise(scores: torch.Tensor) -> torch.Tensor:
        return functional.softplus(scores - scores.gather(1, answers))

    close_calls = pairwise(links.detach() + correction) * (unrelated & encoded.read_mask)
    # Each candidate is also judged alone, so that the order's scale means the same in every question.
    hard = (functional.softplus(order) + pairwise(order)) * (encoded.candidate_mask & ~unrelated & ~is_answer)
    # A chain does repeat an event now and then, but saying so is no prediction.
    passes = functional.softplus(-order) * is_answer * (1 - encoded.repeats.detach())
    losses = (close_calls + hard + passes).sum(1)
    return cross_entropy(candidate_logits(links, unrelated | is_answer), labels) + mean_over_labelled(losses, labels)


def _other_architecture(models: Any, config: Any) -> Any:
    """Up to 0.2.0 these classes loaded every architecture, and the checkpoints of that time name them."""
    return None if config is None or isinstance(config, GraphBertConfig) else models[type(config)](config)
