"""Train SGNN and the PMI baseline on event chains, and compare them on the same questions.

python examples/train_sgnn.py CHAINS VALIDATION_QUESTIONS OUTPUT_DIR
"""

import sys

import graphbert

chains_file, validation, output_dir = sys.argv[1:]
chains = graphbert.load(chains_file, "chains", split="train")  # a Dataset, to filter or map as you like

graphbert.train("sgnn", train=chains, validation=validation, output_dir=output_dir)
graphbert.train("pmi", train=chains, output_dir=f"{output_dir}-pmi")

difference = graphbert.compare_models(output_dir, f"{output_dir}-pmi", validation)["difference"]
print(
    "SGNN's accuracy less PMI's:", difference["accuracy"], "with the 95% interval", difference["intervals"]["accuracy"]
)
