"""Events that are written as nouns, and the verbs that only introduce them."""

from ..clause import IMPLIED, Clause
from ..learned import is_a, log_odds, look_up
from ..parse import Parse
from ..words import word_set
from .dependents import is_time, read_dependents

# Verbs that say of their subject no more than that it happens, and of their object that it is done.
_HAPPENS = {"occur", "happen", "break out", "ensue"}
_DOES = {"carry out", "conduct", "perform", "commit", "stage", "place", "undertake"}
_CAUSES = word_set("cause lead result trigger spark")
# The log-odds that a noun needs. After "because of" or "occurred" it is nearly sure to be an event.
_THRESHOLD, _THRESHOLD_AFTER_CUE = -1.0, -3.5
_CUES = word_set("because due owing after following during amid lead result cause trigger spark occur happen")


def is_candidate(parse: Parse, token: int) -> bool:
    """Whether it is a noun that heads its phrase: "evacuation plan" tells of no evacuation."""
    return parse.pos[token] == "NOUN" and parse.relations[token] not in ("compound", "amod", "nmod", "npadvmod")


def noun_features(parse: Parse, noun: int) -> list[str]:
    lemma, relation, head = parse.lemmas[noun], parse.relations[noun], parse.heads[noun]
    above = f"{relation} {parse.lemmas[head]}"
    features = ["", f"noun {lemma}", f"ending {lemma[-3:]}", f"tag {parse.tags[noun]}", f"as {relation}", above]
    features += [f"{lemma} {above}", f"{parse.word(noun - 1)} {lemma}", f"{lemma} {parse.tags[noun]}"]
    if relation == "pobj":
        features.append(f"{parse.lemmas[parse.heads[head]]} {above}")
    for child in parse.children[noun]:
        kind = parse.relations[child]
        features.append(f"has {kind} {parse.lemmas[child] if kind in ('prep', 'det') else parse.entities[child]}")
    return features


def is_event_noun(parse: Parse, token: int) -> bool:
    lemma, head = parse.lemmas[token], parse.heads[token]
    if not is_candidate(parse, token) or is_a("en-person", lemma):
        return False
    if parse.relations[token] == "obj" and parse.lemmas[head] in ("take", "do", "catch"):
        return False  # "took a test" is one event, as is "caught fire"
    cues = {parse.lemmas[head], parse.lemmas[head - 1] if parse.relations[token] == "pobj" else ""}
    is_cued = cues & _CUES and not (is_a("en-organization", lemma) or is_a("en-place", lemma) or is_time(parse, token))
    return log_odds("en-noun", noun_features(parse, token)) > (_THRESHOLD_AFTER_CUE if is_cued else _THRESHOLD)


def noun_clause(parse: Parse, noun: int) -> Clause:
    """ "Acme's recall of its cars", "a gas leak"."""
    clause = Clause(noun, parse.lemmas[noun], parse.starts[noun], parse.ends[noun], is_noun=True)
    read_dependents(parse, clause)
    phrases = dict(clause.obliques)
    clause.obliques = [oblique for oblique in clause.obliques if oblique[0] not in ("of", "by")]
    clause.subjects, clause.objects = phrases.get("by", clause.topics), phrases.get("of", clause.objects)
    for child in reversed(parse.dependents(noun, "poss", "compound")):
        lemma = parse.lemmas[child]
        acts = parse.relations[child] == "poss" or is_a("en-person", lemma) or is_a("en-organization", lemma)
        # "his arrest" is done to him.
        undergoes = not clause.objects and (look_up("en-passive", clause.predicate) or 0) > 0.9
        if is_time(parse, child):
            clause.times.append(range(parse.phrase(child).start, child + 1))
        elif parse.entities[child] in ("GPE", "LOC", "FAC") and parse.relations[child] == "compound":
            clause.obliques.append(("in", [child]))
        elif acts and not clause.subjects and not (undergoes and parse.relations[child] == "poss"):
            clause.subjects = [child]
        elif (child == noun - 1 and parse.pos[child] == "NOUN") or parse.relations[child] == "poss":
            clause.objects = clause.objects or [child]
    return clause


def fold_light_verbs(parse: Parse, found: dict[int, Clause]) -> None:
    """ "An explosion occurred" is one event, and "The storm caused a flood" is two."""

    def events(tokens: list[int]) -> list[Clause]:
        nouns = [found[token] for token in tokens if token in found and found[token].is_noun]
        return nouns if len(nouns) == len(tokens) else []

    for verb in found.values():
        if verb.is_noun:
            continue
        objects = list(map(parse.word, verb.objects))
        carried, obliques = [], verb.obliques
        if verb.predicate in _HAPPENS or (verb.predicate, objects) == ("take", ["place"]):
            carried = events(verb.subjects)
        elif verb.predicate == "be" and parse.child(verb.token, "expl") is not None:
            carried = events(verb.objects or verb.subjects)
        elif verb.predicate in _DOES:
            for noun in (carried := events(verb.objects)):
                noun.subjects = noun.subjects or (verb.subjects if verb.subjects != [IMPLIED] else [])
        elif verb.predicate in _CAUSES and events(verb.subjects) and verb.modality is None:
            effects = verb.objects or next((nouns for name, nouns in obliques if name in ("to", "in")), [])
            obliques = [oblique for oblique in obliques if oblique[1] is not effects]
            carried = [] if verb.passive and verb.negated else events(effects)
        for noun in carried:
            verb.carry(noun, obliques)
            if verb.predicate not in _CAUSES and parse.relations[verb.token] not in ("relcl", "acl"):
                noun.negated, noun.modality = noun.negated or verb.negated, verb.modality or noun.modality
