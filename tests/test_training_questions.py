from transformers import Trainer, TrainingArguments

from datasets_scripts.cloze import ClozeSettings, generate_questions
from datasets_scripts.mcnc import chains_of
from graphbert import DataCollatorForNextEvent, TrainingQuestions
from tests import tiny

CHAINS = tiny.chain_dataset(tiny.script_chains(24))
QUESTIONS = tiny.question_dataset(generate_questions(CHAINS, ClozeSettings()))


def test_each_epoch_has_new_distractors_for_the_same_answers():
    processor = tiny.graphbert()[1]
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
    training = TrainingQuestions(tiny.graphbert()[1], questions, chains_of(questions))
    first = list(training)[: len(rows)]
    training.set_epoch(1)
    assert list(training)[: len(rows)] == first


def test_without_fresh_questions_nothing_changes():
    training = TrainingQuestions(tiny.graphbert()[1], QUESTIONS, CHAINS, fresh=False)
    first = list(training)
    training.set_epoch(1)
    assert list(training) == first and len(first) == 24


def test_trainer_moves_the_epoch_on(tmp_path):
    model, processor = tiny.graphbert()
    training = TrainingQuestions(processor, chains=CHAINS)
    args = TrainingArguments(tmp_path, num_train_epochs=3, per_device_train_batch_size=10, use_cpu=True)
    Trainer(model, args, DataCollatorForNextEvent(processor), training, callbacks=[training]).train()
    assert training.epoch == 2
