import json
import re

import pytest

from graphbert.display import show_graph
from graphbert.graph import EventGraph, explorer, explorer_page, write_explorer
from tests.extras import start_browser
from tests.graph.conftest import chain
from tests.tiny import event

IN_VIEW = """const box = document.querySelector(arguments[0]).getBoundingClientRect();
    return box.top >= 0 && box.bottom <= innerHeight + 1 && box.left >= 0 && box.right <= innerWidth"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with start_browser(tmp_path_factory.mktemp("profile")) as driver:
        yield driver


@pytest.fixture
def visit(browser, tmp_path):
    def open_page(graph, address=""):
        write_explorer(graph, tmp_path / "page.html")
        browser.get("about:blank")
        browser.get((tmp_path / "page.html").as_uri() + address)
        return browser

    yield open_page
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": False})


@pytest.fixture
def hub_graph(count):
    steps = [f"a rather long event that goes on and on, number {number}" for number in range(120)]
    return count([{"id": "", "events": [step, "hub", step]} for step in steps])


@pytest.fixture
def fire():
    events = [
        {"predicate": "短路", "text": "电线短路，厨房起火。"},
        {"predicate": "起火", "text": "电线短路，厨房起火。"},
        {"predicate": "进行", "subject": "someone", "object": "扑救", "text": "他进行了扑救。"},
        {"predicate": "受伤", "text": "两人受伤。"},
    ]
    links = [{"source": 0, "target": 1, "type": "cause"}, {"source": 1, "target": 3, "type": "cause"}]
    return EventGraph.from_chains([{"events": events, "links": links}], sentences=1).fold({"起火": "火灾"})


def text(page, selector):
    return page.execute_script("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)


def part(page, selector):
    return page.find_element("css selector", selector)


def resize(page, width, height, mobile=False):
    size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": mobile}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    page.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")


def test_search_finds_the_event_that_a_query_does(visit, count, chains):
    page = visit(count([*chains, chain("f", "water", "bill", "take shower", "take bus", "be")], "phrase"))
    typed = {
        "ordered": "X order",
        "pay the bill": "X pay",
        "didn't pay": "X not pay",
        "NUTS": "X eat",
        "lea": "X leave",
    }
    for words, label in (typed | {"she took a shower": "X take shower", "was paying": "X pay", "ate": "X eat"}).items():
        part(page, "#search").clear()
        part(page, "#search").send_keys(words + "\n")
        assert text(page, "#name") == [label], words
    assert text(page, "#results .event") == ["X eat"]


def test_figures_sentences_and_paths(visit, count, chains):
    past = {"id": "0", "events": [event("eat", text="Mia ate it."), event("pay", text="She paid."), event("leave")]}
    page = visit(count([*chains, past]), "#event=leave_subj")
    assert text(page, "#before-boxes .figures") == ["67% · 2×", "33% · 1×"]
    assert "share of all links on that side" in text(page, "#legend")[0]
    part(page, "#before .event").click()
    part(page, "#before-boxes .figures").click()
    assert text(page, "#quotes b") == ["X eat → X pay"]
    assert text(page, "blockquote:first-of-type mark") == ["ate", "paid"]
    page = visit(count(chains), "#event=order_subj")
    part(page, "#goal").send_keys("left")
    assert text(page, "#path .event") == ["→ X eat", "→ X pay", "→ X leave"]


def test_the_keyboard_a_double_click_and_the_address(visit, graph, count, chains):
    from selenium.webdriver import ActionChains

    page = visit(graph, "#length")
    part(page, "#after .event").send_keys("\n")
    assert (page.title, page.switch_to.active_element.text) == ("X eat · Event graph", "X eat")
    ActionChains(page).send_keys("\t\n").perform()
    assert text(page, "#name") == ["X pay"]
    address = "#" + page.current_url.partition("#")[2]
    page.back()
    ActionChains(page).double_click(part(page, "#before .event")).perform()
    assert text(page, "#name") == ["X order"]
    assert visit(count([chain("0", "arrive", "ask", "ask"), *chains]), address).title == "X pay · Event graph"
    assert "no event __proto__" in text(visit(graph, "#event=__proto__"), "#notice")[0]


def test_all_of_a_hubs_neighbours_can_be_reached_and_its_drawing_refits(visit, hub_graph):
    page = visit(hub_graph)
    for _ in range(2):
        part(page, "#after .more").click()
    assert len(set(text(page, "#after .event"))) == 120
    part(page, "#filter").send_keys("number 119")
    assert [label[-3:] for label in text(page, "#after .event")] == ["119"]
    for figures in page.find_elements("css selector", "#after-boxes .figures")[:3]:
        figures.click()
        assert text(page, "#quotes b") == [
            page.execute_script("return `hub → ${arguments[0].link.target.label}`", figures)
        ]
    resize(page, 950, 700)
    gap = """const line = document.querySelector('#lines path').getBoundingClientRect();
        return line.left - document.querySelector('#before-boxes .figures').getBoundingClientRect().right"""
    assert abs(page.execute_script(gap)) < 3
    assert page.execute_script("const frame = byId('frame'); return frame.scrollWidth <= frame.clientWidth")


def test_on_a_phone_a_swipe_scrolls_and_a_tap_brings_the_sentences_into_view(visit, hub_graph):
    page = visit(hub_graph)
    resize(page, 390, 700, mobile=True)
    page.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": True})

    def touch(*points):
        for kind, point in zip(["Start", *["Move"] * (len(points) - 1), "End"], [*points, None], strict=True):
            page.execute_cdp_cmd(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": [point] if point else []}
            )
        page.execute_async_script("setTimeout(arguments[0], 400)")

    box = page.execute_script("return document.querySelector('#before-boxes .figures').getBoundingClientRect()")
    touch({"x": box["x"] + 9, "y": box["y"] + 9})
    assert page.execute_script(IN_VIEW, "blockquote")
    page.execute_script("scrollTo(0, 0)")
    touch(*({"x": 150, "y": y} for y in range(600, 300, -50)))
    assert page.execute_script("return scrollY > 100 && document.documentElement.scrollWidth <= 390")


def test_a_chinese_graph_typed_with_an_input_method(visit, fire):
    page = visit(fire)
    assert (text(page, "h1"), page.execute_script("return document.documentElement.lang")) == (["事理图谱"], "zh")
    assert not re.search("[a-z]", " ".join(text(visit(fire, "#event=进行:扑救_subj"), "nav, main, aside")))
    part(page, "#search").click()
    page.execute_cdp_cmd("Input.imeSetComposition", {"text": "chufang", "selectionStart": 7, "selectionEnd": 7})
    page.execute_cdp_cmd("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    assert (len(text(page, "#results .event")), text(page, "#name")) == (4, ["进行 扑救"])
    page.execute_cdp_cmd("Input.insertText", {"text": "厨房起火"})
    assert text(page, "#results .event") == ["火灾"]
    part(page, "#search").send_keys("\n")
    part(page, "#relation [value=cause]").click()
    assert text(page, "#drawing h3") + text(page, "#drawing .event") == ["原因", "结果", "短路", "受伤"]
    part(page, "#before .figures").click()
    assert text(page, "mark") == ["短路", "起火"]


def test_scenario_15_text_stays_text(visit, hostile_graph, hostile_texts):
    page = visit(hostile_graph)
    assert set(text(page, "#results .event")) == set(hostile_texts)
    part(page, "#search").send_keys("A&B <\n")
    part(page, "#after .figures").click()
    assert text(page, "blockquote *") == [*hostile_texts[:2], "</script>"]
    assert page.execute_script("return [window.ran, document.images.length]") == [None, 0]


def test_the_explorer_runs_in_a_notebooks_frame(browser, graph, tmp_path):
    (tmp_path / "cell.html").write_text("<meta charset=utf-8>" + show_graph(graph)._repr_html_(), encoding="utf-8")
    browser.get((tmp_path / "cell.html").as_uri())
    browser.switch_to.frame(0)
    browser.find_element("id", "search").send_keys("run\n")
    assert text(browser, "h2") == ["X run"]
    browser.switch_to.default_content()


def test_a_full_page_says_what_it_left_out_and_quotes_every_link_that_it_holds(count, monkeypatch):
    monkeypatch.setattr(explorer, "MAX_BYTES", 9000)
    graph = count(
        [chain(f"{number}.{copy}", f"v{number}", "end") for number in range(99) for copy in range(1 + number % 2)]
    )
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', explorer_page(graph))[1])
    assert data["leftOut"] == 99 - len(data["links"]) > 0
    assert data["links"][0][3] == 2 and all(link[-1] for link in data["links"])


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
