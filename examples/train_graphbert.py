"""Fine-tune GraphBERT on event chains with the stock Trainer.

python examples/train_graphbert.py CHAINS VALIDATION_QUESTIONS OUTPUT_DIR [BACKBONE]
"""

import sys

from transformers import Trainer, TrainingArguments, pipeline

import graphbert

chains_file, validation_file, output_dir, *rest = sys.argv[1:]
backbone = rest[0] if rest else "sentence-transformers/all-MiniLM-L6-v2"

chains = graphbert.load(chains_file, "chains")
validation = graphbert.load(validation_file, "questions")

model = graphbert.GraphBertForMultipleChoice.from_backbone(backbone, encoding="separate", dropout=0.0)
processor = graphbert.GraphBertProcessor.from_backbone(backbone, model.config, graphbert.EventGraph.from_chains(chains))
questions = graphbert.TrainingQuestions(processor, chains=chains, batch_size=256)

trainer = Trainer(
    model,
    TrainingArguments(
        output_dir,
        learning_rate=3e-4,
        warmup_steps=0.05,
        per_device_train_batch_size=256,
        train_sampling_strategy="sequential",  # the questions come shuffled, with each chain's side by side
        remove_unused_columns=False,
    ),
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
    print(rank({"context": ["X enter cafe", "X order soup"], "candidates": ["X eat soup", "X board train"]}))
