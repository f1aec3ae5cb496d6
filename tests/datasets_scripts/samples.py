"""A small clean file for every reader."""

import csv
import io
import json
import pickle
import zipfile
from collections.abc import Callable
from dataclasses import dataclass

from datasets_scripts import kind_of, read_table
from datasets_scripts.documents import full_text, stream_documents
from datasets_scripts.files import DataError, Source
from datasets_scripts.finding import find_files
from datasets_scripts.layouts import LAYOUTS
from datasets_scripts.layouts.nyt_graph import read_nyt_graph, read_nyt_tokens
from datasets_scripts.word_vectors import read_word_vectors

KINDS = {layout.name: layout.kind for layout in LAYOUTS}
TEXT = "工厂起火他去世"
TOKENS = ["工厂", "起火", "他", "去世"]
NYT_TOKENS = "0 order_subj\n1 吃+完_subj\n2 pay_prep_for\n"
NYT_EDGES = "0 1 3\n1 2 0.5\n0 2 1\n"


def rows_of(path, kind=(), encoding="utf-8"):
    """What `load` gives, without its cache on disk."""
    table = read_table(path, kind, encoding=encoding)
    return [(kind_of(table), row) for row in table.to_pylist()]


def by_layout(layout):
    # The layout is told from the file, as for a user, and so is the kind unless another layout has first claim.
    kind = KINDS[layout] if layout in ("cec-chains", "unlabelled", "lines", "words") else ()

    def read(path, encoding="utf-8"):
        rows = rows_of(path, kind, encoding)
        if layout == "lines":  # the ids are line numbers
            return [row["text"] for _, row in rows]
        if layout == "documents":  # they keep their extra fields
            rows = [(found, row | {"meta": None}) for found, row in rows]
        return [row["text"].split() for _, row in rows] if layout in ("text", "html", "docx", "pdf") else rows

    return read


def read_streamed(path, encoding="utf-8"):
    documents = list(stream_documents(path, encoding=encoding))
    for document in documents:
        if isinstance(document, DataError):
            raise document
    return [(full_text(document).split(), document["clusters"]) for document in documents]


def read_vectors(path, encoding="utf-8"):
    words, vectors = read_word_vectors(path, encoding=encoding)
    return list(zip(words, vectors.tolist(), strict=True))


def read_edges(path, encoding="utf-8"):
    tokens = path.with_name("encoding_with_args.csv")
    tokens.write_text(NYT_TOKENS, encoding=encoding)
    return read_nyt_graph([Source(path, encoding), Source(tokens, encoding)]).to_pylist()


def read_graph_tokens(path, encoding="utf-8"):
    if find_files(path, encoding=encoding)[0] != "edges":
        raise DataError(f"{path}: not taken for a graph")
    return list(read_nyt_tokens(Source(path, encoding)).items())


def read_synonym_pairs(path, encoding="utf-8"):
    from graphbert.graph.synonyms import read_synonyms

    return list(read_synonyms(path, encoding).items())


@dataclass
class Sample:
    """
    `form` is "jsonl", "csv", "json", "binary", "lines", or "blocks" where a blank line has a meaning. `separator` and
    `header` are those of a file of lines that is a table all the same.
    """

    layout: str | None
    name: str
    form: str
    content: object
    count: int
    read: Callable | None = None
    separator: str | None = None
    header: str | None = None

    def __post_init__(self):
        self.read = self.read or by_layout(self.layout)

    @property
    def text(self):
        if self.form == "jsonl":
            return json_lines(self.content)
        if self.form == "json":
            return json.dumps(self.content, ensure_ascii=False, indent=1) + "\n"
        return table(self.content) if self.form == "csv" else self.content

    @property
    def bytes(self):
        return self.content if self.form == "binary" else self.text.encode()


def json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def table(records, **dialect):
    file = io.StringIO()
    csv.writer(file, lineterminator="\n", **dialect).writerows([records[0], *(row.values() for row in records)])
    return file.getvalue()


def records(layout, *rows, read=None, count=2):
    """Two records, with ids."""
    content = [{"id": str(number), **row} for number, row in enumerate([*rows, *rows][:2], 7)]
    return Sample(layout, "rows.jsonl", "jsonl", content, count, read)


def spreadsheet(layout, *columns, read=None):
    content = [{name: value.format(number) for name, value in columns} for number in (7, 8)]
    return Sample(layout, "rows.csv", "csv", content, 2, read)


def conllu_line(number, word, head, misc="_"):
    return f"{number}\t{word}\t{word}\tVERB\tVV\t_\t{head}\tdep\t_\t{misc}\n"


def docx(body):
    """The least that makes a Word file."""
    file, namespace = io.BytesIO(), "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>')
    return file.getvalue()


def pdf(*pages):
    """The least that makes a PDF, with a line of text on each page."""
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * page} 0 R" for page in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for stream in (f"BT /F 12 Tf 20 50 Td ({text}) Tj ET" for text in pages):
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Resources{font}/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n".encode()


EVENT = {"subject": "X", "predicate": "吃", "object": "面", "negated": False, "start": 3, "document": "d"}
SENTENCE = '她说 "no, never"; 走了.'
STORY = [(f"sentence{number}", SENTENCE) for number in range(1, 6)]
CEC = """<?xml version="1.0" encoding="UTF-8"?>
<Body><Content><Paragraph>
<Sentence><Event eid="e1"><Object sid="s1">工厂</Object>
  <Denoter type="emergency">起火</Denoter></Event></Sentence>
<Sentence><Event eid="e2">他<Denoter type="stateChange">去世</Denoter></Event></Sentence>
</Paragraph></Content></Body>
"""
CONLLU = "".join(
    f"# newdoc id = {name}\n{conllu_line(1, '他', 2, 'Entity=(1-person)')}{conllu_line(2, '去世', 0)}\n"
    for name in "ab"
)
TOKEN = {"word": "走", "lemma": "走", "pos": "VERB", "tag": "VV", "relation": "root", "entity": ""}
E_CARE = {"index": "a", "premise": "Rain fell.", "ask-for": "effect", "label": 0}
E_CARE |= {"hypothesis1": "The road got wet.", "hypothesis2": "The road got dry."}
NYT_EVENT = ("吃+完", "吃", "prep_at", "he", None, "home")
CLOZE = "我们|pack|bag\nHOLDOUT_SEP\nwe|reach|city\nNEG_SEP\ncat|eat|fish\nit|rain|\nDOC_SEP\n"
CASIE_EVENT = {"subtype": "a", "nugget": {"startOffset": 2, "endOffset": 4, "text": "起火"}}
MARK = {"start": 2, "end": 4, "text": "起火", "labels": ["a"]}
TRIPLE = "subject|predicate|object"

SAMPLES = {
    "questions": records("questions", {"context": [EVENT], "candidates": ["她吃了。", EVENT], "label": 1}),
    "chains": records("chains", {"events": [EVENT, "她走了。"]}),
    "stories": records("stories", {"sentences": ["她来了。", "She left."]}),
    "stories-csv": spreadsheet("stories", ("storyid", "{}"), *STORY),
    "story-cloze": spreadsheet(
        "story-cloze",
        ("InputStoryid", "{}"),
        *((f"InputSentence{number}", SENTENCE) for number in range(1, 5)),
        *((f"RandomFifthSentenceQuiz{number}", f"End {number}.") for number in (1, 2)),
        ("AnswerRightEnding", "2"),
    ),
    "e-care": Sample("e-care", "a.jsonl", "jsonl", [E_CARE, E_CARE | {"index": "b", "ask-for": "cause"}], 2),
    "nyt": Sample("nyt", "dev.txt", "binary", pickle.dumps([([NYT_EVENT], [NYT_EVENT, list(NYT_EVENT)], 1)] * 2, 2), 2),
    "nyt-tokens": Sample(
        "nyt-graph", "encoding_with_args.csv", "lines", NYT_TOKENS, 3, read_graph_tokens, " ", "id token"
    ),
    "nyt-edges": Sample("nyt-graph", "data2.csv", "lines", NYT_EDGES, 3, read_edges, " ", "source target weight"),
    "triggers": records("triggers", {"text": TEXT, "events": [{"start": 2, "end": 4, "type": "火灾"}]}),
    "triggers-csv": spreadsheet("triggers", ("id", "{}"), ("events", '[{{"start": 2, "end": 4}}]'), ("text", TEXT)),
    "duee": records(
        "duee", {"text": TEXT, "event_list": [{"event_type": "a", "trigger": "起火", "trigger_start_index": 2}]}
    ),
    "fewfc": records(
        "fewfc",
        {"content": TEXT, "events": [{"type": "a", "mentions": [{"word": "起火", "span": [2, 4], "role": "trigger"}]}]},
        {"content": TEXT, "events": [{"type": "a", "trigger": {"word": "起火", "span": [2, 4]}}]},
    ),
    "omnievent": records(
        "omnievent",
        {"text": TEXT, "events": [{"type": "a", "triggers": [{"trigger_word": "起火", "position": [2, 4]}]}]},
    ),
    "oneie": records(
        "oneie",
        {"tokens": TOKENS, "event_mentions": [{"event_type": "a", "trigger": {"text": "起火", "start": 1, "end": 2}}]},
    ),
    "dygie": records(
        "dygie",
        {"doc_key": "d", "sentences": [TOKENS], "events": [[[[1, "a"]]]]},
        {"sentence": TOKENS, "s_start": 4, "event": [[[5, 5, "a"]]]},
    ),
    "casie": records("casie", {"content": TEXT, "cyberevent": {"hopper": [{"events": [CASIE_EVENT]}]}}),
    "doccano": records(
        "doccano",
        {"text": TEXT, "label": []},
        {"text": TEXT, "entities": [{"label": "a", "start_offset": 2, "end_offset": 4}]},
    ),
    "label-studio": records(
        "label-studio", {"data": {"text": TEXT}, "annotations": [{"result": [{"type": "labels", "value": MARK}]}]}
    ),
    "event-table": spreadsheet(
        "event-table", ("chain", "{}"), ("predicate", "吃"), ("negated", "TRUE"), ("text", SENTENCE)
    ),
    "html": Sample("html", "a.html", "lines", f"<h1>{TEXT}</h1>\n<p>She\nleft.</p>\n", 1),
    "docx": Sample("docx", "a.docx", "binary", docx(f"<w:p><w:r><w:t>{TEXT}</w:t></w:r></w:p>"), 1),
    "pdf": Sample("pdf", "a.pdf", "binary", pdf("She left."), 1),
    "unlabelled": records("unlabelled", {"text": TEXT}),
    "lines": Sample("lines", "news.txt", "lines", f"{TEXT}\nShe left.\n", 2),
    "conll": Sample("conll", "train.txt", "blocks", "sid:a\n起 0 B-a\n火 1 E-a\n\n他 0 O\n走 1 S-b\n", 2),
    "cec": Sample("cec", "fire.xml", "lines", CEC, 2),
    "cec-chains": Sample("cec-chains", "fire.xml", "lines", CEC, 1),
    "conllu": Sample("conllu", "a.conllu", "blocks", CONLLU, 2),
    "documents": records(
        "documents",
        {"text": TEXT, "clusters": [[[0, 2], [4, 5]]]},
        {"text": "走", "tokens": [{**TOKEN, "head": 0, "start": 0, "opens_sentence": True}]},
    ),
    "documents-csv": spreadsheet("documents", ("id", "{}"), ("clusters", "[[[0, 1]]]"), ("text", SENTENCE)),
    "text": Sample("text", "story.txt", "lines", f"{TEXT}\nShe left.\n", 1),
    "triples": Sample(
        "triples",
        "a.txt",
        "blocks",
        "我们|pack|bag\nwe|board|\n\n|rain|\n|stop|\nit|dry|\nwe|go|\n",
        2,
        None,
        "|",
        TRIPLE,
    ),
    "weber-cloze": Sample("weber-cloze", "a.txt", "lines", CLOZE * 2, 2, None, "|", TRIPLE),
    "hard-similarity": Sample(
        "hard-similarity",
        "a.txt",
        "lines",
        "厨师|beat|eggs|a|b|c|d|e|f|g|h|i\n" * 3,
        3,
        None,
        "|",
        "|".join([TRIPLE] * 4),
    ),
    "transitive-similarity": Sample(
        "transitive-similarity",
        "a.txt",
        "lines",
        "她|sing|song|a|b|c|5.25\n" * 3,
        3,
        None,
        "|",
        f"{TRIPLE}|{TRIPLE}|score",
    ),
    "contrasts": records("contrasts", {"similar": [EVENT, "a b"], "dissimilar": ["c d", EVENT]}),
    "rated-pairs": records("rated-pairs", {"pair": [EVENT, "a b"], "rating": 4.5}),
    "lexicon": records(
        "lexicon", {"word": "打", "senses": [["买"], ["军"]], "names": ["打#1", "打#2"]}, {"word": "火"}
    ),
    "lexicon-csv": spreadsheet("lexicon", ("word", "词{}"), ("frequency", "{}")),
    "hownet-senses": Sample("hownet-senses", "a.txt", "lines", "打 2 2 军 攻打 1 买\n释放 2 1 释放 1 发送\n", 2),
    "hownet-words": Sample("hownet-words", "a.txt", "lines", "打\n军 攻打 买\n工厂\n设施 制造\n火\n火 发怒\n", 3),
    "sense-map": Sample("sense-map", "a.txt", "lines", "打 打#1 打#3\n火 火#1\n", 2),
    "words": Sample("words", "a.txt", "lines", "云计算 5 n\nstep down\n走水\t着火\t流 水\n", 3),
    # Readers that are no layouts.
    "word2vec": Sample(None, "a.vec", "lines", "2 3\n火 0.5 -1 2e-3\nwe 1 2 3\n", 2, read_vectors),
    "glove": Sample(None, "a.txt", "lines", "火 0.5 -1 2e-3\n. . . 1 2 3\n", 2, read_vectors),
    "synonyms": Sample(None, "a.json", "json", {"购买": "买", "eat": ["devour"]}, 2, read_synonym_pairs),
    "synonyms-csv": spreadsheet(None, ("source", "买{}"), ("target", "buy"), read=read_synonym_pairs),
    "extract-rows": records(None, {"content": TEXT, "clusters": [[[0, 2]]]}, {"sentences": TOKENS}, read=read_streamed),
    "extract-csv": spreadsheet(None, ("id", "{}"), ("text", SENTENCE), read=read_streamed),
    "extract-text": Sample(None, "a.md", "lines", f"{TEXT}\nShe left.\n", 1, read_streamed),
    "extract-conllu": Sample(None, "a.conllu", "blocks", CONLLU, 2, read_streamed),
    "extract-cec": Sample(None, "a.xml", "lines", CEC, 1, read_streamed),
}


def save(folder, name, content):
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path
