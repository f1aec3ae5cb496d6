"""Fine-tune GraphBERT with LoRA in a plain accelerate loop. It needs the `lora` extra.

accelerate launch examples/accelerate_loop.py CHAINS VALIDATION_QUESTIONS OUTPUT_DIR [BACKBONE]
"""

import sys

import torch
from accelerate import Accelerator
from peft import get_peft_model
from torch.utils.data import DataLoader
from transformers import set_seed

import graphbert

EPOCHS = 2

chains_file, validation_file, output_dir, *rest = sys.argv[1:]
backbone = rest[0] if rest else "sentence-transformers/all-MiniLM-L6-v2"
accelerator = Accelerator()
set_seed(0)

chains = graphbert.load(chains_file, "chains")
base = graphbert.GraphBertForMultipleChoice.from_backbone(backbone)
processor = graphbert.GraphBertProcessor.from_backbone(backbone, base.config, graphbert.EventGraph.from_chains(chains))
questions = graphbert.TrainingQuestions(processor, chains=chains)
collate = graphbert.DataCollatorForNextEvent(processor)
model = get_peft_model(base, graphbert.lora_config(base, r=16))

model, optimizer, training, validation = accelerator.prepare(
    model,
    torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], lr=5e-4),
    DataLoader(questions, batch_size=32, shuffle=True, collate_fn=collate),
    DataLoader(graphbert.load(validation_file, "questions"), batch_size=32, collate_fn=collate),
)
for epoch in range(EPOCHS):
    questions.set_epoch(epoch)  # new cuts and distractors
    model.train()
    for batch in training:
        accelerator.backward(model(**batch).loss)
        optimizer.step()
        optimizer.zero_grad()

    model.eval()
    scored = []
    for batch in validation:
        with torch.no_grad():
            rows = zip(model(**batch).logits.tolist(), batch["labels"].tolist(), strict=True)
        scored += accelerator.gather_for_metrics(list(rows), use_gather_object=True)  # each question once
    scores, labels = zip(*scored, strict=True)
    accelerator.print(f"Epoch {epoch + 1}:", graphbert.ClozeMetric().compute(predictions=scores, references=labels))

if accelerator.is_main_process:
    accelerator.unwrap_model(model, keep_fp32_wrapper=False).merge_and_unload().save_pretrained(output_dir)
    processor.save_pretrained(output_dir)
