import pytest

from tlnn.sentences import are_single_sentences, sentence_spans


@pytest.mark.parametrize(
    ("unit", "marked"),
    [
        ("character", "工厂起火。。”\r\n|损失3.5万元！没有伤亡。|完"),
        ("character", ""),
        ("word", "The mill burned. |Was anyone hurt? |No!\n|It didn't. |Rain came"),
        ("word", "Dr. Lee paid $4.50 to the U.S. Navy at 5 p.m. on Jan. 4. |J. Kim saw example.org fail."),
        ("word", '"Stop!" she said. |"We can\'t." |(They left.) |Acer spp. grew.'),
        ("word", "`` It sank . '' |Mr . Ray swam ."),
        ("word", "the mill burned . |it fell ."),
        ("word", "Mill burns\n \n|It was built\nin May, etc.\n\n|then 起火。|So"),
    ],
)
def test_where_sentences_end(unit, marked):
    text = marked.replace("|", "")
    assert [text[start:end] for start, end in sentence_spans(text, unit)] == marked.split("|")


@pytest.mark.parametrize(("unit", "one"), [("character", "他说“起火了。” "), ("word", "Mr. Ray left. ")])
@pytest.mark.parametrize(("paragraphs", "single"), [(3, True), (10, False)])
def test_a_few_paragraphs_leave_a_corpus_one_of_single_sentences(unit, one, paragraphs, single):
    assert are_single_sentences([one] * 20 + [one * 2] * paragraphs, unit) == single
