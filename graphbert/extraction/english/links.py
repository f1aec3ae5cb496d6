"""What the text says of two events' order, and of one's causing the other."""

from collections.abc import Iterator, Sequence

from ..clause import BEFORE, CAUSE, Clause, Link
from ..parse import Parse
from ..words import word_set

# What a cue says of the phrase that it opens: that it is the cause of the main clause, comes before it, or after.
_AFTER, _EFFECT = "after", "effect"
_SUBORDINATORS = {
    **dict.fromkeys(("because", "because of", "due to", "owing to", "thanks to", "on account of"), CAUSE),
    **dict.fromkeys(("as a result of", "as a consequence of", "in response to", "in retaliation for"), CAUSE),
    **dict.fromkeys(("after", "once", "following", "upon", "as soon as", "in the wake of", "since", "having"), BEFORE),
    **dict.fromkeys(("before", "prior to", "ahead of", "until", "by the time"), _AFTER),
}
# What an adverb says of its own clause, against the one before.
_CONNECTIVES = {
    **dict.fromkeys(("so", "therefore", "thus", "hence", "consequently", "as a result", "as a consequence"), _EFFECT),
    **dict.fromkeys(("because of this", "because of that", "for this reason", "that is why", "which is why"), _EFFECT),
    **dict.fromkeys(("then", "later", "afterwards", "afterward", "subsequently", "next", "after that"), _AFTER),
    **dict.fromkeys(("earlier", "previously", "beforehand", "before that", "before this", "before then"), BEFORE),
}
# Verbs whose subject causes their object, or the object of this preposition; and those that say the reverse.
_CAUSES = dict.fromkeys(word_set("cause trigger spark prompt force provoke induce ignite"), "")
_CAUSES |= {"set off": "", "bring about": "", "lead": "to", "result": "in", "contribute": "to"}
_RESULTS = {"result": "from", "stem": "from", "arise": "from", "blame": "on", "attribute": "to"}
_HARMS = word_set("kill injure wound hurt destroy damage sicken displace disrupt")
_REPORTS = word_set("say tell report announce confirm admit reveal add state write explain discover learn realize find")
_SUFFERS = word_set("die suffer collapse")
_PUNISHES = word_set("arrest fine jail sentence sue fire dismiss suspend ban punish convict expel")


class _Events:
    def __init__(self, parse: Parse, events: Sequence[Clause], found: dict[int, Clause]) -> None:
        self.parse, self.found = parse, found
        self.by_token = {event.token: [event] for event in events}
        for token, verb in found.items():
            carried = [event for noun in verb.carries for event in self.by_token.get(noun.token, [])]
            self.by_token.setdefault(token, carried)
        self.roots = [token for token, head in enumerate(parse.heads) if token == head]
        self.previous_root = dict(zip(self.roots[1:], self.roots, strict=False))

    def at(self, token: int | None) -> list[Clause]:
        """The event at this token, or else the nearest in its phrase: the fire, in "reports of a fire"."""
        tokens = [] if token is None else self.parse.subtree(token, ("relcl", "acl", "advcl", "conj", "appos"))
        return next((self.by_token[each] for each in tokens if self.by_token.get(each)), [])

    def conjoined(self, *tokens: int) -> list[Clause]:
        heads = list(tokens)
        for head in heads:
            heads += [
                other for other in self.parse.dependents(head, "conj") if self.parse.child(other, "nsubj") is None
            ]
        return list(dict.fromkeys(event for head in heads if head >= 0 for event in self.at(head)))

    def above(self, token: int) -> list[Clause]:
        while self.parse.heads[token] != token:
            token = self.parse.heads[token]
            if token in self.by_token:
                return self.by_token[token]
        return []

    def before(self, token: int, last: bool = True) -> list[Clause]:
        """The clause before this one: the one that it is conjoined to, or the main one of the previous sentence."""
        parse, head = self.parse, self.parse.heads[token]
        if earlier := [child for child in parse.dependents(token, "ccomp", "parataxis") if child < token]:
            return self.at(earlier[-1])  # "It rained, so we left" is often parsed so
        if head < token and parse.relations[token] != "ccomp":
            return self.above(token)
        while parse.heads[head] != head:
            head = parse.heads[head]
        if (root := self.previous_root.get(head)) is None:
            return []
        if parse.lemmas[root] == "say":
            root = parse.child(root, "ccomp") or root
        while last and (conjunct := parse.child(root, "conj")) is not None:
            root = conjunct
        return self.at(root)


def read_links(parse: Parse, events: Sequence[Clause], found: dict[int, Clause]) -> list[Link]:
    """The links among `events`, which are some of the clauses `found`."""
    index, links = _Events(parse, events, found), []
    for token, clause in found.items():
        for kind, cue, own, other in (
            *_subordinate(index, clause),
            *_connected(index, clause),
            *_caused(index, clause),
        ):
            sources, targets = (own, other) if kind in (CAUSE, BEFORE) else (other, own)
            kind = CAUSE if kind in (CAUSE, _EFFECT) else BEFORE
            links += [Link(source, target, kind, cue) for source in sources for target in targets]
        if clause.is_noun and parse.relations[token] == "nsubj":  # an outbreak starts before it sickens
            links += [Link(noun, verb, BEFORE) for noun in index.at(token) for verb in index.above(token)]
        if (
            parse.relations[token] == "ccomp"
            and _is_past(parse, token)
            and parse.lemmas[parse.heads[token]] in _REPORTS
        ):
            links += [Link(told, verb, BEFORE) for told in index.conjoined(token) for verb in index.above(token)]
    return links


def _is_past(parse: Parse, verb: int) -> bool:
    is_state = parse.lemmas[verb] in ("be", "have") or parse.tags[verb] == "VBG"
    tags = [parse.tags[each] for each in (verb, *parse.dependents(verb, "aux", "auxpass"))]
    return not is_state and "MD" not in tags and ("VBD" in tags or _is_perfect(parse, verb))


_Found = Iterator[tuple[str, str | None, list[Clause], list[Clause]]]  # the kind, the cue, these events, and the others


def _cue_ending_at(parse: Parse, last: int, cues: dict[str, str]) -> tuple[str, int] | None:
    for first in range(last - 3, last + 1):
        if first >= 0 and (cue := " ".join(parse.words[first : last + 1]).lower()) in cues:
            return cue, first
    return None


def _subordinate(index: _Events, clause: Clause) -> _Found:
    """ "after he left", "because of the storm", "having eaten"."""
    parse, token = index.parse, clause.token
    relation, head = parse.relations[token], parse.heads[token]
    markers = [head] if relation in ("pobj", "pcomp") else parse.dependents(token, "mark", "case", "advmod", "aux")
    if relation == "pobj":
        markers = [parse.phrase(token).start - 1]
    elif relation in ("root", "conj", "ccomp", "xcomp"):
        markers = [marker for marker in markers if parse.word(marker) == "because"]
    elif relation == "relcl":
        markers = [parse.phrase(token).start - 1] if parse.lemmas[head] == "time" else []
    for marker in markers:
        if marker < token and (found := _cue_ending_at(parse, marker, _SUBORDINATORS)):
            cue, first = found
            kind = _SUBORDINATORS[cue]
            top = token
            while first <= parse.heads[top] <= token and parse.heads[top] != top:
                top = parse.heads[top]
            main = index.above(top) if relation != "root" else index.before(token)
            if cue == "since" and not clause.is_noun and not any(_is_perfect(parse, each.token) for each in main):
                kind = CAUSE
            if cue == "until" and any(each.negated for each in main):
                kind = BEFORE
            yield kind, cue, index.conjoined(token), main
            return
    if relation in ("pobj", "pcomp") and (main := index.above(token)):
        cue, verb = parse.word(head), main[0].predicate
        if (cue in ("of", "from") and verb in _SUFFERS) or (cue in ("for", "over") and verb in _PUNISHES):
            yield CAUSE, cue, index.conjoined(token), main


def _is_perfect(parse: Parse, verb: int) -> bool:
    return any(parse.lemmas[aux] == "have" for aux in parse.dependents(verb, "aux"))


def _is_past_perfect(parse: Parse, verb: int) -> bool:
    auxiliaries = parse.dependents(verb, "aux")
    return parse.tags[verb] in ("VBN", "VBG", "VBD") and any(parse.word(aux) in ("had", "'d") for aux in auxiliaries)


def _connected(index: _Events, clause: Clause) -> _Found:
    """ "As a result, it closed", "Two days earlier, it had opened"."""
    parse, token = index.parse, clause.token
    if clause.is_noun:
        return
    conjunctions = [cc for cc in parse.dependents(parse.heads[token], "cc") if parse.relations[token] == "conj"]
    for child in (*parse.dependents(token, "advmod", "prep", "mark", "cc", "npadvmod"), *conjunctions):
        phrase = parse.phrase(child)
        found = _cue_ending_at(parse, phrase[-1], _CONNECTIVES) or _cue_ending_at(parse, child, _CONNECTIVES)
        if parse.word(phrase[-1]) == "before" and len(phrase) > 1:
            found = "before", child  # "the day before"
        if found is None or (
            found[0] in ("so", "next") and (child > token or parse.word(child + 1) in ("that", "far"))
        ):
            continue
        kind = _CONNECTIVES.get(found[0], BEFORE)
        if kind != _EFFECT and parse.word(child + 1) in ("this", "than", "in", "today"):  # "earlier this year"
            continue
        yield (
            kind,
            found[0],
            index.conjoined(token) if kind == BEFORE else index.at(token),
            index.before(token, kind != BEFORE),
        )
        return
    if _is_past_perfect(parse, token) and clause.modality is None:
        main = index.before(token, last=False) if parse.heads[token] == token else index.above(token)
        others = [each for each in main if not _is_past_perfect(parse, each.token)]
        is_marked = any(parse.word(mark) in _SUBORDINATORS for mark in parse.dependents(token, "mark"))
        opener = parse.word(parse.sentence_tokens(token)[0]) if parse.heads[token] == token else ""
        if not is_marked and opener not in ("by", "when", "before"):  # these give it another event to precede
            yield BEFORE, "had", index.conjoined(token), others


def _caused(index: _Events, verb: Clause) -> _Found:
    """ "The storm caused a flood", "It rained, forcing us to leave", "The blast killed two"."""
    parse, token, predicate = index.parse, verb.token, verb.predicate
    if verb.is_noun or verb.negated or not (predicate in _CAUSES or predicate in _RESULTS or predicate in _HARMS):
        return
    phrases = {name: index.conjoined(*nouns) for name, nouns in verb.obliques}
    cue = parse.word(token)
    if causes := phrases.get(_RESULTS.get(predicate, "")):
        if verb.modality is None:
            yield CAUSE, f"{cue} {_RESULTS[predicate]}", causes, index.conjoined(*(verb.objects or verb.subjects))
        return
    subjects = [noun for noun in parse.dependents(token, "nsubj") if not verb.passive]
    if parse.tags[token] == "VBG" and parse.relations[token] in ("advcl", "xcomp", "conj") and not subjects:
        first = parse.heads[token] if parse.relations[token] == "conj" else token  # ", killing two and injuring six"
        causes = index.above(first) if parse.word(first - 1) in (",", "thereby", "thus") or predicate in _CAUSES else []
    elif "which" in map(parse.word, subjects) and predicate in _CAUSES:
        causes = index.above(token)
    elif {"this", "that"} & set(map(parse.word, subjects)) and parse.relations[token] != "relcl":
        causes = index.before(token)
    else:
        causes = index.conjoined(*verb.subjects, *parse.dependents(token, "csubj"))
    if predicate in _HARMS:
        effects = index.by_token.get(token, [])
    else:
        preposition = _CAUSES.get(predicate, "")
        effects = index.conjoined(*parse.dependents(token, "xcomp", "ccomp")) or phrases.get(preposition) or []
        cue = f"{cue} {preposition}" if phrases.get(preposition) else cue
        effects = effects or ([] if preposition else index.conjoined(*verb.objects))
    # "may have been caused by" states no cause of what did happen.
    yield CAUSE, cue, causes, [effect for effect in effects if effect.modality or not verb.modality]
