"""Pipelines. Importing one registers its task with `transformers.pipeline`."""
