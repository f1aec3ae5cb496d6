"""Finds the node for an event that a user typed, without a parser."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from datasets_scripts.events import event_text
from datasets_scripts.files import Row

from .nodes import UNKNOWN, event_of_key

_IRREGULAR_VERBS = """be:am,is,are,was,were,been have:has,had do:does,did,done go:went,gone eat:ate,eaten buy:bought
become:became begin:began,begun bite:bit,bitten blow:blew,blown break:broke,broken bring:brought build:built
catch:caught choose:chose,chosen come:came dig:dug draw:drew,drawn drink:drank,drunk drive:drove,driven feed:fed
fall:fell,fallen feel:felt fight:fought find:found flee:fled fly:flew,flown forget:forgot,forgotten get:got,gotten
forgive:forgave freeze:froze,frozen give:gave,given grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held
keep:kept know:knew,known lay:laid lead:led leave:left lend:lent light:lit lose:lost make:made mean:meant meet:met
pay:paid ride:rode,ridden ring:rang,rung rise:rose run:ran say:said see:saw,seen seek:sought sell:sold send:sent
shake:shook shoot:shot sing:sang,sung sink:sank sit:sat sleep:slept slide:slid speak:spoke,spoken spend:spent
stand:stood steal:stole,stolen stick:stuck strike:struck sweep:swept swim:swam take:took,taken teach:taught
tear:tore,torn tell:told think:thought throw:threw,thrown understand:understood wake:woke,woken wear:wore,worn win:won
write:wrote,written"""
_BASE_FORMS = {
    form: base for base, forms in (entry.split(":") for entry in _IRREGULAR_VERBS.split()) for form in forms.split(",")
}
_ENDINGS = (("ied", "y"), ("ies", "y"), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", ""), ("s", ""), ("es", ""))
_AUXILIARIES = {"be", "have", "do"}
_BEFORE_NOUNS = {"a", "an", "the", "his", "her", "my", "their", "our", "your", "some", "in", "on", "at", "for", "of"}
_OBJECT_PRONOUNS = {"x", "him", "me", "us"}
_NEGATION = re.compile(r"\bnot\b|n['’]t\b|\bnever\b|\bcannot\b|(?:不|没有?|未)$")
_WORD = re.compile(r"[a-z0-9]+|[^\W\d_]")
_NODES_COMPARED = 500  # under the whole-event key, one predicate may have very many
_LONGEST_PREDICATE = 4  # words, or Chinese characters


def words_of(text: str) -> list[str]:
    """Lower-cased words, with each Chinese character as one."""
    return _WORD.findall(text.lower())


def base_forms(word: str) -> list[str]:
    """What an English word may be a form of, likeliest first."""
    stems = [word.removesuffix(ending) + added for ending, added in _ENDINGS if word[2:].endswith(ending)]
    undoubled = [stem[:-1] for stem in stems if stem[-1] == stem[-2]]
    return [_BASE_FORMS.get(word, word), word, *stems, *undoubled]


class Matcher:
    def __init__(self, nodes: pa.Array, key: str, synonyms: Mapping[str, str], popularity: np.ndarray) -> None:
        self.nodes, self.key = nodes, key
        self.by_predicate: dict[str, list[int]] = {}
        self.by_words: dict[str, int] = {}
        keys = nodes.to_pylist()
        for node in np.argsort(-popularity, kind="stable").tolist():
            event = event_of_key(keys[node], key)
            self.by_words.setdefault(event_text(event).lower(), node)
            self.by_predicate.setdefault(event["predicate"] or event["text"], []).append(node)
        self.spellings = {tuple(words_of(name)): name for name in self.by_predicate}
        self.spellings |= {tuple(words_of(word)): kept for word, kept in synonyms.items() if kept in self.by_predicate}

    def match(self, text: str) -> int:
        """The node of the first verb in `text` that the graph knows, with the same negation; else `UNKNOWN`."""
        if (text := text.lower()) in self.by_words:
            return self.by_words[text]
        matches = list(_WORD.finditer(text))
        words = [match[0] for match in matches]
        found = [(place, name) for place in range(len(words)) if (name := self._predicate_at(words, place))]
        if not found:
            return UNKNOWN
        # An opening word is usually the subject, and an auxiliary usually leads to a verb.
        place, name = min(found, key=lambda item: (item[0] == 0 and words[0].isascii(), item[1] in _AUXILIARIES))
        following = words[place + 1 :]
        if name == "do" and following[:1] == ["not"]:
            return UNKNOWN
        reach = matches[place + 1].end() if name in _AUXILIARIES and following else matches[place].start()
        negated = bool(_NEGATION.search(text[:reach].rstrip()))
        commonest = self.by_predicate[name][:_NODES_COMPARED]
        events = {node: event_of_key(self.nodes[node].as_py(), self.key) for node in commonest}
        fitting = [node for node, event in events.items() if bool(event["negated"]) == negated]
        return max(fitting, key=lambda node: _fit(events[node], words, place), default=UNKNOWN)

    def _predicate_at(self, words: list[str], place: int) -> str | None:
        if place and words[place - 1] in _BEFORE_NOUNS:
            return None
        rests = [words[place + 1 : place + length] for length in range(_LONGEST_PREDICATE, 0, -1)]
        spellings = ((form, *rest) for rest in rests for form in base_forms(words[place]))
        return next((self.spellings[spelling] for spelling in spellings if spelling in self.spellings), None)


def _fit(event: Row, words: list[str], place: int) -> int:
    """How well a node's role and participants agree with the words around the verb at `place`."""
    before, after = words[:place], words[place + 1 :]
    passive = "被" in before or (words[place].endswith("ed") and any(_BASE_FORMS.get(word) == "be" for word in before))
    affected = "x" not in before and (bool(_OBJECT_PRONOUNS.intersection(after)) or after[-1:] == ["her"])
    role_fits = (event["role"] != "subj") == (passive or affected)
    named = (event[slot] for slot in ("subject", "object", "preposition", "indirect_object"))
    return 4 * role_fits + sum(1 if word in words else -1 for word in named if word and word != "X")
