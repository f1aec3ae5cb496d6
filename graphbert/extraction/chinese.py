"""Chinese clauses, from spaCy's labels or from Universal Dependencies."""

from .clause import Clause
from .parse import Parse

_NOT_CLAUSES = {"aux", "aux:modal", "aux:ba", "auxpass", "cop", "amod", "compound", "case", "mark", "advmod"}
_NOT_CLAUSES |= {"advmod:rcomp", "advmod:dvp", "aux:asp", "aux:prtmod", "neg"}
_NEGATIONS = {"不", "没", "没有", "未", "尚未", "并未", "从未", "别", "不再", "不能", "未能", "无法", "不会", "从不"}
_PASSIVE_MARKERS = {"被", "遭", "遭到"}
_OBJECT_MARKERS = {"把", "将"}
# After these the object is the next verb's subject: 老板让他走.
_PIVOT_VERBS = {"让", "叫", "请", "派", "劝", "要求", "命令", "邀请"}
_PIVOT_VERBS |= {"允许", "通知", "催", "逼", "使", "令", "致", "导致"}
_NOMINAL = {"NOUN", "PROPN", "PRON"}


def chinese_clauses(parse: Parse) -> list[Clause]:
    """Every clause in text order. One that omits its subject continues the topic of the clause before it."""
    found: dict[int, Clause] = {}
    topics: list[int] = []
    for token, relation in enumerate(parse.relations):
        if not _is_predicate(parse, token):
            continue
        clause = found[token] = _clause(parse, token)
        head = parse.heads[token]
        if not clause.topics:
            governor = found.get(head) if relation in ("ccomp", "xcomp", "conj") else None
            if governor and relation != "conj" and governor.predicate in _PIVOT_VERBS and governor.objects:
                clause.topics = governor.objects
            elif governor and (relation != "conj" or _is_embedded(parse, head)):
                clause.topics = governor.topics
            elif relation in ("acl", "relcl"):
                clause.topics = [head]  # 受伤的工人
            else:
                clause.topics = _following_subject(parse, token) or topics
        if clause.passive:
            clause.objects, places = clause.topics or clause.objects, clause.objects
            if places and clause.topics:  # 工人被送往医院
                clause.obliques.insert(0, ("", places))
        else:
            clause.subjects = clause.topics
        if not _is_embedded(parse, token):
            topics = clause.topics
    return list(found.values())


def _is_predicate(parse: Parse, token: int) -> bool:
    relation = parse.relations[token]
    if parse.pos[token] != "VERB":
        return parse.child(token, "cop") is not None or (relation == "root" and parse.pos[token] == "ADJ")
    return relation not in _NOT_CLAUSES and not _is_result(parse, token)


def _is_result(parse: Parse, token: int) -> bool:
    """Whether a token only completes the verb before it, as 完 does in 吃完."""
    follows_head = parse.heads[token] == token - 1 and len(parse.words[token]) == 1
    return follows_head and parse.relations[token] in ("compound:vc", "compound:vv", "advmod:rcomp")


def _is_embedded(parse: Parse, token: int) -> bool:
    while parse.relations[token] == "conj":
        token = parse.heads[token]
    return parse.relations[token] in ("ccomp", "xcomp", "acl", "relcl")


def _following_subject(parse: Parse, verb: int) -> list[int]:
    """The subject of a later main verb, which an opening clause shares: 下班后，小王回家."""
    head = parse.heads[verb]
    subject = parse.child(head, "nsubj", "nsubjpass") if head > verb else None
    return [] if subject is None else parse.conjuncts(subject)


def _clause(parse: Parse, head: int) -> Clause:
    words = parse.words
    copula = parse.child(head, "cop")
    verb = head if copula is None or parse.pos[head] == "VERB" else copula
    clause = Clause(head, words[verb], parse.starts[verb], parse.end(verb))
    if verb != head:
        clause.objects = [head]
    if clause.predicate in ("没有", "不是"):
        clause.predicate, clause.negated = clause.predicate[1], True
    marker = ""  # a 被 or 把 that waits for its noun
    for child in parse.children[head]:
        relation, word = parse.relations[child], words[child]
        case = parse.child(child, "case")
        if child < head and (word in _PASSIVE_MARKERS or relation == "aux:ba"):
            marker = word
            clause.passive |= word in _PASSIVE_MARKERS
        elif relation == "neg" or (word in _NEGATIONS and child < head):
            clause.negated = True
        elif _is_result(parse, child):
            clause.predicate, clause.end = clause.predicate + word, parse.end(child)
        elif parse.pos[child] in _NOMINAL and parse.tags[child] != "NT":
            nouns = parse.conjuncts(child)
            preposition = words[case] if case is not None and case < child else ""
            marked, marker = preposition or (marker if child < head else ""), ""
            if marked in _PASSIVE_MARKERS or relation == "obl:agent":
                clause.subjects, clause.passive = nouns, True
            elif marked in _OBJECT_MARKERS:
                clause.objects = nouns
            elif relation in ("nsubj", "nsubjpass"):
                clause.topics = clause.topics or nouns
                clause.passive |= relation == "nsubjpass"
            elif relation == "obj" and not clause.objects:
                clause.objects = nouns
            elif relation in ("obj", "iobj") or (relation == "obl" and preposition):
                clause.obliques.append((preposition, nouns))
    return clause
