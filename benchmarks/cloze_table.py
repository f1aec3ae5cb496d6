"""Every next-event model on the same roc-mcnc questions, what the graph adds, and SGNN's ablations.

GRAPHBERT_DATA=... python benchmarks/cloze_table.py [--jobs N]
"""

from cloze_runs import RUNS, parse_options, results, with_interval

options = parse_options(__doc__)
scores = results(list(RUNS), options.jobs, options.backbone)
PARTS = ("validation", "cuts")

print("| Run | Validation | Every cut |\n|---|---|---|")
for name, result in scores.items():
    print(f"| {name} | {' | '.join(with_interval(result[part]) for part in PARTS)} |")

print("\n| Paired difference | Validation | Every cut |\n|---|---|---|")
for first, second in [
    ("graphbert", "lambda-0"),
    ("graphbert", "shared"),
    ("short-graphbert", "short-lambda-0"),
    ("short-graphbert", "short-backbone"),
    ("short-shared", "short-backbone"),
    ("short-retrieval", "short-backbone"),
]:
    differences = (with_interval(scores[first][part] - scores[second][part]) for part in PARTS)
    print(f"| {first} - {second} | {' | '.join(differences)} |")
