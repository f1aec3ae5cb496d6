"""Who does what to whom in each clause.

Parsers often go wrong across a comma, so a word takes participants only from its own stretch between two of them.
"""

from collections.abc import Set

from ..clause import IMPLIED, Clause
from ..parse import Parse
from ..words import SPEECH_VERBS, word_set
from .dictionary import word_class
from .factuality import mark_factuality
from .predicates import CAUSAL_VERBS, DOES, EXISTS, GENERIC_NOUNS, HAPPENS, UNDERGOES, is_result, predicates_of
from .segments import is_bracketed, segments_of
from .setting import is_time, scene_of, times_of
from .subjects import can_act, is_individual, is_person, written_subject

_PASSIVE_MARKERS = word_set("被 遭 遭到")
_OBJECT_MARKERS = word_set("把 将")
# After these the object is the next verb's subject: 老板让他走.
_PIVOT_VERBS = word_set(
    """让 叫 请 派 劝 要求 命令 邀请 允许 通知 催 逼 使 令 致 导致 造成 阻止 制止 禁止 责令 提醒 组织 安排 指挥 指导
    带领 帮助 呼吁 送 有"""
)
_TAKES_CLAUSE = (
    _PIVOT_VERBS
    | CAUSAL_VERBS
    | SPEECH_VERBS
    | HAPPENS
    | word_set("发现 看到 看见 听到 认为 确认 宣布 显示 希望 担心 怀疑 是")
)
_CASUALTIES = word_set("死 伤 死亡 受伤 重伤 轻伤 失踪 遇难 被困 丧生")
_ASIDES = word_set("据 根据 经 经过 通过")
_NOMINAL = ("NOUN", "PROPN", "PRON")


def read_clauses(parse: Parse, triggers: Set[int] = frozenset()) -> dict[int, Clause]:
    """Every clause by its token. The `triggers` are events whatever the parse says of them."""
    found: dict[int, Clause] = {}
    topics = [IMPLIED]
    for sentence in segments_of(parse):
        # A sentence without a subject goes on about a person, and seldom about anything else.
        topics = topics if all(token == IMPLIED or is_individual(parse, token) for token in topics) else []
        times: list[range] = []
        places: list[tuple[str, list[int]]] = []
        for segment in sentence:
            predicates = predicates_of(parse, segment, triggers)
            clauses = [_clause(parse, token, segment, is_noun) for token, is_noun in predicates.items()]
            times += times_of(parse, segment)
            is_dated = any(parse.tags[time.start] == "NT" for time in times)  # so it is a report, and no recipe
            topics = [] if is_dated and topics == [IMPLIED] else topics
            for clause in clauses:
                found[clause.token] = clause
                topics = _fill_subject(parse, clause, segment, found, topics)
                clause.times = [time for time in times if time.start < clause.token or clause is clauses[-1]]
                timed = {token for time in clause.times for token in time}
                clause.obliques = [each for each in clause.obliques if each[1][0] not in timed] + places
            # A time or a place with no verb of its own sets the scene for the next segment.
            times = [] if clauses else times
            places = [] if clauses else places + scene_of(parse, segment)
            _fold_light_verbs(parse, clauses)
        mark_factuality(parse, sentence, found)
    return {token: clause for token, clause in found.items() if token in triggers or not _is_empty(parse, clause)}


def _is_empty(parse: Parse, clause: Clause) -> bool:
    """A 是 or 有 that lacks a side, or a light verb that introduces nothing."""
    if clause.predicate in ("是", "有", "为") and not clause.carries:
        return not (clause.subjects and clause.objects) or "其中" in map(parse.word, clause.subjects)
    if clause.predicate == "发生":
        return not clause.carries and not clause.negated
    return clause.predicate in DOES | CAUSAL_VERBS and not (clause.carries or clause.objects or clause.negated)


def _fill_subject(
    parse: Parse, clause: Clause, segment: range, found: dict[int, Clause], topics: list[int]
) -> list[int]:
    """Give a verb without a subject the one that is understood, and return what the sentence is now about."""
    if clause.is_noun:
        return topics
    token, head = clause.token, parse.heads[clause.token]
    earlier = [found[each] for each in range(segment.start, token) if each in found and not found[each].is_noun]
    governor = next((each for each in reversed(earlier) if not _is_relative(parse, each.token, segment)), None)
    is_relative = _is_relative(parse, token, segment)
    is_aside = parse.words[segment.start] in _ASIDES and (governor is None)  # 据警方介绍, 经调查
    governor = None if governor and governor.predicate in EXISTS and clause.topics else governor
    if governor and clause.topics and not governor.passive:
        _share_noun(parse, governor, clause)
    if clause.topics:
        pass
    elif is_relative:
        clause.topics = [head] if is_person(parse, head) else []  # 受伤的工人
    elif governor:
        is_pivot = governor.predicate in _PIVOT_VERBS | CAUSAL_VERBS | {"防止", "避免", "预防"}
        clause.topics = governor.objects if is_pivot and not governor.passive else governor.topics
        clause.passive |= governor.passive and governor.predicate[0] == "送" and not clause.objects  # 被送往医院救治
    else:
        clause.topics = _following_subject(parse, token, segment)
        if (
            not clause.topics
            and not is_aside
            and clause.predicate != "发生"
            and not _follows_noun(parse, token, segment)
        ):
            clause.topics = topics
    if clause.passive:
        clause.objects, places = clause.topics or clause.objects, clause.objects
        clause.subjects = [noun for noun in clause.subjects if noun not in clause.objects]
        if places and clause.topics:  # 工人被送往医院
            clause.obliques.insert(0, ("", places))
    else:
        clause.subjects = clause.topics
    if is_relative or (governor and not clause.passive and clause.topics == governor.topics):
        return topics
    can_go_on = not is_aside and clause.predicate not in HAPPENS | CAUSAL_VERBS | SPEECH_VERBS
    return clause.topics if can_go_on and all(each == IMPLIED or can_act(parse, each) for each in clause.topics) else []


def _share_noun(parse: Parse, first: Clause, second: Clause) -> None:
    """Settle whose the noun between two verbs is: the second's in 叫她开会, and the first's in 取出灭火器灭火."""
    noun = second.topics[-1]
    if first.objects and noun < first.token and (first.predicate in _PIVOT_VERBS or noun in first.objects):
        second.topics = []
    elif noun + 1 == second.token and min(second.topics) > first.token and not first.objects:
        is_subject = first.predicate in _TAKES_CLAUSE or second.predicate in _CASUALTIES or is_person(parse, noun)
        if not is_subject:
            first.objects, second.topics = second.topics, []


def _follows_noun(parse: Parse, verb: int, segment: range) -> bool:
    """Whether a noun before the verb, outside any prepositional phrase, may be a subject of its own."""
    tags = parse.tags[segment.start : verb]
    stop = next((place for place, tag in enumerate(tags) if tag in ("P", "BA", "LB")), len(tags))
    return any(tag in ("NN", "NR", "PN") for tag in tags[:stop])


def _is_relative(parse: Parse, verb: int, segment: range) -> bool:
    return parse.relations[verb] in ("acl", "relcl", "amod") and parse.heads[verb] in segment


def _following_subject(parse: Parse, verb: int, segment: range) -> list[int]:
    """The subject of a later main verb, which an opening clause shares: 下班后，小王回家."""
    head = parse.heads[verb]
    is_opening = head > verb and (head in segment or parse.tags[segment[-1]] == "LC")
    subject = parse.child(head, "nsubj", "nsubjpass") if is_opening else None
    return (
        []
        if subject is None or subject == verb or (subject > verb and not can_act(parse, subject))
        else parse.conjuncts(subject)
    )


def _clause(parse: Parse, head: int, segment: range, is_noun: bool) -> Clause:
    words = parse.words
    copula = parse.child(head, "cop")
    verb = head if copula is None or parse.pos[head] == "VERB" or is_noun else copula
    clause = Clause(head, words[verb], parse.starts[verb], parse.ends[verb], is_noun=is_noun)
    if verb != head:
        clause.objects = [head]
    elif is_noun and words[head] in GENERIC_NOUNS and parse.relations[head - 1] == "compound" and head > segment.start:
        clause.predicate, clause.start = words[head - 1] + words[head], parse.starts[head - 1]  # 交通事故
        if word_class(words[head - 1]) in ("v", "nz", "l"):  # 爆炸事件
            clause.predicate, clause.end = words[head - 1], parse.ends[head - 1]
    elif words[head][0] == "被" and len(words[head]) > 1:
        clause.predicate, clause.passive = words[head][1:], True
    elif len(words[head]) == 2 and words[head][1] == "得" and word_class(words[head]) == "?":
        clause.predicate = words[head][0]  # 撞得变形
    marker = ""  # a 被 or 把 that waits for its noun
    for child in parse.children[head]:
        relation, word = parse.relations[child], words[child]
        if child not in segment:
            continue
        if child < head and (word in _PASSIVE_MARKERS or relation == "aux:ba"):
            marker = word
            clause.passive |= word in _PASSIVE_MARKERS
        elif is_result(parse, child):
            clause.predicate, clause.end = clause.predicate + word, parse.ends[child]
        elif parse.pos[child] in _NOMINAL and not is_time(parse, child):
            nouns = sorted(noun for noun in parse.conjuncts(child) if noun in segment)
            case = parse.child(child, "case")
            preposition = words[case] if case is not None and case < child else ""
            marked, marker = preposition or (marker if child < head else ""), ""
            if marked in _PASSIVE_MARKERS or relation == "obl:agent":
                clause.subjects, clause.passive = nouns, True
            elif marked in _OBJECT_MARKERS:
                clause.objects = nouns
            elif is_noun and relation in ("compound", "poss"):
                is_own = child == head - 1 and word_class(words[head]) == "v" and word_class(word).startswith("n")
                clause.subjects = nouns if is_own else clause.subjects  # 煤气泄漏
            elif relation == "nsubjpass":
                clause.passive = True
            elif relation == "obj" and not clause.objects and child > head:
                clause.objects = nouns
            elif relation in ("obj", "iobj") or (relation == "obl" and preposition):
                clause.obliques.append((preposition, nouns))
        elif (
            relation in ("nmod:range", "obj")
            and parse.pos[child] == "NUM"
            and not is_time(parse, child)
            and head < child
            and clause.predicate not in _CASUALTIES
        ):
            clause.obliques.append(("", [child]))
    clause.passive |= not is_noun and parse.word(head - 1) == "被"
    clause.objects = [noun for noun in clause.objects if parse.word(noun + 1) not in _CASUALTIES]  # 17人死亡2人受伤
    clause.objects = [noun for noun in clause.objects if noun != head + 1 or words[noun] not in GENERIC_NOUNS]
    taken = {*clause.subjects, *clause.objects, *(noun for _, nouns in clause.obliques for noun in nouns)}
    taken |= {token for token in range(max(segment.start, verb - 30), verb) if is_time(parse, token)}
    if not is_noun and (subject := written_subject(parse, verb, segment, taken)) is not None:
        clause.topics = sorted(noun for noun in parse.conjuncts(subject) if segment.start <= noun <= subject)
    elif clause.predicate in _CASUALTIES and head > segment.start and parse.tags[head - 1] in ("CD", "NN", "NT", "M"):
        clause.subjects = clause.topics = [head - 1]
    return clause


def _fold_light_verbs(parse: Parse, clauses: list[Clause]) -> None:
    """发生爆炸 is an 爆炸, 进行调查 a 调查, and 造成两人受伤 a 受伤."""
    for place, verb in reversed(list(enumerate(clauses))):
        if verb.is_noun or verb.predicate not in HAPPENS | EXISTS | DOES | UNDERGOES | CAUSAL_VERBS:
            continue
        carried = [each for each in clauses[place + 1 :] if not each.carries]
        if verb.predicate in HAPPENS | DOES:
            nouns = [each for each in clauses[:place] if each.token in verb.topics or each.token + 1 in verb.topics]
            nouns = nouns if not verb.objects else []
            carried = nouns or [each for each in carried if each.is_noun] or carried
        elif verb.predicate in EXISTS:  # 有三人受伤, but 有钱买房 has its own object
            carried = [each for each in carried if each.is_noun or not verb.objects or each.topics == verb.objects]
        if carried:
            _hand_over(parse, verb, carried[0])


def _hand_over(parse: Parse, verb: Clause, event: Clause) -> None:
    is_causal = verb.predicate in CAUSAL_VERBS
    verb.carry(event, [] if is_causal else [each for each in verb.obliques if event.token not in each[1]])
    if is_causal or event.token < verb.token or verb.topics == [IMPLIED]:
        return
    own = [each for each in event.subjects if each > verb.token]
    topics = verb.topics
    if not topics and verb.predicate in HAPPENS | EXISTS:  # a place is no participant, and so was passed over
        nouns = [noun for noun in parse.dependents(verb.token, "nsubj", "dep") if verb.token - 6 < noun < verb.token]
        topics = [noun for noun in nouns if parse.pos[noun] in _NOMINAL and not is_time(parse, noun)][-1:]
        is_near = topics and "，" not in parse.words[topics[0] : verb.token] and not is_bracketed(parse, topics[0])
        topics = topics if is_near else []
    if verb.predicate in UNDERGOES:
        event.subjects, event.objects = own, topics
    elif verb.predicate in DOES - {"受"} and own and not is_person(parse, own[-1]):  # 展开火情侦察
        event.subjects, event.objects = topics, event.objects or own
    elif not own:
        event.subjects = topics or event.subjects
    elif topics and verb.predicate in HAPPENS and topics[0] < verb.token:  # 餐馆发生燃气爆炸
        event.obliques.append(("在", topics))
