"""A small model-written sample for the demo and the tutorials. It shows the workflow and measures nothing."""

from pathlib import Path

STORIES = Path(__file__).with_name("stories.jsonl")
CHAINS = Path(__file__).with_name("chains.jsonl")
