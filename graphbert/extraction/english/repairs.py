"""Mistakes that parsers make again and again, and that can be seen from the parse itself."""

from ..fragments import base_form
from ..learned import is_a, look_up
from ..parse import Parse


def repair(parse: Parse) -> None:
    _mend_verbless(parse)
    _mend_conjoined_subjects(parse)
    _mend_conjoined_verbs(parse)
    _mend_conjoined_orders(parse)
    _mend_conjoined_pasts(parse)
    for token, relation in enumerate(parse.relations):  # "the suspect" is no adjective
        is_head = relation in ("nsubj", "nsubjpass", "obj", "pobj") and parse.pos[token] == "ADJ"
        if is_head and parse.child(token, "det") is not None and is_a("en-person", parse.word(token)):
            parse.pos[token], parse.tags[token] = "NOUN", "NN"


def _mend_verbless(parse: Parse) -> None:
    """With its article and full stop, "The van swerved." is a sentence, and not a van that was swerved."""
    for noun, relation in enumerate(parse.relations):
        verb = parse.child(noun, "acl") if relation == "root" and parse.pos[noun] == "NOUN" else None
        if verb is None or parse.tags[verb] != "VBN" or parse.child(verb, "agent") is not None:
            continue
        if parse.child(noun, "det") is not None and parse.words[parse.sentence_tokens(noun)[-1]] == ".":
            parse.tags[verb] = "VBD"
            parse.attach(verb, verb, "root")
            parse.attach(noun, verb, "nsubj")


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


def _mend_conjoined_orders(parse: Parse) -> None:
    """In "add onions and fry until golden", frying is not something to add."""
    for token, relation in enumerate(parse.relations):
        noun = parse.heads[token]
        verb = parse.heads[noun]
        if (
            relation != "conj"
            or parse.tags[token] != "NN"
            or parse.tags[verb] != "VB"
            or parse.word(token - 1) != "and"
        ):
            continue
        is_followed = parse.word(token + 1) in ("until", "for", "with", "in", "on", "well", "gently")
        if is_followed and parse.child(verb, "nsubj") is None and (look_up("en-verb", parse.word(token)) or -1) > 0:
            parse.pos[token], parse.tags[token] = "VERB", "VB"
            parse.attach(token, verb, "conj")


def _mend_conjoined_pasts(parse: Parse) -> None:
    """In "felled trees and blocked roads", the roads are blocked and not felled."""
    for token, relation in enumerate(parse.relations):
        noun = parse.heads[token]
        if relation != "amod" or parse.word(token - 1) != "and" or not parse.word(token).endswith("ed"):
            continue
        first = parse.heads[noun]
        verb = parse.heads[first] - (parse.relations[first] == "pobj")  # "tore off tiles"
        is_second_object = parse.relations[noun] == "conj" and parse.relations[first] in ("obj", "pobj")
        base = None if parse.word(token) in ("used", "dried", "canned", "related") else base_form(parse.word(token))
        if is_second_object and base and parse.tags[verb] == "VBD" and noun in parse.subtree(verb):
            parse.pos[token], parse.tags[token], parse.lemmas[token] = "VERB", "VBD", base
            parse.attach(token, verb, "conj")
            parse.attach(noun, token, "obj")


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
