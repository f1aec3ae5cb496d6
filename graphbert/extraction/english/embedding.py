"""What the word that an event hangs on says of it: "failed to", "plans to", "a risk of".

An infinitive under a word that is not listed here counts as intended, so an unknown verb never makes a fact.
"""

from ..clause import CONDITIONAL, FUTURE, IMPLIED, INTENDED, POSSIBLE, QUESTIONED, Clause
from ..parse import Parse
from ..words import word_set, word_table

Status = tuple[bool, str | None]  # negated, modality

_NEGATIVE_NOUNS = word_set("nobody none nothing neither noone")
# "managed to pay" says that there was paying, and "did not manage to" that there was none.
_ENTAILS = word_set(
    """manage begin start continue keep finish resume proceed happen bother dare remember help force compel cause
    make let get able lead prompt persuade convince trick succeed see hear watch feel find catch leave use leverage
    exploit go come end turn afford spend choose take enable allow drive grow learn first last second only quick
    enough lucky have serve"""
)
# What follows these is taken for granted, even under "not".
_PRESUPPOSES = word_set(
    """know realize realise notice regret admit discover reveal explain forget remember aware mind stop quit enjoy
    surprise shock glad happy sorry sad pleased proud relieve thrill delight disappoint apologize apologise thank"""
)
_DENIES_INFINITIVE = word_set("fail refuse forget decline neglect unable impossible unwilling omit forbid pretend")
_DENIES = word_set("deny avoid prevent avert escape miss resist skip thwart foil cancel scrap false untrue incapable")
_DENIES |= {"call off", "rule out"}
# "kept him from leaving", but "came from shopping".
_SOURCES = word_set("come return recover benefit profit result suffer learn die range earn gain make get stem go tired")
ATTITUDES = word_table(
    possible="""think believe suspect suspicion suggest suppose guess assume imagine seem appear likely unlikely
    possible possibility probable chance risk danger threat fear afraid worry concern doubt allege allegation
    accuse accusation charge claim rumor rumour speculate speculation warn warning consider capable ability
    potential alleged suspected apparent vulnerable prospect bet dream""",
    intended="""plan hope want wish intend intention aim propose proposal proposed planned intended attempt
    attempted try seek demand urge request recommend order threaten promise pledge vow need require prepare
    preparation call""",
    future="""expect expected predict forecast anticipate schedule scheduled due set about go postpone delay await
    upcoming future impending imminent forthcoming pending next slate""",
    questioned="ask wonder unclear unknown question investigate",
)
_MAKES_EXIST = word_set(
    """be have cause trigger spark lead result prompt make do give issue hold launch conduct commit perform stage suffer
    sustain experience report find see detect record receive get announce order"""
) | {"carry out"}
_ONLY_BEFORE_INFINITIVES = word_set("due set about go ask question investigate claim")


def form_of(parse: Parse, clause: Clause) -> str:
    if clause.is_noun:
        return "noun"
    first = min([clause.token, *parse.dependents(clause.token, "aux", "auxpass", "cop")])
    if parse.tags[first] == "TO" or "to" in map(parse.word, parse.dependents(clause.token, "mark")):
        return "infinitive"
    return {"VB": "bare", "VBG": "gerund", "VBN": "participle"}.get(parse.tags[first], "finite")


def has_no(parse: Parse, noun: int) -> bool:
    if noun == IMPLIED:
        return False
    firsts = parse.children[noun][:1]
    return (parse.word(noun) in _NEGATIVE_NOUNS and parse.word(noun + 1) != "but") or any(
        parse.word(first) in ("no", "neither", "zero")
        or (parse.word(first) == "not" and parse.word(first + 1) in ("a", "one"))
        for first in firsts
        if first < noun
    )


def embedded_status(parse: Parse, clause: Clause, governor: Clause | None) -> Status:
    """What the word that a clause hangs on says of it."""
    token, form, relation = clause.token, form_of(parse, clause), parse.relations[clause.token]
    holder, preposition = parse.heads[token], parse.word(min(parse.dependents(token, "mark", "case"), default=-1))
    if relation in ("pobj", "pcomp") and parse.pos[holder] != "VERB":
        holder, preposition = parse.heads[holder], parse.word(holder)
    if holder == token:
        return False, FUTURE if form == "infinitive" else None  # "Acme to cut jobs"
    negated, modality = (governor.negated, governor.modality) if governor else (False, None)
    word = parse.lemmas[holder]
    if governor is not None and governor.token == holder:
        is_copula = governor.predicate == "be" and governor.objects and token not in governor.objects
        word = parse.lemmas[governor.objects[0]] if is_copula else governor.predicate
    before = {parse.word(token - 1), parse.word(token - 2), parse.word(token - 3)}
    if preposition == "without" or (form != "finite" and ({"instead", "of"} <= before or {"rather", "than"} <= before)):
        return True, modality
    if preposition == "of" and word in ("case", "event") and parse.word(parse.heads[holder]) == "in":
        return False, CONDITIONAL
    if form == "noun":
        return _embedded_noun(parse, token, word, preposition, (negated, modality))
    if relation == "acomp":  # "is not convinced"
        return negated, modality
    if form == "infinitive":
        return _infinitive(parse, token, word, governor)
    is_complement = relation in ("xcomp", "ccomp", "csubj") or (relation == "acl" and preposition == "that")
    if form == "gerund" and (
        is_complement or preposition in ("of", "from", "on", "at", "with", "about", "against", "to")
    ):
        if word in _DENIES or (preposition == "from" and word not in _SOURCES and parse.pos[holder] != "NOUN"):
            return (False, POSSIBLE) if negated else (True, modality)
        if parse.word(token - 2) == "short":  # "stopped short of firing him"
            return True, modality
        if word in _PRESUPPOSES or word == "help":  # "could not help laughing"
            return False, modality
        return negated and is_complement, _attitude(word) or modality
    if is_complement and form != "finite" and (word in _ENTAILS or form == "participle"):
        return negated, _attitude(word) or modality
    if is_complement and (token > holder or word in ATTITUDES) and word not in _PRESUPPOSES:
        if word in _DENIES and word not in ("miss", "escape"):
            return (False, POSSIBLE) if negated else (True, None)
        if form == "bare" and parse.child(token, "nsubj", "nsubjpass") is not None:
            return False, INTENDED  # "demanded that he resign"
        is_open = parse.tags[parse.phrase(token).start].startswith("W")  # "did not say who did it"
        doubted = negated or has_no(parse, holder)
        attitude = _attitude(word) or (POSSIBLE if doubted or word == "claim" else None)
        is_asserted = (is_open and attitude != QUESTIONED) or word in ("warn", "warning")
        return False, None if is_asserted else attitude
    if relation in ("relcl", "acl"):
        return False, POSSIBLE if has_no(parse, holder) else None
    is_past = any(parse.tags[verb] == "VBD" for verb in (token, *parse.dependents(token, "aux", "auxpass")))
    stands_alone = is_complement or preposition in ("because", "although", "though", "since", "as", "despite", "for")
    return False, None if (is_past and modality != CONDITIONAL) or stands_alone or relation in (
        "parataxis",
        "dep",
    ) else modality


def _attitude(word: str) -> str | None:
    return None if word in _ONLY_BEFORE_INFINITIVES else ATTITUDES.get(word)


def _infinitive(parse: Parse, token: int, word: str, governor: Clause | None) -> Status:
    holder, relation = parse.heads[token], parse.relations[token]
    negated, modality = (governor.negated, governor.modality) if governor else (False, None)
    marker = min([token, *parse.dependents(token, "aux", "mark")])
    before, word = parse.word(marker - 1), word.partition(" ")[0]
    if before == "only":  # "only to find it shut"
        return False, modality
    is_too = parse.word(marker - 2) == "too" and governor is not None and governor.predicate == "be"
    if word in _DENIES_INFINITIVE or word in ("failure", "refusal", "inability") or before == "yet" or is_too:
        return not negated or before == "yet", modality
    if word == "hesitate" or (word in _PRESUPPOSES and word not in ("know", "remember")):
        return False, modality if negated or word != "hesitate" else INTENDED
    if {"first", "second", "third", "last", "only"} & {before, *map(parse.word, parse.dependents(holder, "amod"))}:
        return False, modality
    if before in ("going", "gon", "about", "due", "set") or (word == "be" and parse.tags[holder] != "VBD"):
        return negated, FUTURE
    if word == "have":  # "had to pay" paid; "has to pay" has not yet
        is_past = parse.tags[holder] in ("VBD", "VBN") and marker == holder + 1
        return False, modality or (None if is_past and not negated else INTENDED)
    is_purpose = relation in ("advcl", "relcl", "acl") and word not in (
        "use",
        "leverage",
        "exploit",
        "able",
        "enough",
        "force",
    )
    if (
        word in _ENTAILS
        and not is_purpose
        and not (word in ("allow", "enable", "use") and parse.tags[holder] not in ("VBD", "VBN"))
    ):
        return negated and word != "use", modality
    if word in ("say", "report", "know", "understand", "estimate"):  # "is said to have fled"
        return False, POSSIBLE
    attitude = None if word in ("ask", "go", "call") else ATTITUDES.get(word)
    return negated and relation == "xcomp" and word != "wait", attitude or (
        POSSIBLE if word in _ENTAILS and not is_purpose else INTENDED
    )


def _embedded_noun(parse: Parse, noun: int, word: str, preposition: str, status: Status) -> Status:
    """ "the fire" is taken for granted, while "a fire" is as real as its clause."""
    relation = parse.relations[noun]
    determiners = parse.dependents(noun, "det", "poss")
    is_definite = any(parse.word(each) not in ("a", "an", "any", "no", "some", "another") for each in determiners)
    is_target = relation in ("obj", "nsubjpass") or preposition in ("of", "for", "with", "against", "to", "on", "from")
    is_held_back = parse.word(parse.phrase(noun).stop) == "from"  # "prevented the fire from spreading"
    if (
        is_target
        and word in _DENIES
        and not is_held_back
        and not (is_definite and word in ("deny", "escape", "miss", "resist", "skip"))
    ):
        return (False, POSSIBLE) if status[0] else (True, status[1])
    attitude = _attitude(word)
    is_known = attitude == POSSIBLE and is_definite and preposition not in ("of", "with")  # "feared the attack"
    if is_target and attitude and not is_known and (word != "call" or preposition == "for"):
        return False, attitude
    is_told_of = any(parse.tags[verb] == "VBD" for verb in parse.dependents(noun, "relcl"))
    if (
        is_definite
        or is_told_of
        or preposition
        in ("with", "about", "over", "after", "because", "due", "since", "following", "despite", "during", "by")
    ):
        return False, None
    is_argument = relation in ("obj", "attr", "nsubjpass") or preposition in ("of", "in", "to")
    holder = parse.heads[parse.heads[noun]]
    # "did not cause a fire" denies the fire, and "did not heed warnings" no warning.
    is_denied = status[0] and (word in _MAKES_EXIST or "any" in map(parse.word, determiners))
    return is_argument and (is_denied or (preposition == "of" and has_no(parse, holder))), status[1]
