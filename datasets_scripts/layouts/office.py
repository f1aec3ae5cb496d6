"""Word, PDF and HTML files as plain text, with a blank line between paragraphs. Needs the `documents` extra."""

import importlib
import io
import re
import unicodedata
import warnings
import zipfile
from typing import Any

from ..files import Source
from ..values import DataError, Row

_PAGE_FURNITURE = (
    "//nav | //aside | //footer | //noscript | //template | //button | //select"
    " | //body//*[@hidden or @role='navigation' or @role='contentinfo']"
)
_UNNAMED_GLYPH = re.compile(r"\(cid:\d+\)")  # what pdfminer writes where a font does not say which character it draws
_PUBLISHED = "//meta[@property='article:published_time' or @itemprop='datePublished' or @name='date']/@content"


def _library(source: Source, name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        advice = '`pip install ".[documents]"` in graphbert\'s folder'
        raise source.error(None, f"{source.suffix} files need the documents extra; run {advice}") from error


def read_html(source: Source) -> Row:
    """The page's text without its menus and footers, and its title and date of publication as `meta`."""
    return _from_html(source, source.read_text())


def _from_html(source: Source, markup: str) -> Row:
    html, engine = _library(source, "lxml.html"), _library(source, "inscriptis.html_engine")
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True)
    page = html.document_fromstring(markup.encode() + b"<p></p>", parser)  # lxml refuses a page without elements
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise source.error(None, "its markup is nested too deeply to read; save it as plain text")
    meta = {"title": " ".join(page.findtext("head/title", "").split()), "date": next(iter(page.xpath(_PUBLISHED)), "")}
    for element in page.xpath(_PAGE_FURNITURE):
        element.drop_tree()
    # Each cell and item is a paragraph, where the library would draw a table or a bullet.
    for element in page.iter("table", "thead", "tbody", "tr", "th", "td", "ul", "ol", "li"):
        element.tag = "div"
    try:
        lines = engine.Inscriptis(page).get_text().splitlines()
    except RecursionError:
        raise source.error(None, "its markup is nested too deeply to read; save it as plain text") from None
    text = "\n\n".join(filter(None, map(str.strip, lines)))
    if not text:
        raise source.error(None, "holds no text; if a script or an image has it, save it as plain text")
    return {"text": text, "meta": {name: str(value) for name, value in meta.items() if value}}


def read_docx(source: Source) -> Row:
    """The text of a Word file, with its tracked changes accepted and its footnotes at the end."""
    mammoth, content = _library(source, "mammoth"), io.BytesIO(source.read_bytes())
    try:
        with zipfile.ZipFile(content) as archive:
            source.check_unpacked(sum(member.file_size for member in archive.infolist()))
        markup = mammoth.convert_to_html(content, convert_image=lambda image: []).value
    except DataError:
        raise
    except Exception as error:  # a damaged file can raise any
        raise source.error(None, f"not a whole Word file, or one with a password ({error!s:.80})") from error
    return _from_html(source, markup)


def read_pdf(source: Source) -> Row:
    """The text of a PDF, in reading order. Lines keep their ends."""
    pdf, content = _library(source, "pdfminer.high_level"), io.BytesIO(source.read_bytes())
    try:
        pages = pdf.extract_text(content).split("\f")[:-1]
    except Exception as error:  # a damaged file can raise any
        raise source.error(None, f"not a whole PDF, or one with a password ({error!r:.80})") from error
    blank = [str(number) for number, page in enumerate(pages, 1) if not page.strip()]
    if len(blank) == len(pages):
        raise source.error(None, "the PDF holds no text; if it is a scan, run OCR on it first")
    if blank:
        warnings.warn(f"{source.path}: no text on page {', '.join(blank):.80}; a scan needs OCR", stacklevel=2)
    text = re.sub("[\ufb00-\ufb06]", lambda ligature: unicodedata.normalize("NFKC", ligature[0]), "".join(pages))
    text, unnamed = _UNNAMED_GLYPH.subn("\ufffd", text)
    if 2 * unnamed > len("".join(text.split())):
        raise source.error(None, "the PDF's fonts do not say which characters they draw; run OCR on it first")
    return {"text": text.strip()}
