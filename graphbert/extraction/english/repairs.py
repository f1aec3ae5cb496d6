"""Mistakes that parsers make again and again, and that can be seen from the parse itself."""

from ..learned import is_a, look_up
from ..parse import Parse


def repair(parse: Parse) -> None:
    _mend_conjoined_subjects(parse)
    _mend_conjoined_verbs(parse)
    for token, relation in enumerate(parse.relations):  # "the suspect" is no adjective
        is_head = relation in ("nsubj", "nsubjpass", "obj", "pobj") and parse.pos[token] == "ADJ"
        if is_head and parse.child(token, "det") is not None and is_a("en-person", parse.word(token)):
            parse.pos[token], parse.tags[token] = "NOUN", "NN"


def _mend_conjoined_subjects(parse: Parse) -> None:
    """In "halted production and its chief resigned", parsers often take the chief for something halted."""
    for verb, relation in enumerate(parse.relations):
        head = parse.heads[verb]
        first = min([verb, *parse.dependents(verb, "aux", "auxpass")])
        if relation not in ("conj", "dep", "ccomp", "advcl") or parse.tags[first] not in ("VBD", "VBZ") or head > verb:
            continue
        if parse.child(verb, "nsubj", "nsubjpass", "mark", "cc") is not None:
            continue
        conjunction = next((token for token in range(verb - 1, head, -1) if parse.word(token) == "and"), verb)
        between = range(conjunction + 1, first)
        nouns = [token for token in between if parse.relations[token] == "conj" and parse.heads[token] < conjunction]
        if len(nouns) != 1 or any(parse.pos[token] == "VERB" for token in between):
            continue
        if parse.pos[nouns[0]] in ("NOUN", "PROPN", "NUM") and verb not in parse.subtree(nouns[0]) + parse.subtree(
            conjunction
        ):
            parse.attach(nouns[0], verb, "nsubj" if parse.child(verb, "auxpass") is None else "nsubjpass")
            parse.attach(conjunction, verb, "cc")


def _mend_conjoined_verbs(parse: Parse) -> None:
    """What "or" joins straight to a verb is a verb, though a tagger sees an adjective in "cook or clean"."""
    for token, relation in enumerate(parse.relations):
        head = parse.heads[token]
        if (
            relation == "conj"
            and head == token - 2
            and parse.tags[head] == "VB"
            and parse.pos[token] in ("ADJ", "NOUN")
        ) and look_up("en-verb", parse.word(token)) is not None:
            parse.pos[token], parse.tags[token], parse.lemmas[token] = "VERB", "VB", parse.word(token)
