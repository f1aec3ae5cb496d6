"""Proposing which predicates of a corpus mean the same."""

from .grouping import propose_synonyms

__all__ = ["propose_synonyms"]
