"""Which words are events."""

from collections.abc import Set
from math import inf

from ..learned import is_a, log_odds
from ..parse import Parse
from ..words import word_set
from .dictionary import PLACE_ENDINGS, holds_verb, word_class

# Verbs that only introduce an event: it happens, is done, is suffered, or is caused.
HAPPENS = word_set("发生 出现 突发 爆发 暴发")
EXISTS = word_set("有 没有 无 暂无 尚无")
DOES = word_set("进行 实施 展开 开展 予以 给予 加以 作出 做出 受")
UNDERGOES = word_set("遭到 遭受 遭遇 受到 遭")
CAUSAL_VERBS = word_set("造成 导致 致使 致 引起 引发 酿成 使得 诱发 所致 促使")

_NOT_CLAUSES = word_set(
    "aux aux:modal aux:ba auxpass cop amod compound case mark advmod advmod:rcomp advmod:dvp aux:asp aux:prtmod neg"
)
_FUNCTION_WORDS = word_set(
    """能 能够 可以 可 会 要 应 应该 应当 必须 须 得 无法 未能 没能 不能 可能 不得不 难以 有望 即将 将 据悉 据说 据
    截至 截止 包括 位于 经 经过 如下 是否 疑似 疑 为 系 使 电 讯 于是 只好 没 未 不 可见 如此 这样 如 例如 来自
    来说 看来 左右 有关 相关 本报讯 消息 往 至 距 距离 通过 按照 作为 值得 约 达 名为 属 属于 正在 沿 随着 加上
    针对 被 把 只见 预计
    肯 敢 愿意 事发 共有 相当于 简称 还有 来回 占 共计 愿 过 信息"""
)
GENERIC_NOUNS = word_set("事故 事件 案 案件 行动 活动 工作 现象 灾害 作业")
_DOERS = word_set("人员 车辆 部门 单位 队 队伍 小组 机构 现场 中心 预案")
_BEFORE_VERBS = word_set("不 没 没有 未 已 已经 将 把 被 就 又 再 先 才 无法 不得不 只好 正在 会 要 能")
_LIGHT_VERBS = HAPPENS | DOES | UNDERGOES | CAUSAL_VERBS
_TAKES_ACTION = word_set("否认 拒绝 宣布 准备 忘 忘记 计划 打算 决定 考虑 开始 停止 取消 避免 防止 阻止 禁止 要求")
_WEATHER = ("雨", "雪", "雾", "灾", "啸", "涝", "台风", "大风", "风暴")
_NO_DISASTERS = tuple("场墟区情点地源队车")  # the lexicon files 现场 and 废墟 with them
_ANY, _UNLIKELY, _LIKELY, _EVEN, _SURE, _NEVER = -inf, -3.0, -1.0, 0.0, 1.5, inf  # log-odds


def is_candidate(parse: Parse, token: int) -> bool:
    return parse.pos[token] in ("VERB", "NOUN") and parse.tags[token] != "NT"


def word_features(parse: Parse, token: int) -> list[str]:
    word, tag, relation = parse.words[token], parse.tags[token], parse.relations[token]
    before, after = parse.word(token - 1), parse.word(token + 1)
    next_tag = parse.tags[token + 1] if after else ""
    return [
        *(
            "",
            f"word {word}",
            f"first {word[0]}",
            f"last {word[-1]}",
            f"{tag} {min(len(word), 4)}",
            f"{tag} {relation}",
        ),
        *(f"before {before}", f"after {after}", f"{parse.tags[token - 1]} [{tag}]", f"[{tag}] {next_tag}"),
        *(f"{relation} of {parse.words[parse.heads[token]]}", f"{tag} listed as {word_class(word)}"),
    ]


def is_result(parse: Parse, token: int) -> bool:
    """Whether a token only completes the verb before it, as 完 does in 吃完."""
    follows_head = parse.heads[token] == token - 1 and len(parse.words[token]) == 1
    return follows_head and parse.relations[token] in ("compound:vc", "compound:vv", "advmod:rcomp")


def predicates_of(parse: Parse, segment: range, triggers: Set[int]) -> dict[int, bool]:
    """The tokens of a segment's events, each with whether it is a noun."""
    _mend_order(parse, segment)
    _mend_statement(parse, segment)
    found: dict[int, bool] = {}
    for token in segment:
        if token in triggers or _is_event(parse, token, segment):
            found[token] = (
                parse.pos[token] != "VERB"
                and not _is_stative(parse, token)
                and not _acts_as_verb(parse, token, segment)
            )
    for token in list(found):
        word = parse.words[token]
        if token in triggers:
            continue
        is_frame = word == "是" and any(other > token for other in found)
        if is_frame or (word in GENERIC_NOUNS and token - 1 in found):  # 爆炸事故 is one event
            del found[token]
    return found


def _acts_as_verb(parse: Parse, noun: int, segment: range) -> bool:
    """Whether a word tagged as a noun is its clause's verb, as 调集 is in 迅速调集消防车."""
    tags = [parse.tags[token] if token in segment else "" for token in (noun - 1, noun + 1)]
    is_marked = tags[0] in ("AD", "SB", "LB", "DEV") or tags[1] == "AS"
    is_verb = word_class(parse.words[noun]).startswith("v")
    return tags[0] == "SB" or (is_verb and (is_marked or parse.relations[noun] in ("root", "ccomp")))


def _is_stative(parse: Parse, token: int) -> bool:
    return parse.child(token, "cop") is not None or (parse.relations[token] == "root" and parse.pos[token] == "ADJ")


def _is_event(parse: Parse, token: int, segment: range) -> bool:
    word, before, after = parse.words[token], parse.word(token - 1), parse.word(token + 1)
    if word == "得" and after == "了":
        return True
    if word == "到" and after and parse.tags[token + 1] == "NT":
        return False
    if word in _FUNCTION_WORDS or word.endswith("讯") or word.isascii() or not word.isalpha() or before == "据":
        return False
    is_potential = before in ("不", "得") and token - 2 in segment and parse.tags[token - 2] == "VV"  # the 起 of 买不起
    if word == "影响" and parse.words[segment.start] == "受":
        return False
    if is_result(parse, token) or (is_potential and word in "起了到住动开出上下"):
        return False
    if parse.pos[token] != "VERB" and _is_stative(parse, token):
        return min(parse.dependents(token, "cop"), default=token) in segment
    if not is_candidate(parse, token) or (len(word) > 2 and word.endswith(PLACE_ENDINGS) and not holds_verb(word)):
        return False
    if parse.pos[token] == "VERB" and (word in _LIGHT_VERBS or word in EXISTS or word == "是"):
        return parse.relations[token] not in _NOT_CLAUSES
    odds = log_odds("zh-event", word_features(parse, token))
    if after in GENERIC_NOUNS:
        return odds > _LIKELY and word_class(word)[0] in "vl" and parse.relations[token + 1] != "compound"
    if (
        (after in _DOERS and word_class(word) == "vn")
        or after in ("者", "员", "原因", "牌")
        or (len(word) == 1 and after in ("（", "("))
        or (word == "办" and before.endswith(("急", "闻", "府")))
    ):
        return False  # 救援人员 tells of no rescue
    return odds > (
        _odds_for_verb(parse, token) if parse.pos[token] == "VERB" else _odds_for_noun(parse, token, segment)
    )


def _odds_for_verb(parse: Parse, token: int) -> float:
    """The log-odds that it needs. Those come from news of accidents, so the grammar has to speak for other verbs."""
    word, relation, before = parse.words[token], parse.relations[token], parse.word(token - 1)
    if parse.tags[token] == "VA":
        return _ANY if before in ("很", "非常", "十分", "不") else _EVEN
    if parse.word(token + 1) in ("了", "着", "过") or before in _BEFORE_VERBS:
        return _ANY
    if relation in _NOT_CLAUSES:
        return _SURE
    if word_class(word) == "?":
        return _LIKELY if holds_verb(word) and not word.endswith(PLACE_ENDINGS) else _SURE
    if word_class(word) == "n":
        return _LIKELY - 1
    is_full = parse.child(token, "obj", "ccomp") is not None and word_class(word) == "v"
    return _UNLIKELY - is_full * (relation == "root") + (len(word) == 1 and not is_full)


def _odds_for_noun(parse: Parse, token: int, segment: range) -> float:
    word, relation, head = parse.words[token], parse.relations[token], parse.heads[token]
    if _acts_as_verb(parse, token, segment):
        return _LIKELY
    if relation in ("compound", "poss", "amod") and head in segment and parse.pos[head] != "VERB":
        return _ANY if word == "伤亡" and parse.words[head] in ("报道", "报告", "消息") else _NEVER
    governor = parse.words[head] if head in segment else ""
    if relation == "obj" and (governor == "发生" or (governor in _TAKES_ACTION and holds_verb(word[0]))):
        return _ANY if token == segment[-1] else _UNLIKELY
    if is_a("zh-person", word) or len(word) == 1:
        return _EVEN
    if word.endswith(_WEATHER) or (is_a("zh-disaster", word) and not word.endswith(_NO_DISASTERS)):
        return _ANY if word.endswith(_WEATHER) else _UNLIKELY - 1
    is_cause = any(parse.words[case] in ("因", "因为", "由", "由于") for case in parse.dependents(token, "case"))
    if is_cause or (governor in _LIGHT_VERBS and (relation == "obj" or governor in CAUSAL_VERBS)):
        return _UNLIKELY
    return _LIKELY - 1 if word_class(word) == "v" and relation == "nsubj" else _EVEN


def _mend_statement(parse: Parse, segment: range) -> None:
    """燃气泄漏 is a noun and its verb, whatever the tagger says."""
    noun, verb = segment[0], segment[-1]
    if [word_class(parse.words[token]) for token in segment[:3]] != ["n", "v"] or parse.pos[noun] != "VERB":
        return
    parse.pos[noun : verb + 1], parse.tags[noun : verb + 1] = ["NOUN", "VERB"], ["NN", "VV"]
    if verb in parse.subtree(noun):
        parse.attach(verb, verb if parse.heads[noun] == noun else parse.heads[noun], parse.relations[noun])
    parse.attach(noun, verb, "nsubj")


def _mend_order(parse: Parse, segment: range) -> None:
    """洗净白菜 has a verb, though the tagger sees two nouns."""
    verb, noun = segment[0], segment[-1]
    is_verbless = all(parse.pos[token] != "VERB" for token in segment)
    if is_verbless and 2 <= len(segment) <= 4 and word_class(parse.words[verb]) == "v" and parse.heads[verb] == noun:
        parse.pos[verb], parse.tags[verb] = "VERB", "VV"
        parse.attach(verb, verb if parse.heads[noun] == noun else parse.heads[noun], parse.relations[noun])
        parse.attach(noun, verb, "obj")
