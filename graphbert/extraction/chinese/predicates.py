"""Which words are events."""

from collections.abc import Set

from ..learned import is_a, log_odds
from ..parse import Parse
from ..words import word_set
from .dictionary import PLACE_ENDINGS, holds_verb, word_class

# Verbs that only introduce an event: it happens, is done, is suffered, or is caused.
HAPPENS = word_set("发生 出现 突发 爆发 暴发")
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
    针对 被 把 只见 愿 过 信息"""
)
GENERIC_NOUNS = word_set("事故 事件 案 案件 行动 活动 工作 现象 灾害 作业")
_DOERS = word_set("人员 车辆 部门 单位 队 队伍 小组 机构 现场 中心 预案")
_BEFORE_VERBS = word_set("不 没 没有 未 已 已经 将 把 被 就 又 再 先 才 无法 不得不 只好 正在 会 要 能")
_INTRODUCES = word_set("是 有 没有 无 暂无")  # as in 有三人受伤
# The log-odds that a word needs, by what the tagger took it for.
_VERB, _UNLISTED, _NOUN, _MODIFIER = -3.0, -1.0, 0.0, 1.5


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
        is_frame = word in _INTRODUCES and any(other > token for other in found)
        if is_frame or (word in GENERIC_NOUNS and token - 1 in found):  # 爆炸事故 is one event
            del found[token]
    return found


def _acts_as_verb(parse: Parse, noun: int, segment: range) -> bool:
    """Whether a word tagged as a noun is its clause's verb, as 调集 is in 迅速调集消防车."""
    tags = [parse.tags[token] if token in segment else "" for token in (noun - 1, noun + 1)]
    is_marked = tags[0] in ("AD", "SB", "LB", "DEV") or tags[1] == "AS"
    return word_class(parse.words[noun]).startswith("v") and (is_marked or parse.relations[noun] in ("root", "ccomp"))


def _is_stative(parse: Parse, token: int) -> bool:
    return parse.child(token, "cop") is not None or (parse.relations[token] == "root" and parse.pos[token] == "ADJ")


def _is_event(parse: Parse, token: int, segment: range) -> bool:
    word, relation, head = parse.words[token], parse.relations[token], parse.heads[token]
    if (
        word in _FUNCTION_WORDS
        or word.endswith("讯")
        or is_result(parse, token)
        or not word.isalpha()
        or word.isascii()
    ):
        return False
    if (
        parse.word(token - 1) in ("不", "得")
        and len(word) == 1
        and parse.tags[token - 2] == "VV"
        and token - 2 in segment
    ) and (parse.relations[token] in ("dep", "advmod:rcomp") or word in "起了到住动"):
        return False  # the 起 of 买不起
    if parse.pos[token] != "VERB" and _is_stative(parse, token):
        return min(parse.dependents(token, "cop"), default=token) in segment
    if not is_candidate(parse, token):
        return False
    if parse.pos[token] == "VERB" and (word in HAPPENS | DOES | UNDERGOES | CAUSAL_VERBS | _INTRODUCES):
        return relation not in _NOT_CLAUSES
    before, after = parse.word(token - 1), parse.word(token + 1)
    if before == "据" or (word_class(word) in ("ns", "nr", "nt") and word.endswith(PLACE_ENDINGS)):
        return False
    odds = log_odds("zh-event", word_features(parse, token))
    if after in GENERIC_NOUNS:
        return odds > _UNLISTED and word_class(word).startswith(("v", "l")) and parse.relations[token + 1] != "compound"
    if (after in _DOERS and word_class(word) == "vn") or after in ("者", "员", "原因"):
        return False  # 救援人员 tells of no rescue
    if parse.pos[token] == "VERB":
        is_marked = after in ("了", "着", "过") or before in _BEFORE_VERBS
        is_listed = word_class(word).startswith("v") or len(word) == 1
        if parse.tags[token] == "VA":
            return odds > _NOUN or before in ("很", "非常", "十分", "不")
        if is_marked or (is_listed and relation not in _NOT_CLAUSES):
            return is_marked or odds > (_VERB if len(word) > 1 else _VERB + 1)
        is_name = word.endswith(PLACE_ENDINGS) or not holds_verb(word)
        return odds > (_MODIFIER if relation in _NOT_CLAUSES or is_name else _UNLISTED)
    if _acts_as_verb(parse, token, segment):
        return odds > _UNLISTED
    if relation in ("compound", "poss", "amod") and head in segment and parse.pos[head] != "VERB":
        return False
    if relation == "obj" and parse.words[head] in HAPPENS | DOES | UNDERGOES and head in segment:
        return odds > _VERB or (parse.words[head] == "发生" and after in ("，", "。", ""))
    return odds > _NOUN or (odds > _VERB - 1 and is_a("zh-disaster", word))
