"""Train event vectors with the stock Trainer, then compare events and grow a schema.

python examples/train_event_tensor.py CHAINS OUTPUT_DIR [--vectors FILE]
"""

import argparse

from transformers import Trainer, TrainingArguments, pipeline, set_seed

import graphbert
from graphbert.models.event_tensor import IndexedChains, MeanEncoder, load_word_vectors, vectors_from_encoder

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("chains", help="chains, or a file of subject|predicate|object lines")
parser.add_argument("output_dir")
parser.add_argument("--vectors", help="a GloVe or word2vec text file, or a spaCy model (default: from an encoder)")
parser.add_argument("--seed-event", default="police|catch|robber")
args = parser.parse_args()
set_seed(0)

chains = graphbert.load(args.chains, "chains", split="train")
words = IndexedChains(chains).words()
if args.vectors:
    vectors = load_word_vectors(args.vectors, words)
else:
    vectors = vectors_from_encoder(MeanEncoder("sentence-transformers/all-mpnet-base-v2"), words)
vectors = vectors.refined(size=256)
processor = graphbert.EventTensorProcessor.from_word_vectors(vectors)

trainer = Trainer(
    graphbert.EventTensorForPreTraining.from_word_vectors(vectors),
    TrainingArguments(
        args.output_dir, learning_rate=2e-4, per_device_train_batch_size=96, num_train_epochs=1, save_strategy="no"
    ),
    data_collator=graphbert.DataCollatorForEventTensor(),
    train_dataset=graphbert.EventTensorDataset(chains, processor),
    processing_class=processor,
)
trainer.train()
trainer.save_model()

if trainer.is_world_process_zero():
    pipe = pipeline("event-embedding", model=args.output_dir)
    events = ["police catch robber", "authorities apprehend suspect", "police catch disease"]
    first, *others = pipe.embed(events)
    for event, vector in zip(events[1:], others, strict=True):
        print(f"{events[0]} ~ {event}: {first @ vector:.2f}")
    print(graphbert.grow_schema(graphbert.EventSearch(pipe, chains), args.seed_event))
