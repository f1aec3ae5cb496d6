"""Word, PDF and HTML files as documents."""

import sys

import pytest

from datasets_scripts import DataError, files
from datasets_scripts.documents import stream_documents
from tests.datasets_scripts.samples import SAMPLES, docx, pdf, save

PAGE = """<?xml version="1.0" encoding="utf-8"?><html><head><title>Mill news</title><style>p {}</style>
<meta property="article:published_time" content="2024-03-01"></head><body><nav>Sign in</nav><script>go()</script>
<h1>Mill burns</h1><p>Smith &amp; Sons <b>didn&#8217;t</b>
reopen.</p><ul><li>One died</li><li>Two fled</li></ul><footer>Subscribe</footer></body></html>"""


def read(tmp_path, name, content):
    [document] = stream_documents(save(tmp_path, name, content))
    return document


def test_a_page_gives_its_paragraphs_title_and_date(tmp_path):
    document = read(tmp_path, "a.html", PAGE.encode())
    assert document["text"] == "Mill burns\n\nSmith & Sons didn\u2019t reopen.\n\nOne died\n\nTwo fled"
    assert "holds no text" in str(read(tmp_path, "b.html", b"<script>draw()</script>"))
    assert (document["id"], document["meta"]) == ("a.html", {"title": "Mill news", "date": "2024-03-01"})


def test_a_word_file_gives_its_tables_and_accepted_changes(tmp_path):
    body = """<w:p><w:r><w:t>The mill </w:t></w:r><w:del><w:r><w:delText>closed</w:delText></w:r></w:del>
    <w:ins><w:r><w:t>burnt.</w:t></w:r></w:ins></w:p>
    <w:tbl><w:tr><w:tc><w:p><w:r><w:t>Two fled.</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"""
    assert read(tmp_path, "a.docx", docx(body))["text"] == "The mill burnt.\n\nTwo fled."


def test_a_pdf_gives_every_page_and_names_those_without_text(tmp_path):
    with pytest.warns(UserWarning, match="no text on page 2"):
        assert read(tmp_path, "a.pdf", pdf("It burnt.", "", "Two fled."))["text"] == "It burnt.\n\nTwo fled."
    assert "run OCR" in str(read(tmp_path, "a.pdf", pdf("")))
    assert "fonts do not say" in str(read(tmp_path, "a.pdf", pdf(r"\001\002\003")))


def test_a_file_that_would_swell_or_overflow_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 10_000)
    assert "unpacks to over the limit" in str(read(tmp_path, "a.docx", docx(" " * 1_000_000)))
    for depth in 1_500, 5_000:
        assert "nested too deeply" in str(read(tmp_path, "a.html", b"<div>" * depth + b"It burnt."))


@pytest.mark.parametrize(
    ("name", "module"), [("docx", "mammoth"), ("pdf", "pdfminer.high_level"), ("html", "lxml.html")]
)
def test_a_missing_extra_is_named(tmp_path, monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    error = read(tmp_path, SAMPLES[name].name, SAMPLES[name].bytes)
    assert isinstance(error, DataError) and "[documents]" in str(error)
