"""Train SGNN on event chains with the stock Trainer.

python examples/train_sgnn.py CHAINS VALIDATION_QUESTIONS OUTPUT_DIR
"""

import sys

import torch
from transformers import Trainer, TrainingArguments, pipeline, set_seed

import graphbert
from graphbert.models.sgnn.initial_vectors import embedding_table, skip_gram
from graphbert.models.sgnn.processing_sgnn import slot_tokens

chains_file, validation_file, output_dir = sys.argv[1:]
set_seed(0)

chains = graphbert.load(chains_file, "chains")
validation = graphbert.load(validation_file, "questions")

# Each chain is a sentence of its events' slots, from which skip-gram learns the vectors to start with.
sentences = [[token for slots in slot_tokens(chain["events"]) for token in slots if token] for chain in chains]
vocabulary = sorted({token for sentence in sentences for token in sentence})
processor = graphbert.SGNNProcessor(vocabulary, graphbert.EventGraph.from_chains(chains))
model = graphbert.SGNNForMultipleChoice(graphbert.SGNNConfig(vocab_size=processor.vocab_size))
size = model.config.embedding_size
table = embedding_table(vocabulary, skip_gram(sentences, size, seed=0), size)
model.get_input_embeddings().load_state_dict({"weight": torch.from_numpy(table)})
questions = graphbert.TrainingQuestions(processor, chains=chains)

trainer = Trainer(
    model,
    TrainingArguments(output_dir, learning_rate=2e-3, per_device_train_batch_size=256, remove_unused_columns=False),
    data_collator=graphbert.DataCollatorForNextEvent(processor),
    processing_class=processor,
    train_dataset=questions,
    callbacks=[questions],  # new cuts and distractors each epoch
    compute_metrics=graphbert.compute_cloze_metrics,
)
trainer.train()
trainer.save_model()
metrics = trainer.evaluate(validation)

if trainer.is_world_process_zero():
    print(metrics)
    rank = pipeline("next-event", model=output_dir)
    steps = ["enter cafe", "order soup", "eat soup", "board train"]
    events = [{"subject": "X", "predicate": verb, "object": noun} for verb, noun in map(str.split, steps)]
    print(rank({"context": events[:2], "candidates": events[2:]}))
