import json
import re

import pytest

from graphbert.display import show_graph
from graphbert.graph import explorer, explorer_page, write_explorer
from tests.extras import start_browser


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with start_browser(tmp_path_factory.mktemp("profile")) as driver:
        yield driver


@pytest.fixture
def visit(browser, tmp_path):
    def open_page(graph):
        write_explorer(graph, tmp_path / "page.html")
        browser.get((tmp_path / "page.html").as_uri())
        return browser

    yield open_page
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def text(page, selector):
    return [found.text for found in page.find_elements("css selector", selector)]


def test_search_click_and_go_back(visit, graph):
    page = visit(graph)
    assert text(page, "h2") == ["X order"]
    page.find_element("id", "search").send_keys("NUTS\n")
    assert text(page, "#results span") == text(page, "h2") == ["X eat"]
    assert text(page, ".link.after text") == ["67% · 2×", "33% · 1×"]
    page.find_element("css selector", ".link.after text").click()
    assert text(page, "blockquote p")[:2] == ["a: eat soup.", "a: pay bill."]
    page.find_elements("css selector", "#after-boxes button")[1].click()
    assert text(page, "h2") == ["X not pay"]
    page.back()
    page.find_element("id", "search").send_keys("zzz")
    assert text(page, "h2") == ["X eat"]
    assert text(page, "#results li") == ["No event on this page matches."]


def test_a_hubs_boxes_and_figures_do_not_overlap(visit, count):
    steps = [f"a rather long event that goes on and on, number {number}" for number in range(30)]
    page = visit(count([{"id": "", "events": [step, "hub", step]} for step in steps]))
    boxes = page.execute_script(
        "return [...document.querySelectorAll('.box, .link text')].map(part => part.getBoundingClientRect())"
    )
    assert len(boxes) == 17 + 16
    for number, one in enumerate(boxes):
        for other in boxes[:number]:
            apart = one["right"] <= other["left"] or other["right"] <= one["left"]
            assert apart or one["bottom"] <= other["top"] or other["bottom"] <= one["top"]


def test_scenario_15_text_stays_text(visit, hostile_graph, hostile_texts):
    page = visit(hostile_graph)
    assert set(text(page, "#results span")) == set(hostile_texts)
    page.find_element("id", "search").send_keys("A&B <\n")
    page.find_element("css selector", "#after button").click()
    assert text(page, "blockquote *") == [*hostile_texts[:2], "</script>"]
    assert page.execute_script("return [window.ran, document.images.length]") == [None, 0]


def test_the_explorer_runs_in_a_notebooks_frame(browser, graph, tmp_path):
    (tmp_path / "cell.html").write_text("<meta charset=utf-8>" + show_graph(graph)._repr_html_(), encoding="utf-8")
    browser.get((tmp_path / "cell.html").as_uri())
    browser.switch_to.frame(0)
    browser.find_element("id", "search").send_keys("run\n")
    assert text(browser, "h2") == ["X run"]
    browser.switch_to.default_content()


def test_a_page_says_what_it_left_out(graph, monkeypatch):
    monkeypatch.setattr(explorer, "MAX_EDGES", 3)
    monkeypatch.setattr(explorer, "SENTENCE_BYTES", 1)
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', explorer_page(graph))[1])
    assert [edge[2] for edge in data["edges"]] == [3, 2, 2]
    assert "7 weaker links and 5 events" in data["note"]
    assert "sentences of 2 links are left out" in data["note"]


def test_long_texts_cannot_swell_the_page(count):
    graph = count([{"id": "", "events": [f"{number}{'<' * 500}" for number in range(5000)]}])
    assert len(explorer_page(graph).encode()) < 10_000_000


def test_the_command(cli, graph, tmp_path):
    graph.save(tmp_path / "graph")
    graph.prune(99).save(tmp_path / "empty")
    cli("explore", tmp_path / "graph", "--output", tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text(encoding="utf-8") == explorer_page(graph)
    assert "no edges" in cli("explore", tmp_path / "empty", "--output", tmp_path / "none.html", fails=True)
    assert "no graph there" in cli("explore", tmp_path, "--output", tmp_path / "none.html", fails=True)
