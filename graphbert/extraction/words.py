"""The closed classes of words that the resolver knows: pronouns, and what gives a gender."""

MALE, FEMALE, THING, GROUP = "male", "female", "thing", "group"
SPEAKER, SPEAKERS, LISTENER = "I", "we", "you"


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def word_table(**groups: str) -> dict[str, str]:
    return {word: kind for kind, words in groups.items() for word in words.split()}


PRONOUNS = word_table(
    I="i me my mine myself 我",
    we="we us our ours ourselves 我们 咱们 我們",
    you="you your yours yourself yourselves 你 您 你们",
    male="he him his himself 他",
    female="she her hers herself 她",
    thing="it its itself 它",
    group="they them their theirs themselves 他们 她们 它们 他們",
)

GENDERED_NOUNS = word_table(
    male="""man boy guy gentleman father dad daddy son brother husband boyfriend uncle nephew grandfather grandpa
    grandson stepfather king prince emperor lord duke waiter actor policeman fireman salesman businessman groom monk
    priest widower fiance mr mr. sir 爸爸 父亲 儿子 哥哥 弟弟 丈夫 爷爷 叔叔 男子 男孩 男人 先生 小伙""",
    female="""woman girl lady mother mom mum mommy daughter sister wife girlfriend aunt niece grandmother grandma
    granddaughter stepmother queen princess empress duchess waitress actress hostess maid bride nun widow fiancee
    mrs mrs. ms ms. miss madam 妈妈 母亲 女儿 姐姐 妹妹 妻子 奶奶 阿姨 女子 女孩 女人 女士 小姐 姑娘""",
)

PETS = word_set("dog puppy cat kitten horse")
# A later sentence may call anybody, or any firm, by one of these.
ANY_PERSON = word_set("man woman boy girl suspect defendant attacker teenager teen youth 男子 女子 嫌疑人")
# Or somebody who was named, by one of these: "Anna Berg won. The novelist wept."
EPITHETS = word_set(
    """novelist author writer poet singer actor actress artist musician star striker midfielder champion athlete
    billionaire entrepreneur founder executive politician senator lawmaker scientist researcher"""
)
ANY_FIRM = word_set(
    """company firm group business corporation manufacturer maker carmaker automaker retailer airline carrier bank
    lender insurer chain startup operator vendor provider supplier utility giant brand agency bureau organization
    organisation charity club 公司 企业 集团"""
)

GROUP_NOUNS = word_set("""family team couple group crew police people class band gang staff crowd pair army""")

FIRST_NAMES = word_table(
    male="""aaron adam ahmed alan albert andrew andy anthony arthur ben benjamin bill billy bob bobby brad brian bruce
    carl carlos charles charlie dan daniel danny dave david dennis donald doug ed eddie edward eric ethan frank fred
    gary george greg harold harry henry howard ian ivan jack jacob jake james jason jeff jeremy jerry jim jimmy joe
    joey john johnny jonathan jose joseph josh juan justin keith ken kevin kyle larry leo liam louis luke marcus mark
    martin matt matthew michael mike nathan neil nick noah oliver omar oscar patrick paul pete peter phil philip ralph
    ray richard rick rob robert roger ron roy ryan samuel scott sean simon stephen steve steven ted thomas tim timmy
    todd tom tommy tony tyler victor vincent walter will william""",
    female="""abby alice allie amanda amber amelia amy angela ann anna anne annie ashley barbara becky beth betty
    brenda carla carol caroline carrie catherine charlotte chloe christine cindy claire clara diana donna dorothy
    elena eliza elizabeth ella ellen emily emma erin eva fatima gina grace hannah helen holly irene isabel jane janet
    jen jennifer jenny jessica jill joan judy julia julie karen kate katherine kathy katie kay kelly kim laura lauren
    lily linda lisa liz lucy maggie margaret maria marie martha mary megan melissa mia michelle molly nancy natalie
    nicole nina nora olivia pam rachel rebecca rita rose ruth sally samantha sandra sara sarah sophia sophie stacy sue
    susan tara tina victoria wendy zoe""",
)

SPEECH_VERBS = word_set(
    """say ask reply answer shout cry whisper add tell exclaim yell explain continue write 说 问 回答 喊 表示 告诉
    称 介绍 报道 透露 指出 获悉 显示"""
)

# 小王, 老李. These cannot also start a common word, so a segmenter can be told of them.
NICKNAMES = frozenset(prefix + name for prefix in "小老" for name in "王李张刘陈杨赵吴徐孙朱胡郭何罗郑梁谢宋唐韩冯邓曹")


def is_nickname(word: str) -> bool:
    is_other = len(word) == 2 and word[0] in "小老阿" and word[1] in "黄周马林高明红华强丽芳美军刚伟杰敏静燕"
    return is_other or word in NICKNAMES
