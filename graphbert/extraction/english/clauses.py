"""Who does what to whom in each clause."""

from collections.abc import Set

from ..clause import IMPLIED, Clause
from ..learned import is_a, look_up
from ..parse import Parse
from ..words import word_set
from .dependents import read_dependents
from .factuality import mark_factuality
from .nouns import fold_light_verbs, is_event_noun, noun_clause
from .repairs import repair

_NOT_CLAUSES = word_set("aux auxpass cop amod compound prep case mark fixed advmod intj nmod")
_NOT_VERBS = word_set("according including regarding concerning based located")
_RELATIVE_PRONOUNS = word_set("who whom that which")
# In "promised her to go" the subject goes; after other verbs the object does.
_SUBJECT_CONTROL = word_set("promise vow swear spend use take have")
# In "kept him from leaving" and "accused him of lying" the object leaves and lies.
_OBJECT_CONTROL = word_set("from of for into with against")
# Without an agent, "was worried" is a state and not something done to its subject.
_STATES = word_set(
    """worry excite scare disappoint surprise thrill embarrass terrify amaze shock tire bore please relieve
    frustrate annoy confuse exhaust devastate delight frighten satisfy determine interest do suppose head overjoy
    horrify concern"""
)
_MOSTLY_PASSIVE = 0.75  # of a verb's uses without an object


def read_clauses(parse: Parse, triggers: Set[int] = frozenset()) -> dict[int, Clause]:
    """Every clause by its token. The `triggers` are events whatever the parse says of them."""
    repair(parse)
    copular = {parse.heads[token] for token, relation in enumerate(parse.relations) if relation == "cop"}
    found: dict[int, Clause] = {}
    # Heads before dependents, since a verb without a subject takes one from above.
    for token in parse.top_down():
        if token in copular or _is_verb(parse, token) or (token in triggers and parse.pos[token] == "VERB"):
            found[token] = _clause(parse, token, found)
        elif token in triggers or is_event_noun(parse, token):
            found[token] = noun_clause(parse, token)
    mark_factuality(parse, found)
    fold_light_verbs(parse, found)
    return {token: clause for token, clause in found.items() if token in triggers or not _is_empty(parse, clause)}


def _is_empty(parse: Parse, clause: Clause) -> bool:
    """Whether it tells nothing by itself, as "is" does in "that is because" and "the news is that"."""
    if clause.predicate == "be" and not clause.carries:
        if any(
            parse.word(each) in ("able", "unable", "about") or (each != clause.token and parse.pos[each] == "VERB")
            for each in clause.objects
        ):
            return True
        is_pointer = any(parse.word(subject) in ("this", "that") for subject in clause.subjects)
        if not (clause.objects or clause.obliques) or (
            is_pointer and "ADJ" not in (parse.pos[o] for o in clause.objects)
        ):
            return True
    return _is_auxiliary(parse, clause)


def _is_verb(parse: Parse, token: int) -> bool:
    if parse.pos[token] not in ("VERB", "AUX") or parse.relations[token] in _NOT_CLAUSES:
        return False
    is_nominal = parse.relations[token] in ("obj", "pobj", "nsubj") and parse.word(token - 1) == "the"  # "the injured"
    is_listed = (
        parse.relations[token] == "conj" and parse.tags[token] == "VBG" and parse.pos[parse.heads[token]] == "NOUN"
    )
    if is_nominal or is_listed:
        return False
    if parse.tags[token] in ("VBZ", "VBP") and parse.pos[token] == "VERB" and not is_a("en-verb", parse.lemmas[token]):
        return parse.child(token, "obj", "ccomp") is not None  # mostly a noun that the tagger did not know
    return parse.word(token) not in _NOT_VERBS or parse.child(token, "nsubj", "nsubjpass") is not None


def _is_auxiliary(parse: Parse, clause: Clause) -> bool:
    """Stranded modals, and "going to", "used to" and "have to" only colour another verb."""
    verb = clause.token
    if parse.tags[verb] in ("MD", "TO") or not parse.lemmas[verb][0].isalnum():
        return parse.child(verb, "cop") is None
    if parse.lemmas[verb] not in ("have", "be") and parse.word(verb) not in ("going", "gon", "used"):
        return False
    following = verb + 1 + (parse.word(verb + 1) == "yet")
    is_passive = parse.word(verb) == "used" and clause.passive
    return parse.word(following) in ("to", "na") and parse.child(verb, "xcomp") is not None and not is_passive


def _clause(parse: Parse, head: int, found: dict[int, Clause]) -> Clause:
    copula = parse.child(head, "cop")
    verb = head if copula is None else copula
    predicate = "be" if parse.lemmas[verb] in ("'s", "’s", "’m", "’re") else parse.lemmas[verb]
    clause = Clause(head, predicate, parse.starts[verb], parse.ends[verb])
    read_dependents(parse, clause)
    if "'s" in map(parse.word, parse.dependents(head, "auxpass")) and parse.child(head, "agent") is None:
        clause.passive = not clause.objects and _is_mostly_passive(parse, clause)  # it may stand for "has"
    clause.passive = clause.passive or _is_bare_participle(parse, clause, found)
    if (predicate, parse.word(verb + 1)) == ("make", "sure"):
        clause.predicate, clause.objects = "make sure", []
    agents = _pop_agents(clause) if clause.passive else []
    if copula is not None:
        # Universal Dependencies hangs "was in Rome" and "was happy" on their last word.
        case = parse.child(head, "case")
        if case is None:
            clause.objects = [head]
        else:
            clause.obliques.insert(0, (parse.lemmas[case], [head]))
    if not clause.topics:
        _inherit_subject(parse, clause, found)
    if parse.relations[head] == "relcl":
        _resolve_relative(parse, clause)
    clause.topics = [noun for noun in clause.topics if parse.word(noun) not in ("who", "which")]  # of no known noun
    if clause.passive and not agents and clause.predicate in _STATES and parse.child(head, "ccomp") is None:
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


def _pop_agents(clause: Clause) -> list[int]:
    by = next((place for place, (preposition, _) in enumerate(clause.obliques) if preposition == "by"), None)
    return [] if by is None else clause.obliques.pop(by)[1]


def _is_bare_participle(parse: Parse, clause: Clause, found: dict[int, Clause]) -> bool:
    """Whether a past form with no auxiliary is passive: "Chased by a dog, he ran"; "was tried and jailed"."""
    verb = clause.token
    tag, relation = parse.tags[verb], parse.relations[verb]
    if tag not in ("VBN", "VBD") or parse.child(verb, "aux") is not None:
        return False
    governor = found.get(parse.heads[verb])
    if relation == "conj" and governor is not None and governor.passive and not clause.objects:
        return tag == "VBN" or _is_mostly_passive(parse, clause)  # also "one was killed and two injured"
    if not clause.topics:
        return tag == "VBN" and relation in ("acl", "advcl", "acomp", "oprd", "xcomp", "relcl")
    if clause.objects or parse.child(verb, "ccomp", "xcomp") is not None:
        return False
    if parse.child(verb, "agent") is not None or (tag == "VBN" and relation in ("ccomp", "pcomp")):
        return parse.child(verb, "agent") is not None or _is_mostly_passive(parse, clause)  # "left two injured"
    # "Man arrested after crash". A headline has no article and no full stop.
    subject, has_stop = clause.topics[0], parse.words[parse.sentence_tokens(verb)[-1]] in '."'
    is_headline = not has_stop and parse.pos[subject] != "PRON" and parse.child(subject, "det") is None
    return (is_headline or (tag == "VBN" and relation != "root")) and _is_mostly_passive(parse, clause)


def _is_mostly_passive(parse: Parse, clause: Clause) -> bool:
    return (look_up("en-passive", clause.predicate) or 0) > _MOSTLY_PASSIVE


def _inherit_subject(parse: Parse, clause: Clause, found: dict[int, Clause]) -> None:
    """Give a verb without a subject the one that is understood."""
    verb = clause.token
    relation, head = parse.relations[verb], parse.heads[verb]
    marker = parse.child(verb, "aux", "mark")
    if head == verb or (relation in ("ccomp", "dep", "advcl") and marker is None and parse.tags[verb] == "VB"):
        is_order = not clause.passive and parse.tags[verb] != "VBN" and parse.child(verb, "expl", "csubj") is None
        clause.topics = [IMPLIED] if is_order else []
        return
    if relation in ("acl", "relcl") and (marker is None or (relation == "relcl" and parse.tags[marker] != "TO")):
        clause.topics = [head]  # "a man carrying a box"
        return
    if relation == "advcl" and marker is not None and parse.tags[marker] == "IN" and parse.child(verb, "auxpass"):
        return  # "though the leaks were confirmed" has a subject, which the parser lost
    is_aside = clause.passive and relation == "advcl" and verb > 1 and parse.word(verb - 1) == ","
    if is_aside and parse.pos[verb - 2] == "NOUN" and parse.child(verb, "agent") is not None:
        clause.topics = [verb - 2]  # "tested the tools, leaked by a group"
        return
    preposition = parse.lemmas[head] if relation == "pcomp" else None
    passes_noun = False
    while (head not in found or found[head].is_noun) and parse.heads[head] != head:
        if parse.pos[head] == "NOUN" and (owner := parse.child(head, "poss")) is not None:
            clause.topics = [owner]  # "her decision to leave"
            return
        passes_noun |= parse.pos[head] == "NOUN" and parse.relations[head] not in ("obj", "pobj")
        head = parse.heads[head]
    governor = found.get(head)
    if governor is None or passes_noun or relation in ("csubj", "nsubj") or parse.child(verb, "expl") is not None:
        return
    is_controlled = relation == "xcomp" or (preposition in _OBJECT_CONTROL and parse.heads[parse.heads[verb]] == head)
    controllers = [token for token in governor.objects if parse.pos[token] not in ("ADJ", "VERB")]
    if is_controlled and controllers and governor.predicate not in (*_SUBJECT_CONTROL, "be") and not governor.passive:
        clause.topics = controllers
    elif governor.passive and relation in ("advcl", "pcomp") and not is_controlled and not clause.passive:
        # "was closed to make repairs" is by the unnamed closer; "was hurt while cycling" is not.
        is_purpose = (marker is not None and parse.tags[marker] == "TO") or preposition == "by"
        clause.topics = governor.subjects if is_purpose or parse.word(verb) == "using" else governor.topics
    elif governor.predicate != "be" or relation == "conj" or _is_about_subject(parse, governor):
        clause.topics = governor.topics


def _is_about_subject(parse: Parse, copula: Clause) -> bool:
    """ "She was glad to go" has her go, unlike "it is hard to go" and "the plan is to go"."""
    return bool(copula.objects or copula.obliques) and "it" not in map(parse.word, copula.topics)


def _resolve_relative(parse: Parse, clause: Clause) -> None:
    """Put the noun in the place of its "who" or "which", or of the gap in "the man I met"."""
    noun = parse.heads[clause.token]
    for slot in (clause.topics, clause.objects, *(objects for _, objects in clause.obliques)):
        if slot and slot[0] != IMPLIED and parse.lemmas[slot[0]] in _RELATIVE_PRONOUNS:
            slot[:] = [noun]
            return
    has_gap = not clause.objects and not clause.passive and clause.topics != [noun]
    is_transitive = (look_up("en-passive", clause.predicate) or 0) > 0.5
    others = ("xcomp", "ccomp") if is_transitive else ("xcomp", "ccomp", "advmod", "prep", "obl")
    is_place = any(parse.tags[child] == "WRB" for child in parse.children[clause.token])  # "the town where"
    if has_gap and not is_place and parse.child(clause.token, *others) is None:
        clause.objects = [noun]
