import pytest
from transformers import Trainer, TrainingArguments

from datasets_scripts.cloze import ClozeSettings, generate_questions
from datasets_scripts.events import event_text
from datasets_scripts.mcnc import chains_of
from graphbert import DataCollatorForNextEvent, HardNegatives, TrainingQuestions
from tests import tiny

CHAINS = tiny.chain_dataset(tiny.script_chains(24))
QUESTIONS = tiny.question_dataset(generate_questions(CHAINS, ClozeSettings()))


def test_each_epoch_has_new_distractors_for_the_same_answers():
    processor = tiny.graphbert(encoding="separate")[1]
    training = TrainingQuestions(processor, QUESTIONS, CHAINS)
    first = [training[index] for index in range(len(training))]
    given = processor.encode_questions(QUESTIONS.to_list())
    assert len(first) == 24 + sum(len(events) - 1 for events in CHAINS["events"]) and [
        q.candidates for q in first[:24]
    ] == [q.candidates for q in given]

    training.set_epoch(1)
    second = [training[index] for index in range(len(training))]
    assert [(q.context, q.candidates[q.label]) for q in second[:24]] == [
        (q.context, q.candidates[q.label]) for q in given
    ]
    assert [q.candidates for q in second[:24]] != [q.candidates for q in given]
    assert [q.candidates for q in second[24:]] != [q.candidates for q in first[24:]]
    training.set_epoch(0)
    assert [training[index] for index in range(len(training))] == first


def test_distractors_written_for_their_question_are_kept():
    rows = [{"context": ["rest"], "candidates": [step, f"not {step}"], "label": 0} for step in tiny.WORDS]
    questions = tiny.question_dataset(rows)
    training = TrainingQuestions(tiny.graphbert(encoding="separate")[1], questions, chains_of(questions))
    first = list(training)[: len(rows)]
    training.set_epoch(1)
    assert list(training)[: len(rows)] == first


def test_without_fresh_questions_nothing_changes():
    training = TrainingQuestions(tiny.graphbert(encoding="separate")[1], QUESTIONS, CHAINS, fresh=False)
    first = list(training)
    training.set_epoch(1)
    assert list(training) == first and len(first) == 24


def test_trainer_moves_the_epoch_on(tmp_path):
    model, processor = tiny.graphbert()
    training = TrainingQuestions(processor, chains=CHAINS)
    args = TrainingArguments(tmp_path, num_train_epochs=3, per_device_train_batch_size=10, use_cpu=True)
    Trainer(model, args, DataCollatorForNextEvent(processor), training, callbacks=[training]).train()
    assert training.epoch == 2
    args.dataloader_num_workers, args.dataloader_persistent_workers = 1, True
    with pytest.raises(ValueError, match="first epoch's questions"):
        Trainer(model, args, DataCollatorForNextEvent(processor), training, callbacks=[training]).train()


def test_by_batch_a_chains_questions_stay_side_by_side_and_borrow_other_chains_answers():
    processor = tiny.graphbert(encoding="separate")[1]
    processor.encode_events = lambda events: [event["predicate"] for event in events]
    rows = [{"id": str(n), "events": [tiny.event(f"{n}.{step}") for step in range(5)]} for n in range(96)]
    training = TrainingQuestions(processor, chains=tiny.chain_dataset(rows), batch_size=256)
    orders = []
    for epoch in range(2):
        training.set_epoch(epoch)
        questions = list(training)
        answers = [question.candidates[question.label] for question in questions]
        assert sorted(answers) == sorted(f"{n}.{step}" for n in range(96) for step in range(1, 5))
        for index, question in enumerate(questions):
            own = [event for event in question.candidates if event.startswith(f"{question.chain_id}.")]
            assert own == [answers[index]] and question.chain_id == questions[index // 4 * 4].chain_id
            assert set(question.candidates) <= set(answers[index // 128 * 128 :][:128])
        orders.append(answers)
    assert orders[0] != orders[1]


def test_by_batch_a_single_chain_lends_itself_distractors():
    training = TrainingQuestions(
        tiny.graphbert(encoding="separate")[1], chains=CHAINS.select([1]), settings=ClozeSettings(2), batch_size=8
    )
    assert training[0].candidates[0] != training[0].candidates[1]


def test_a_small_batch_still_mixes_long_chains():
    rows = [{"id": str(n), "events": [tiny.event(f"{n}.{step}") for step in range(33)]} for n in range(20)]
    training = TrainingQuestions(tiny.graphbert(encoding="separate")[1], chains=tiny.chain_dataset(rows), batch_size=16)
    assert len({training[index].chain_id for index in range(16)}) >= 8


def in_words(chains, **options):
    """GraphBERT's training questions, with each event as its text."""
    processor = tiny.graphbert()[1]
    processor.encode_events = lambda events: list(map(event_text, events))
    return list(TrainingQuestions(processor, chains=tiny.chain_dataset(chains), **options))


def test_graphbert_gets_every_kind_of_hard_negative_by_default_and_knows_the_unrelated_ones():
    chains = [{"id": str(n), "events": [tiny.event(f"{n}.{step} it") for step in range(12)]} for n in range(60)]
    kinds = set()
    for question in in_words(chains, batch_size=256):
        own = [event_text(event) for event in chains[question.chain_id]["events"]]
        answer, start = question.candidates[question.label], own.index(question.context[0])
        assert [*question.context, answer] == own[start : own.index(answer) + 1] and len(question.context) <= 8
        known = dict.fromkeys(own[:start], "earlier") | dict.fromkeys(own[own.index(answer) :], "later")
        known |= dict.fromkeys(question.context, "repeat") | {answer: "answer"}
        known |= {answer.replace("X", "X not"): "negated", " ".join(answer.split()[::-1]): "swapped"}
        assert list(question.unrelated) == [candidate not in known for candidate in question.candidates]
        assert sum(question.unrelated) == 4
        kinds |= {known.get(candidate) for candidate in question.candidates}
    assert kinds == {None, "answer", "earlier", "later", "repeat", "negated", "swapped"}
    never = HardNegatives(0, 0, 0, 0, 0, 0)
    short = [chain | {"events": chain["events"][:5]} for chain in chains]
    assert {len(question.candidates) for question in in_words(short, hard_negatives=never)} == {5}


def test_sentences_and_events_keep_to_their_own_batches():
    chains = [{"id": f"e{n}", "events": [tiny.event(f"{n}.{step}") for step in range(5)]} for n in range(16)]
    chains += [{"id": f"s{n}", "events": [f"Step {n}.{step}." for step in range(5)]} for n in range(16)]
    questions = in_words(chains, batch_size=32)
    assert [len({q.context[0][0] for q in questions[start : start + 32]}) for start in range(0, 128, 32)] == [1] * 4


def test_events_that_may_not_have_happened_are_left_out_unless_asked():
    chains = [chain | {"events": [*chain["events"], tiny.event("win", modality="intended")]} for chain in CHAINS]
    for modal in (False, True):
        questions = in_words(chains, settings=ClozeSettings(cut="all", modal=modal))
        assert any("X win" in question.candidates for question in questions) == modal
