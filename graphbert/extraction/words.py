"""The little that the resolver knows about words: which name people, and of what gender."""

MALE, FEMALE, THING, GROUP = "male", "female", "thing", "group"
SPEAKER, SPEAKERS, LISTENER = "I", "we", "you"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _table(**groups: str) -> dict[str, str]:
    return {word: kind for kind, words in groups.items() for word in words.split()}


PRONOUNS = _table(
    I="i me my mine myself 我",
    we="we us our ours ourselves 我们 咱们 我們",
    you="you your yours yourself yourselves 你 您 你们",
    male="he him his himself 他",
    female="she her hers herself 她",
    thing="it its itself 它",
    group="they them their theirs themselves 他们 她们 它们 他們",
)

GENDERED_NOUNS = _table(
    male="""man boy guy gentleman father dad daddy son brother husband boyfriend uncle nephew grandfather grandpa
    grandson stepfather king prince emperor lord duke waiter actor policeman fireman salesman businessman groom monk
    priest widower fiance mr mr. sir 爸爸 父亲 儿子 哥哥 弟弟 丈夫 爷爷 叔叔 男子 男孩 男人 先生 小伙""",
    female="""woman girl lady mother mom mum mommy daughter sister wife girlfriend aunt niece grandmother grandma
    granddaughter stepmother queen princess empress duchess waitress actress hostess maid bride nun widow fiancee
    mrs mrs. ms ms. miss madam 妈妈 母亲 女儿 姐姐 妹妹 妻子 奶奶 阿姨 女子 女孩 女人 女士 小姐 姑娘""",
)

PERSON_NOUNS = _words(
    """person child kid baby teenager adult friend neighbor neighbour stranger cousin parent partner
    roommate classmate colleague coworker boss manager owner employee worker assistant secretary clerk
    cashier customer client guest passenger driver pilot captain sailor soldier general sergeant
    lieutenant colonel officer cop detective inspector sheriff agent spy guard judge lawyer attorney
    witness suspect victim thief robber killer murderer prisoner criminal doctor nurse patient surgeon
    dentist vet teacher student professor principal coach player chef cook baker farmer hunter barber
    mechanic plumber librarian artist writer author poet singer musician reporter journalist scientist
    engineer president minister senator mayor governor leader chief director servant landlord hero
    villain dog puppy cat kitten horse 老板 医生 护士 警察 民警
    老师 学生 司机 顾客 朋友 同事 孩子 老人 工人 记者 经理"""
)

GROUP_NOUNS = _words("""family team couple group crew police people class band gang staff crowd pair army""")

FIRST_NAMES = _table(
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

SPEECH_VERBS = _words(
    """say ask reply answer shout cry whisper add tell exclaim yell explain continue write 说 问 回答 喊 表示 告诉"""
)
