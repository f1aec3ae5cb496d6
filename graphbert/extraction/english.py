"""English clauses, from spaCy's labels or from Universal Dependencies."""

from .clause import Clause
from .parse import Parse

_NOT_CLAUSES = {"aux", "auxpass", "cop", "amod", "compound", "prep", "case", "mark", "fixed", "advmod", "intj", "nmod"}
_COMPLEMENTS = {"obj", "attr", "acomp"}
_NEGATIONS = {"not", "n't", "n’t", "never", "neither"}
_NEGATIVE_PRONOUNS = {"nobody", "none"}
_RELATIVE_PRONOUNS = {"who", "whom", "that", "which"}
# "failed to pay" says that there was no paying.
_NEGATING_VERBS = {"fail", "refuse", "forget", "decline", "neglect"}
# "could not wait to leave" does not deny the leaving.
_NEGATION_STOPS_AT = {"wait", "help", "hesitate", "mind", "stop", "know", "believe"}
# In "promised her to go" the subject goes; after other verbs the object does.
_SUBJECT_CONTROL = {"promise", "vow", "swear", "spend", "use", "take", "have"}
# Without an agent, "was worried" is a state and not something done to its subject.
_STATES = {"worry", "excite", "scare", "disappoint", "surprise", "thrill", "embarrass", "terrify", "amaze", "shock"}
_STATES |= {"tire", "bore", "please", "relieve", "frustrate", "annoy", "confuse", "exhaust", "devastate", "delight"}
_STATES |= {"frighten", "satisfy", "determine", "interest", "finish", "do", "suppose", "head", "overjoy", "horrify"}
_PREPOSITIONAL_DATIVES = {"to", "for"}


def english_clauses(parse: Parse) -> list[Clause]:
    """Every clause, in the order of its verb."""
    found: dict[int, Clause] = {}
    pos, relations, heads = parse.pos, parse.relations, parse.heads
    copular = {heads[token] for token, relation in enumerate(relations) if relation == "cop"}
    predicates = copular.union(
        token
        for token, kind in enumerate(pos)
        if (kind == "VERB" or kind == "AUX") and relations[token] not in _NOT_CLAUSES
    )
    # Heads before dependents, since a verb without a subject takes one from above.
    pending = [token for token, head in enumerate(heads) if token == head]
    for token in pending:
        if token in predicates:
            found[token] = _clause(parse, token, found)
        pending += parse.children[token]
    clauses = [clause for clause in found.values() if not _is_auxiliary(parse, clause.token)]
    return sorted(clauses, key=lambda clause: clause.start)


def _is_auxiliary(parse: Parse, verb: int) -> bool:
    """Stranded modals, and "going to", "used to" and "have to", only colour another verb."""
    if parse.tags[verb] in ("MD", "TO") or not parse.lemmas[verb][0].isalnum():
        return parse.child(verb, "cop") is None
    if parse.lemmas[verb] != "have" and parse.words[verb].lower() not in ("going", "gon", "used"):
        return False
    following = verb + 1
    return following < len(parse.words) and parse.tags[following] == "TO" and parse.child(verb, "xcomp") is not None


def _clause(parse: Parse, head: int, found: dict[int, Clause]) -> Clause:
    copula = parse.child(head, "cop")
    verb = head if copula is None else copula
    predicate = "be" if parse.lemmas[verb] in ("'s", "’s", "’m", "’re") else parse.lemmas[verb]
    clause = Clause(head, predicate, parse.starts[verb], parse.end(verb))
    agents = _read_dependents(parse, clause)
    if copula is not None:
        # Universal Dependencies hangs "was in Rome" and "was happy" on their last word.
        case = parse.child(head, "case")
        if case is None:
            clause.objects = [head]
        else:
            clause.obliques.insert(0, (parse.lemmas[case], [head]))
    if not clause.topics:
        _inherit(parse, clause, found)
    if parse.relations[head] == "relcl":
        _resolve_relative(parse, clause)
    if clause.passive and not agents and clause.predicate in _STATES:
        clause.predicate, clause.objects, clause.passive = "be", [head], False
    if not clause.passive:
        clause.subjects = clause.topics
        return clause
    clause.subjects = agents
    if clause.topics and parse.child(head, "obj") is not None:  # "Tom was given a book"
        clause.obliques.insert(0, ("to", clause.topics))
    elif clause.topics:
        clause.objects = clause.topics
    return clause


def _read_dependents(parse: Parse, clause: Clause) -> list[int]:
    """Fill the slots that the verb's own dependents give, and return a passive's agents."""
    lemmas, recipients = parse.lemmas, []
    for child in parse.children[clause.token]:
        relation = parse.relations[child]
        if relation == "punct":
            continue
        if relation == "nsubj" or relation == "nsubjpass":
            clause.topics = parse.conjuncts(child)
            clause.passive |= relation == "nsubjpass"
            clause.negated |= lemmas[child] in _NEGATIVE_PRONOUNS or _has_no(parse, child)
        elif relation in _COMPLEMENTS or (relation in ("xcomp", "oprd") and parse.pos[child] in ("ADJ", "NOUN")):
            clause.objects = clause.objects or parse.conjuncts(child)
            clause.negated |= _has_no(parse, child)
        elif relation == "iobj" and lemmas[child] not in _PREPOSITIONAL_DATIVES:
            recipients = parse.conjuncts(child)
        elif relation in ("prep", "agent", "iobj"):
            _read_preposition(parse, clause, child)
        elif relation in ("obl", "obl:agent") and (case := parse.child(child, "case")) is not None:
            clause.obliques.append((lemmas[case], parse.conjuncts(child)))
        elif lemmas[child] == "home" and relation in ("advmod", "npadvmod"):
            clause.objects = clause.objects or [child]
        elif relation == "auxpass":
            clause.passive = True
        elif relation == "prt":
            clause.predicate += " " + lemmas[child]
        elif lemmas[child] in _NEGATIONS or relation == "neg":
            clause.negated |= lemmas[child + 1 : child + 2] != ["only"]
        elif relation == "advmod" and lemmas[child - 1] == "no":  # "no longer"
            clause.negated = True
    if recipients and clause.objects:
        clause.obliques.insert(0, ("to", recipients))
    elif recipients:
        clause.objects = recipients
    if not clause.topics and _is_bare_participle(parse, clause.token):
        clause.passive = True
    if clause.passive:
        for place, (preposition, agents) in enumerate(clause.obliques):
            if preposition == "by" and parse.entities[agents[0]] not in ("DATE", "TIME"):
                return clause.obliques.pop(place)[1]
    return []


def _has_no(parse: Parse, noun: int) -> bool:
    dependents = parse.children[noun]
    return bool(dependents) and parse.lemmas[dependents[0]] == "no"


def _read_preposition(parse: Parse, clause: Clause, preposition: int) -> None:
    name = parse.lemmas[preposition]
    if (inner := parse.child(preposition, "prep")) is not None and parse.child(preposition, "pobj") is None:
        name, preposition = f"{name} {parse.lemmas[inner]}", inner  # "out of"
    if (noun := parse.child(preposition, "pobj")) is not None:
        clause.obliques.append((name, parse.conjuncts(noun)))


def _is_bare_participle(parse: Parse, verb: int) -> bool:
    """Whether a past participle with no auxiliary is passive: "Chased by a dog, he ran"; "was tried and jailed"."""
    if parse.tags[verb] != "VBN" or parse.child(verb, "aux") is not None:
        return False
    if parse.relations[verb] == "conj":
        head = parse.heads[verb]
        return parse.child(head, "auxpass") is not None or (head < verb and _is_bare_participle(parse, head))
    return parse.relations[verb] in ("acl", "advcl")


def _inherit(parse: Parse, clause: Clause, found: dict[int, Clause]) -> None:
    """Give a verb without a subject the one that is understood."""
    verb = clause.token
    relation, head = parse.relations[verb], parse.heads[verb]
    marker = parse.child(verb, "aux", "mark")
    if relation in ("acl", "relcl") and (marker is None or (relation == "relcl" and parse.tags[marker] != "TO")):
        clause.topics = [head]  # "a man carrying a box"
        return
    while head not in found and parse.heads[head] != head:
        head = parse.heads[head]
    if (governor := found.get(head)) is None or relation in ("csubj", "nsubj"):
        return
    clause.topics = governor.topics
    lemma = parse.lemmas[head]
    if relation == "xcomp":
        controllers = [token for token in governor.objects if parse.pos[token] not in ("ADJ", "VERB")]
        if controllers and lemma not in _SUBJECT_CONTROL and governor.predicate != "be" and not governor.passive:
            clause.topics = controllers
        denied = governor.negated and lemma not in _NEGATION_STOPS_AT
        clause.negated ^= denied != (lemma in _NEGATING_VERBS)
    elif relation == "conj":
        # "did not eat or drink" denies both; "did not eat but drank" does not.
        conjunction = parse.child(verb, "cc") or parse.child(head, "cc")
        if conjunction is not None and parse.lemmas[conjunction] in ("or", "nor") and marker is None:
            clause.negated |= governor.negated
    elif parse.lemmas[parse.heads[verb]] == "without" or (marker is not None and parse.lemmas[marker] == "without"):
        clause.negated = True


def _resolve_relative(parse: Parse, clause: Clause) -> None:
    """Put the noun in the place of its "who" or "which", or of the gap in "the man I met"."""
    noun = parse.heads[clause.token]
    for slot in (clause.topics, clause.objects, *(objects for _, objects in clause.obliques)):
        if slot and parse.lemmas[slot[0]] in _RELATIVE_PRONOUNS:
            slot[:] = [noun]
            return
    has_gap = not clause.objects and not clause.passive and clause.topics != [noun]
    if has_gap and parse.child(clause.token, "advmod", "xcomp", "ccomp", "prep", "obl") is None:
        clause.objects = [noun]
