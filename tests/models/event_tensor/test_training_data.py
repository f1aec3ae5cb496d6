import pytest

from graphbert import DataError, EventTensorDataset
from tests.tiny import event
from tests.tiny_tensors import tensor_model

PROCESSOR = tensor_model()[1]


def targets(chain, documents=None):
    [example] = EventTensorDataset([{"id": "story", "events": chain}], PROCESSOR, "words", documents)
    return [PROCESSOR.tokenizer.convert_ids_to_tokens(row[row > 0].tolist()) for row in example["word_ids"]]


def test_words_come_from_the_text_then_the_document_then_the_neighbours():
    chain = [
        event("eat soup", text="She did not eat soup on the train."),
        event("pay bill"),
        event("rest", document="b"),
    ]
    documents = {"story": "They pay the doctor.", "b": "A city."}
    assert targets(chain, documents) == [["train"], ["doctor"], ["city"]]
    assert targets(chain) == [["train"], ["eat", "soup", "rest"], ["eat", "soup", "pay", "bill"]]


def test_a_plain_string_predicts_its_neighbours():
    assert targets(["X eat soup", "X pay bill"]) == [["pay", "bill"], ["eat", "soup"]]


@pytest.mark.parametrize(("length", "runs"), [(2, [2]), (8, [8]), (9, [4, 5]), (17, [5, 6, 6])])
def test_a_long_chain_loses_no_event(length, runs):
    dataset = EventTensorDataset([{"events": [event("rest")] * length}], PROCESSOR)
    assert [len(example["input_ids"]) for example in dataset] == runs


@pytest.mark.filterwarnings("ignore:no vector")
def test_events_left_out_are_counted(caplog):
    chains = [{"events": [event("rest"), event("had soup"), event("recover")]}, {"events": [event("rest")]}]
    [example] = EventTensorDataset(chains, PROCESSOR, drop_light_verbs=True)
    assert len(example["input_ids"]) == 2 and "Left out 2 events" in caplog.text
    with pytest.raises(DataError, match="nothing to learn from"):
        EventTensorDataset(chains[1:], PROCESSOR)
