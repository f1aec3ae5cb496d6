"""Train a trigger detector with the stock Trainer.

python examples/train_tlnn.py TRAIN VALIDATION OUTPUT_DIR [LEXICON]...
"""

import sys

from transformers import Trainer, TrainingArguments, pipeline

import tlnn
from datasets_scripts import load
from datasets_scripts.hownet import load_lexicon
from tlnn.data_collator import vary_endings

train_data, validation_data, output_dir, *lexicons = sys.argv[1:]
train = load(train_data, "triggers", split="train").to_list()
validation = load(validation_data, "triggers", split="validation").to_list()

tokenizer = tlnn.TLNNTokenizer.from_texts([row["text"] for row in train], load_lexicon(lexicons or ["hownet"]))
config = tlnn.TLNNConfig.for_tokenizer(tokenizer, tlnn.group_types(train), adversarial_noise=1.0)
collator = tlnn.DataCollatorForTLNN(tokenizer, config)

trainer = Trainer(
    tlnn.TLNNForTokenClassification(config),
    TrainingArguments(
        output_dir, learning_rate=5e-3, num_train_epochs=10, per_device_train_batch_size=16, max_grad_norm=5
    ),
    data_collator=collator,
    processing_class=tokenizer,
    train_dataset=[collator.encode(row) for row in vary_endings(train)],
)
trainer.train()
trainer.save_model()

if trainer.is_world_process_zero():
    detect = pipeline("event-detection", model=output_dir)
    scores = tlnn.TriggerMetric().compute(
        predictions=detect(validation), references=[row["events"] for row in validation]
    )
    print("Classification F1:", scores["classification_f1"])
    print(detect("工厂昨夜起火"))
