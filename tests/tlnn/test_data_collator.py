from tlnn import DataCollatorForTLNN, TLNNConfig, TLNNTokenizer, group_types
from tlnn.data_collator import split_long_rows, vary_endings


def row(text, *triggers):
    return {"text": text, "events": [{"start": start, "end": end, "type": kind} for start, end, kind in triggers]}


def test_only_types_that_meet_are_parted():
    assert group_types([row("甲乙丙", (0, 1, "a"), (1, 2, "b"), (2, 3, "c"))]) == [["a", "b", "c"]]
    assert group_types([row("甲乙丙", (0, 2, "a"), (1, 2, "b"), (2, 3, "c"))]) == [["a", "c"], ["b"]]


def test_inexpressible_triggers_are_listed_and_not_learned_as_o():
    lost = [(11, 15, "End"), (16, 19, "End"), (24, 29, "Unknown")]
    example = row("He stepped down quickly today .", (3, 15, "End"), *lost)
    tokenizer = TLNNTokenizer.from_texts([example["text"]])
    collator = DataCollatorForTLNN(tokenizer, TLNNConfig.for_tokenizer(tokenizer, [["End"]]))
    assert collator.inexpressible(example) == lost
    names = [collator.config.id2label.get(tag) for tag in collator([example])["labels"][0].tolist()]
    assert names == ["O", "B-End", "E-End", None, None, "O"]


def test_long_rows_are_cut_at_sentence_ends_and_never_in_a_trigger():
    text = "工厂起火。" + "城" * 7 + "起火" + "里" * 9
    pieces = list(split_long_rows([row(text, (2, 4, "a"), (12, 14, "a"))], 8, "character"))
    assert pieces == [row("工厂起火。", (2, 4, "a")), row("城" * 7 + "起火", (7, 9, "a")), row("里" * 8), row("里")]


def test_every_other_row_loses_its_full_stop_unless_a_trigger_holds_it():
    rows = [row("起火。"), row("起火。", (0, 2, "a")), row("Out!"), row("Out! ", (0, 4, "a"))]
    assert [varied["text"] for varied in vary_endings(rows)] == ["起火。", "起火", "Out!", "Out!"]
