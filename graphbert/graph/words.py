"""Words and their base forms, for looking them up where there is no parser."""

import re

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
BASE_FORMS = {
    form: base for base, forms in (entry.split(":") for entry in _IRREGULAR_VERBS.split()) for form in forms.split(",")
}
ENDINGS = (("ied", "y"), ("ies", "y"), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", ""), ("s", ""), ("es", ""))
_WORD = re.compile(r"[a-z0-9]+|[^\W\d_]")


def words_of(text: str) -> list[str]:
    """Lower-cased words, with each Chinese character as one."""
    return _WORD.findall(text.lower())


def base_forms(word: str) -> list[str]:
    """What an English word may be a form of, likeliest first."""
    stems = [word.removesuffix(ending) + added for ending, added in ENDINGS if word[2:].endswith(ending)]
    undoubled = [stem[:-1] for stem in stems if stem[-1] == stem[-2]]
    return [BASE_FORMS.get(word, word), word, *stems, *undoubled]


def is_past(word: str) -> bool:
    return word in BASE_FORMS or word[2:].endswith("ed")


def is_chinese(text: str) -> bool:
    return bool(re.search(r"[\u4e00-\u9fff]", text))
