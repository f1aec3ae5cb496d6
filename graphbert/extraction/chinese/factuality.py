"""Whether the text says that an event happened, that it did not, or neither.

A segment is read from left to right. A negation reaches the next event, and a modal word the segment's end.
"""

import re

from ..clause import CONDITIONAL, FUTURE, INTENDED, QUESTIONED, Clause
from ..parse import Parse
from ..words import word_set, word_table
from .predicates import CAUSAL_VERBS, DOES, EXISTS, GENERIC_NOUNS, HAPPENS, UNDERGOES

_NEGATION = re.compile(
    "[幸尚并从暂均都也还仍毫绝决永]?(?:不|未|没有?|无)(?:能够?|法|力|人|一人?|曾|再|会|要|予|肯|愿意?|敢|想|准|许|得|可|必|用|见)?"
    "|别|勿|切勿|难以|暂难|差点儿?|差一点|险些|来不及|并非|从来不"
)
# A 不 before one of these denies nothing: 不小心打碎, 不久.
_NOT_DENIED = word_set(
    "小心 慎 幸 久 断 少 仅 但 料 停 禁 由 光 只 过 管 论 同 时 一会儿 得不 得已 顾 经意 知不觉 约而同 明 详"
)
_DENYING_VERBS = word_set(
    "拒绝 拒 否认 避免 防止 阻止 禁止 严禁 制止 取消 放弃 忘 忘记 免于 免遭 排除 预防 以免 以防 防"
)
# Under a negation, all that follows these is denied too: 未造成人员伤亡和房屋倒塌.
_TRANSPARENT = (
    HAPPENS
    | DOES
    | UNDERGOES
    | CAUSAL_VERBS
    | word_set("去 来 见 看到 见到 听说 发现 接到 收到 有 报告 想 打算 同意 允许 让 得到 获得 采取 完成")
)
_NEW_CLAUSE = word_set("就 便 而 但 但是 却 才 只好 而是 后 之后 以后 时 于是 所以 因此 反而 不过")
_MODALS = word_table(
    possible="""可能 或许 也许 大概 估计 恐怕 恐 疑 疑似 怀疑 涉嫌 似乎 好像 据传 传闻 担心 认为 以为 或将 可以 可
 容易 易""",
    intended="""计划 打算 准备 拟 想 想要 要 希望 决定 试图 企图 意图 欲 争取 力争 要求 呼吁 吁请 建议 敦促 责令 命令 劝
    请 请求 提醒 应 应该 应当 必须 须 需 需要 务必 为了 以便 以免 以防 防止 预防 确保 承诺 答应 同意 考虑 威胁 扬言
    旨在 愿意 邀请 申请 号召""",
    future="""将 将要 将会 即将 会 不会 预计 有望 定于 快要 就要 明天 明日 明年 明晚 后天 下周 下月 下个月 未来
    今后 届时""",
    conditional="如果 若 假如 要是 一旦 倘若 万一 假使 只要 除非 否则 即使 如若 若是",
    questioned="是否 能否 有没有 有无 会不会 是不是 难道",
)
_UNKNOWN = re.compile("不明|不详|不清楚|未知|有待")
_POTENTIAL = re.compile("(.{1,2})不([起到了开动出上下住见着完成清懂通进去来掉走])[来去]?")
_IDIOMS = word_set("对 看 忍 禁 了 想 说 怪 恨 巴 免 少 差")
_FUSED = re.compile("(?:尚未|并未|未能|未|没|无法|无人|无|不)(?=.)")


def mark_factuality(parse: Parse, sentence: list[range], found: dict[int, Clause]) -> None:
    """Set `negated` and `modality` in one sentence."""
    lasting = None
    for segment in sentence:
        clauses = [found[token] for token in segment if token in found]
        has_subject = any(token in segment for clause in clauses for token in clause.topics)
        if lasting != CONDITIONAL and (
            has_subject or {"了", "已", "已经", "但"} & set(parse.words[segment.start : segment.stop])
        ):
            lasting = None
        lasting = _mark_segment(parse, segment, found, lasting)
        text = "".join(parse.words[segment.start : segment.stop])
        is_question = parse.word(segment.stop) in ("？", "?") or text.endswith("吗")
        for clause in clauses:
            _split_negation(parse, clause)
            if is_question or (_UNKNOWN.search(text) and "伤亡" in clause.predicate):
                clause.modality = QUESTIONED
        for verb in clauses:
            for event in verb.carries:
                if event.token < verb.token:  # 爆炸没有发生
                    event.negated, event.modality = event.negated or verb.negated, verb.modality


def _mark_segment(parse: Parse, segment: range, found: dict[int, Clause], modality: str | None) -> str | None:
    """Return the modality that goes on into the next segment."""
    negated = reaches_end = False
    cue = segment.start
    for token in segment:
        word, clause = parse.words[token], found.get(token)
        clause = None if clause and clause.carries and word in EXISTS else clause
        if word in _NEW_CLAUSE and parse.tags[token] != "VV":
            negated = reaches_end = False
        elif parse.tags[token] == "DEC" and not reaches_end and cue in parse.subtree(parse.heads[token]):
            negated, modality = False, modality if modality == CONDITIONAL else None  # 未系安全带的司机受伤
        is_negation = _is_negation(parse, token)
        if clause is not None:
            clause.negated, clause.modality = negated != is_negation, modality
            is_named = clause.is_noun or parse.word(token + 1) in GENERIC_NOUNS
            if is_named and any(
                word in ("这", "该", "此", "这次", "此次", "这起") for word in parse.words[max(cue, token - 4) : token]
            ):
                clause.modality = None  # 认为这起袭击 takes the attack for granted
            if is_negation:  # 没有钱
                clause.predicate = "是" if word == "并非" else "有"
                continue
            reaches_end |= negated and word in _TRANSPARENT
            goes_on = parse.word(token + 1) in ("、", "或", "和", "及", "或者") or (
                clause.is_noun and token < segment[-1]
            )
            negated = negated and (reaches_end or goes_on)
        if is_negation:
            is_double = negated and not any(each in found for each in range(cue, token))  # 不能不去
            negated, cue = not is_double, token
        elif word in _DENYING_VERBS and parse.tags[token] != "NN":
            negated, reaches_end, cue = not (clause and clause.negated), True, token
        if (found_modality := _modality(parse, token, segment, negated)) and modality != CONDITIONAL:
            modality, cue = found_modality, token
    return (
        modality
        if modality in (CONDITIONAL, FUTURE, INTENDED) and parse.words[segment.start] not in ("为了", "为")
        else None
    )


def _is_negation(parse: Parse, token: int) -> bool:
    word, before, after = parse.words[token], parse.word(token - 1), parse.word(token + 1)
    if not _NEGATION.fullmatch(word) or (word == "别" and parse.tags[token] != "AD"):
        return False
    if word == "不":
        is_amount = after in ("到", "足", "满") and token + 2 < len(parse.tags) and parse.tags[token + 2] == "CD"
        is_potential = parse.tags[token - 1] == "VV" and _POTENTIAL.fullmatch(f"{before}不{after}")
        return not (after in _NOT_DENIED or is_amount or is_potential or before == after)
    return not (word.startswith("没") and after in ("多久", "想到", "过"))


def _modality(parse: Parse, token: int, segment: range, negated: bool) -> str | None:
    word, tag = parse.words[token], parse.tags[token]
    if word in ("为", "以") and token == segment.start and token + 1 in segment and parse.tags[token + 1] == "VV":
        return INTENDED
    if word == "如" and tag == "CS":
        return CONDITIONAL
    if word.startswith(("下周", "下星期")):
        return FUTURE
    modality = _MODALS.get(word)
    rest = parse.words[token + 1 : segment.stop]
    if (word == "将" and (tag == "BA" or "了" in rest)) or (word in ("可以", "可") and negated):
        return None
    if word in ("可", "易") and tag != "VV":
        return None
    is_noun = tag in ("NN", "M") and (parse.relations[token] != "nsubj" or word == "会")
    is_done = modality in (INTENDED, FUTURE) and "了" in rest[1:-1]  # 按计划完成了任务
    return (
        None
        if is_done or (is_noun and modality != FUTURE) or (word == "会" and (tag != "VV" or rest[:1] == ["车"]))
        else modality
    )


def _split_negation(parse: Parse, clause: Clause) -> None:
    """A negation within the word or after it: 找不到, 买 不 起."""
    token = clause.token
    word = parse.words[token]
    spread = word + parse.word(token + 1) + parse.word(token + 2) * (parse.word(token + 1) == "不")
    potential = _POTENTIAL.fullmatch(word) or _POTENTIAL.fullmatch(spread)
    if potential and potential[1] not in _IDIOMS and not clause.is_noun:
        result = "" if potential[2] in "起了" else potential[2]
        clause.predicate, clause.negated = potential[1] + result, not clause.negated
    elif word in (
        "不是",
        "不在",
        "不见",
        "未见",
        "未获",
        "不知",
        "不知道",
        "没到",
        "没来",
        "没带",
        "没想到",
    ) or word.startswith(("尚未", "未能")):
        clause.predicate, clause.negated = _FUSED.sub("", word, count=1), True


def denies(prefix: str) -> bool:
    """Whether the part of a word that stands before a trigger negates it, as 无 does in 无伤亡."""
    return _NEGATION.fullmatch(prefix) is not None
