"""The TLNN configuration."""

from dataclasses import field
from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig

from graphbert.core.hub import CardText, PortableConfig

from .card_text import card_text
from .sentences import END_MARKS
from .tagging import UNTYPED, tag_names

FEATURE_ENCODERS = (None, "embedding", "cnn", "lstm", "backbone")


class TLNNConfig(PortableConfig):
    """`TLNNConfig.for_tokenizer` fills in the sizes of the vocabularies.

    Args:
        type_groups: the event types, in groups that each have a CRF. Types of different groups may share a span.
            `tlnn.group_types` derives them from training rows.
        type_sets: for a model of several corpora, each one's types by its name. Each set is scored on its own data.
        roles: each type's argument roles. Without any, the model finds triggers alone.
        factored_from: a group with this many types or more gets a `FactoredCRF`; None for no group.
        unit: the tokenizer's. With "word", sentences end as in English. Formats 1 and 2 lack it, and cut at `。`.
        vocab_size, sememe_vocab_size, word_vocab_size, vector_vocab_size, feature_vocab_size: the tokenizer's.
        unit_size: of a character's vector (a word's, in English).
        sense_size: of a sense's vector: its sememes' vectors, plus its word's own if training saw that word.
        vector_size: of ready-made sense vectors, which stay frozen and are projected to `sense_size`.
        backbone_size: what a pretrained encoder's vectors are projected to; 0 leaves them as they are.
        shortcut: whether the units' vectors also reach the tags past the lattice, which a backbone learns faster by.
        hidden_size: of each direction.
        use_lattice: if not, the model is a plain BiLSTM.
        gate_sharpness: competing senses and words are weighted by `exp(gate_sharpness * gate)`. The paper has 1.
        feature_encoder: what turns a unit's `feature_ids` into one more vector: an "embedding" of a bigram or word, a
            "cnn" or "lstm" over its characters, or a pretrained "backbone" over its pieces.
        dropout: on the vectors of units and senses, and on the output.
        unit_dropout, match_dropout, word_dropout: how often training hides a unit with its senses, a lexicon word
            in the lattice, or a word's own vector, as if they were unknown.
        adversarial_noise: how far training moves each sentence's vectors against the model. It takes a second pass.
        type_prior: how much say a linear model of each sentence's types has in prediction; 0 leaves it out.
        type_prior_size: the rows of its table, to which units and pairs of units are hashed; best a prime.
        sentence_end_ids: the units after which that model begins a new sentence; the tokenizer's.
        split_sentences: whether the pipeline reads each sentence of a text alone.
        check_language: whether the pipeline refuses text in another language than that of the training data.
        min_score, min_argument_score: a trigger, or an argument, with a lower probability is left out.
        argument_loss_weight: the arguments outnumber the triggers, and at 1 they would take over the encoder.
        several_roles: whether one span may fill several roles of one event.
        argument_size: of each direction of the argument tagger.
        argument_reach: how many units from its trigger an argument may lie.
    """

    model_type = "tlnn"
    pipeline_task: ClassVar[str] = "event-detection"
    sub_configs = {"encoder_config": AutoConfig}
    keys_to_ignore_at_inference = ["logits"]  # Trainer's predictions are then the Viterbi tags

    pad_token_id: int | None = 0
    type_groups: list[list[str]] = field(default_factory=list)
    type_sets: dict[str, list[str]] = field(default_factory=dict)
    roles: dict[str, list[str]] = field(default_factory=dict)
    factored_from: int | None = None
    unit: str | None = None
    vocab_size: int = 2
    sememe_vocab_size: int = 2
    word_vocab_size: int = 1
    vector_vocab_size: int = 1
    feature_vocab_size: int = 2
    unit_size: int = 64
    sense_size: int = 64
    vector_size: int = 0
    feature_size: int = 50
    backbone_size: int = 0
    shortcut: bool = False
    hidden_size: int = 80
    use_lattice: bool = True
    gate_sharpness: float = 1.0
    feature_encoder: str | None = None
    encoder_config: dict[str, Any] | PreTrainedConfig | None = None
    dropout: float = 0.3
    unit_dropout: float = 0.2
    match_dropout: float = 0.15
    word_dropout: float = 0.3
    adversarial_noise: float = 0.0
    type_prior: float = 0.0
    type_prior_size: int = 65_521
    sentence_end_ids: list[int] = field(default_factory=list)
    split_sentences: bool = False
    check_language: bool = True
    min_score: float = 0.0
    min_argument_score: float = 0.4
    argument_loss_weight: float = 0.25
    several_roles: bool = True
    argument_size: int = 64
    argument_reach: int = 128
    initializer_range: float = 0.3

    def __post_init__(self, **kwargs: Any) -> None:
        if self.feature_encoder not in FEATURE_ENCODERS:
            raise ValueError(f"feature_encoder is {self.feature_encoder!r}; use one of {FEATURE_ENCODERS}")
        if not 0 < self.gate_sharpness <= 30:
            raise ValueError(f"gate_sharpness is {self.gate_sharpness}; use a number above 0 and up to 30")
        if self.type_prior < 0:
            raise ValueError(f"type_prior is {self.type_prior}; use 0 or more")
        if min(self.hidden_size, self.unit_size, self.sense_size) < 1:
            raise ValueError("hidden_size, unit_size and sense_size must be at least 1")
        if isinstance(self.encoder_config, dict):
            self.encoder_config = AutoConfig.for_model(**self.encoder_config)
        self.type_groups = self.type_groups or [[UNTYPED]]
        if unknown := sorted(self.roles.keys() - set(self.type_names)):
            raise ValueError(f"roles names the type {unknown[0]!r}, which is in none of the type_groups")
        self.id2label = dict(enumerate(name for group in self.type_groups for name in tag_names(group)))
        self.label2id = {name: index for index, name in reversed(self.id2label.items())}
        super().__post_init__(**kwargs)

    @property
    def type_names(self) -> list[str]:
        """In the order of their ids."""
        return [name for group in self.type_groups for name in group]

    @property
    def role_names(self) -> list[str]:
        """In the order of their ids."""
        return sorted({role for own in self.roles.values() for role in own})

    @property
    def has_backbone(self) -> bool:
        """Whether a pretrained encoder adds to the units' vectors."""
        return self.feature_encoder == "backbone"

    def card_text(self) -> CardText:
        return card_text(self)

    @classmethod
    def for_tokenizer(cls, tokenizer: Any, type_groups: list[list[str]] | None = None, **options: Any) -> "TLNNConfig":
        """A config whose tables fit `tokenizer`. `options` set the other fields."""
        sizes = {name: len(tokens) for name, tokens in tokenizer.vocabularies.items()}
        units = tokenizer.vocabularies["units"]
        marks = END_MARKS if tokenizer.unit == "word" else END_MARKS.replace(".", "")
        encoders = {"bigram": "embedding", "segment": "embedding", "characters": "cnn", "pieces": "backbone"}
        derived = {
            "unit": tokenizer.unit,
            "vocab_size": len(tokenizer),
            "sememe_vocab_size": sizes["sememes"],
            "word_vocab_size": sizes["words"],
            "vector_vocab_size": sizes["vectors"],
            "feature_vocab_size": sizes["features"],
            "sentence_end_ids": [units[mark] for mark in marks if mark in units],
            "use_lattice": tokenizer.lexicon is not None,
            "feature_encoder": encoders.get(tokenizer.feature),
        }
        return cls(type_groups=type_groups or [], **(derived | options))
