import sys
from types import SimpleNamespace

import pytest

from datasets_scripts import DataError, hownet, load
from datasets_scripts import corpora as homes

SENSES = "打 2 2 军 攻打 1 买 \n释放 2 1 释放 1 发送 \n"
WORDS = "\n没有 词 \n打\n军 攻打 买 \n工厂\n设施 制造 \n"
COMBINED = {"打": [["军", "攻打"], ["买"]], "释放": [["释放"], ["发送"]], "工厂": [["设施", "制造"]]}


def senses_of(rows):
    return {row["word"]: row["senses"] for row in rows}


@pytest.fixture
def files(tmp_path):
    def write(*contents):
        paths = [tmp_path / f"{number}.txt" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_text(content, encoding="utf-8")
        return paths

    return write


@pytest.mark.parametrize("order", [1, -1])
def test_sources_combine_in_any_order(files, order):
    rows = hownet.load_lexicon(files(SENSES, WORDS, "工厂\n新词\n")[::order])
    assert senses_of(rows) == {**COMBINED, "新词": [[]]}


@pytest.mark.parametrize(
    "content", [WORDS.replace(" \n", "\n"), WORDS.replace("\n", " \n") + "\n\n", WORDS.split("\n", 2)[2]]
)
def test_an_edited_file_of_word_pairs_reads_the_same(files, content):
    assert senses_of(load(files(content)[0])) == {"打": [["军", "攻打", "买"]], "工厂": [["设施", "制造"]]}


def test_a_word_list_may_hold_phrases_frequencies_and_sememes(files):
    rows = hownet.load_lexicon(files("step down\n\n 云计算 5 n\nboeing 737\n走水\t着火\t流 水\n"))
    assert senses_of(rows) == {"step down": [[]], "云计算": [[]], "boeing 737": [[]], "走水": [["着火"], ["流", "水"]]}


@pytest.mark.parametrize(
    "content",
    [
        "云计算 n\n区块链\n大数据 nz\n物联网\n5G网络 n\nwifi\n",
        "云计算\n区块链 3\n大数据\n物联网 12\n5G网络\nwifi 8\n",
        "云计算 n\n区块链 n\n大数据\tnz\n物联网 3 n\n5G网络 n\nwifi eng\n",
    ],
)
def test_a_jieba_dictionary_needs_neither_frequencies_nor_tags(files, content):
    expected = ["云计算", "区块链", "大数据", "物联网", "5G网络", "wifi"]
    assert senses_of(hownet.load_lexicon(files(content))) == {word: [[]] for word in expected}


def test_a_sense_map_names_its_senses(files):
    rows = hownet.load_lexicon(files("打 打#1 打#3\n火 火#1\n", SENSES))
    assert rows[0] == {"word": "打", "senses": COMBINED["打"], "names": ["打#1", "打#3"]}
    assert rows[1] == {"word": "火", "senses": [[]], "names": ["火#1"]}


@pytest.mark.parametrize("line", ["火 2 1 火", "火 1 2 火", "火 1 1 火 焰", "火"])
def test_wrong_counts_are_refused(files, line):
    with pytest.raises(DataError, match="line 3: expected '火'"):
        load(files(SENSES + line)[0])


def test_the_public_files_are_fetched_by_default(served, monkeypatch):
    folder, url = served
    monkeypatch.setattr(homes, "GITHUB", url)
    with pytest.raises(DataError, match=r"cannot download .* --lexicon"):
        hownet.load_lexicon()
    for name, content in zip(homes.HOWNET_FILES, (SENSES, WORDS), strict=True):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(content, encoding="utf-8")
    assert senses_of(hownet.load_lexicon()) == senses_of(load("hownet")) == COMBINED
    (folder / "own.txt").write_text("新词\n", encoding="gbk")
    assert senses_of(hownet.load_lexicon(["hownet", folder / "own.txt"], "gbk")) == {**COMBINED, "新词": [[]]}


def test_openhownet_senses_are_ordered_and_merged(monkeypatch):
    def sense(number, *sememes):
        return SimpleNamespace(No=number, Def=str(sememes), get_sememe_list=lambda: {Sememe(zh) for zh in sememes})

    class Sememe:
        def __init__(self, zh):
            self.zh = zh

    senses = [sense("03", "买"), sense("02", "攻打", "军"), sense("01", "攻打", "军")]
    dictionary = SimpleNamespace(get_zh_words=lambda: ["打", ""], get_sense=lambda word, language: senses)
    monkeypatch.setitem(sys.modules, "OpenHowNet", SimpleNamespace(HowNetDict=lambda: dictionary))
    assert senses_of(hownet.load_lexicon(["openhownet"])) == {"打": COMBINED["打"]}
    monkeypatch.setitem(sys.modules, "OpenHowNet", None)
    with pytest.raises(DataError, match="pip install"):
        hownet.load_lexicon(["openhownet"])


def test_the_real_files(corpora):
    senses = senses_of(hownet.load_lexicon([corpora / "hownet"]).to_list())
    assert (len(senses), len(senses["打"])) == (126_935, 31)
