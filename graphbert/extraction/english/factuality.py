"""Whether the text says that an event happened, that it did not, or neither.

An event's own words speak first ("not", "may", "if"), and then the word that it hangs on ("failed to", "plans to").
"""

from ..clause import CONDITIONAL, FUTURE, IMPLIED, INTENDED, POSSIBLE, QUESTIONED, Clause
from ..parse import Parse
from ..words import word_set, word_table
from .embedding import ATTITUDES, Status, embedded_status, form_of, has_no

_NEGATIONS = word_set("not n't n’t nt never neither nor nowhere almost nearly")
_MODALS = word_table(
    future="will shall 'll ’ll wo ll",
    possible="may might can could ca",
    conditional="would 'd ’d",
    intended="should must ought need",
)
_ADVERBS = word_table(
    possible="perhaps maybe possibly probably likely allegedly supposedly potentially presumably purportedly",
    intended="please hopefully",
    future="tomorrow",
)
_CONDITIONS = word_set("if unless provided providing lest suppose assuming")
_ASKS = word_set("ask wonder inquire")
_PERCEPTIONS = word_set("see hear feel smell taste tell sense remember")


def mark_factuality(parse: Parse, found: dict[int, Clause]) -> None:
    """Set `negated` and `modality`. The clauses come each after the one that it hangs on."""
    contexts: dict[int, Status] = {}
    for token, clause in found.items():
        head, governor = parse.heads[token], _governor(parse, token, found)
        if parse.relations[token] == "conj" and head in found and found[head].is_noun == clause.is_noun:
            contexts[token] = _conjoined(parse, clause, found[head], contexts[head])
        else:
            contexts[token] = embedded_status(parse, clause, governor)
        if mood := _mood(parse, clause):
            contexts[token] = contexts[token][0], mood
        negated, modality = contexts[token]
        denies = _is_negated(parse, clause)
        clause.negated = (
            (negated or denies) if clause.is_noun or parse.relations[token] == "conj" else negated != denies
        )
        own = _own_modality(parse, clause, denies, governor)
        clause.modality = modality if modality in (CONDITIONAL, QUESTIONED) else own or modality


def _governor(parse: Parse, token: int, found: dict[int, Clause]) -> Clause | None:
    while parse.heads[token] != token:
        token = parse.heads[token]
        if token in found:
            return found[token]
    return None


def _is_negated(parse: Parse, clause: Clause) -> bool:
    if clause.is_noun:
        return has_no(parse, clause.token)
    for child in parse.children[clause.token]:
        word = parse.word(child)
        if word in _NEGATIONS or parse.relations[child] == "neg":
            is_later_nor = word == "nor" and child > clause.token
            is_degree = word in ("almost", "nearly") and child != clause.token - 1
            if (
                not is_later_nor
                and not is_degree
                and parse.word(child + 1) not in ("only", "just", "long", "merely", "surprisingly")
            ):
                return True
        elif parse.relations[child] == "advmod" and (word, parse.word(child - 1)) in (("longer", "no"), ("more", "no")):
            return True
    phrases = [noun for name, nouns in clause.obliques if name in ("at", "under", "by") for noun in nouns]
    return any(has_no(parse, noun) for noun in (*clause.subjects[:1], *clause.objects[:1], *phrases))


def _own_modality(parse: Parse, clause: Clause, negated: bool, governor: Clause | None) -> str | None:
    token = clause.token
    if clause.is_noun:
        return next(filter(None, (ATTITUDES.get(parse.word(child)) for child in parse.dependents(token, "amod"))), None)
    words = [parse.word(child) for child in parse.dependents(token, "aux", "advmod", "npadvmod", "intj")]
    for word in words:
        modality = _MODALS.get(word) if parse.tags[token] != "VBD" else None  # "Will Smith left"
        if modality == CONDITIONAL and "have" not in words and governor and parse.tags[governor.token] == "VBD":
            return FUTURE  # "said that it would"
        if word in ("can", "ca", "could", "would") and (negated or "finally" in words) and "have" not in words:
            return None
        if word in ("can", "could") and clause.predicate in _PERCEPTIONS and "have" not in words:
            return None
        if modality and not (word in ("'d", "’d") and parse.tags[token] == "VBN" and "have" not in words):
            return POSSIBLE if word == "must" and "have" in words else modality
    is_past = "VBD" in (parse.tags[verb] for verb in (token, *parse.dependents(token, "aux", "auxpass")))
    if not is_past and any(parse.word(word) == "next" for time in clause.times for word in time[:2]):
        return FUTURE
    return next(filter(None, map(_ADVERBS.get, words)), None)


def _is_condition(parse: Parse, verb: int) -> bool:
    first = min(parse.children[verb], default=verb, key=lambda child: (parse.pos[child] == "PUNCT", child))
    marks = [
        mark for mark in parse.dependents(verb, "mark") if parse.word(mark - 1) != "even" or parse.word(mark) == "if"
    ]
    is_inverted = parse.word(first) in ("had", "should", "were") and parse.child(verb, "nsubj", "nsubjpass") is not None
    is_case = parse.word(first - 1) == "case" and parse.word(first - 2) == "in"
    return (
        is_case or bool(_CONDITIONS & set(map(parse.word, marks))) or (is_inverted and parse.relations[verb] == "advcl")
    )


def _mood(parse: Parse, clause: Clause) -> str | None:
    """What holds for a whole clause and those conjoined to it: a condition, or a question."""
    token, relation = clause.token, parse.relations[clause.token]
    if clause.is_noun:
        return None
    marks = set(map(parse.word, parse.dependents(token, "mark")))
    is_asked = relation == "ccomp" or (parse.lemmas[parse.heads[token]] in _ASKS and parse.heads[token] < token)
    if "whether" in marks or ("if" in marks and is_asked):
        return QUESTIONED
    if "as" in marks and marks & {"if", "though"}:
        return POSSIBLE
    conditions = [
        verb
        for verb in parse.dependents(token, "advcl")
        if not (clause.predicate in _ASKS and verb > token) and parse.word(parse.phrase(verb).start) != "as"
    ]
    if _is_condition(parse, token):
        return CONDITIONAL
    if any(_is_condition(parse, verb) for verb in conditions) and (parse.tags[token] != "VBD"):
        return CONDITIONAL
    if relation in ("root", "ccomp", "parataxis"):
        sentence = parse.sentence_tokens(token)
        stop = next((parse.words[end] for end in range(token, sentence.stop) if parse.words[end] in '?."!'), None)
        first = min([token, *parse.dependents(token, "aux", "auxpass")])
        is_inverted = (
            any(subject > first for subject in clause.topics) or parse.tags[parse.phrase(token).start][:1] == "W"
        )
        is_whole = relation == "root" and not {",", ":"} & set(parse.words[token : sentence.stop])
        if stop == "?" and (is_whole or is_inverted):
            return QUESTIONED
    if clause.topics == [IMPLIED] and parse.tags[token] == "VB" and parse.relations[token] != "conj":
        return None if _is_step(parse, clause) else INTENDED
    return None


def _is_step(parse: Parse, order: Clause) -> bool:
    """Whether an order is a step of some instructions, and not a quoted plea or a lone "Click here" in an article."""
    number, starts = parse.sentence_number(order.token), parse.sentence_starts
    if parse.word(starts[number]) == '"' or order.predicate == "let":
        return False
    near = [token for start in starts[max(number - 2, 0) : number + 3] for token in parse.sentence_tokens(start)[:60]]
    orders = [token for token in near if parse.tags[token] == "VB" and parse.child(token, "nsubj", "aux") is None]
    return len(starts) < 5 or sum(parse.heads[token] == token for token in orders) > 1


def _conjoined(parse: Parse, clause: Clause, first: Clause, context: Status) -> Status:
    """ "will eat and drink" foretells both; "did not eat or drink" denies both; "did not eat but drank" does not."""
    token = clause.token
    conjunctions = [cc for cc in parse.dependents(first.token, "cc") + parse.dependents(token, "cc") if cc < token]
    conjunction = parse.word(max(conjunctions, default=-1))
    if conjunction == "nor":
        return True, first.modality
    if parse.child(token, "nsubj", "nsubjpass") is not None or form_of(parse, clause) == "finite":
        if form_of(parse, first) in ("infinitive", "gerund"):  # "called to complain and left"
            return False, None
        keeps = parse.child(token, "nsubj", "nsubjpass") is None or parse.relations[first.token] != "root"
        return context if keeps and conjunction != "but" else (False, None)
    if form_of(parse, clause) in ("infinitive", "bare") and parse.tags[first.token] == "VBD":
        return False, INTENDED  # the parser passed over an infinitive between them
    if conjunction == "than":
        return True, first.modality
    shares_not = conjunction == "or" or (conjunction == "" and parse.child(token, "conj") is not None)
    return first.negated if shares_not else context[0] and conjunction != "but", first.modality
