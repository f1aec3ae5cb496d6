from datasets_scripts import load
from datasets_scripts.documents import full_text, stream_documents
from datasets_scripts.events import event_text

XML = """<Body><Content><Paragraph>
<Sentence>
  <Event eid="e1"><Object sid="s1">粮仓</Object>昨夜 <Denoter type="emergency" did="d1">起火</Denoter>。</Event>
</Sentence>
<Sentence>
  <Event eid="e2"><Participant sid="s2,s3">村民</Participant><Denoter type="movement">赶来</Denoter></Event>
  <Event eid="e3" polarity="negative">，没能<Denoter type="operation">扑灭</Denoter>
    <Object oid="o3">大火</Object></Event>
  <Event eid="e4"><Denoter type="statement"/>。</Event>
</Sentence>
</Paragraph></Content></Body>"""


def test_annotated_documents_convert_to_chains(cli, tmp_path):
    (tmp_path / "粮仓.xml").write_text(XML, encoding="utf-8")
    cli("convert", tmp_path / "粮仓.xml", "--format", "cec-chains", "--output", tmp_path / "chains.jsonl")
    [chain] = load(tmp_path / "chains.jsonl")
    assert chain == load(tmp_path / "粮仓.xml", "chains")[0]
    assert [event_text(event) for event in chain["events"]] == ["粮仓 起火", "X 赶来", "X 不 扑灭 大火"]
    assert [event["type"] for event in chain["events"]] == ["emergency", "movement", "operation"]
    assert chain["events"][0]["text"] == "粮仓昨夜起火。"
    [document] = stream_documents(tmp_path / "粮仓.xml")
    assert [full_text(document)[event["start"] : event["end"]] for event in chain["events"]] == ["起火", "赶来", "扑灭"]


def test_other_xml_is_refused(tmp_path):
    (tmp_path / "feed.xml").write_text("<rss><item>Mia left.</item></rss>")
    [error] = stream_documents(tmp_path / "feed.xml")
    assert "only in CEC's layout" in str(error)
