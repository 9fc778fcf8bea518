import shutil

import pytest
from playwright.sync_api import sync_playwright

import edgelark
from edgelark.analysis.trace import timeline

NAME = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def trace():
    """A task comes each second and computes for 1.5 s, so all but the first miss 1.75 s."""
    each_second = {"model": "periodic", "period": "1 s"}
    tasks = {"name": NAME, "arrivals": each_second, "size": "1 kbit", "cycles": 1.5e9}
    device = {
        "cpu": {"frequency": "1 GHz", "capacitance": 1e-27},
        "battery": {"capacity": "10 J"},
        "tasks": {**tasks, "deadline": "1.75 s"},
    }
    scenario = {"name": NAME, "duration": "4 s", "agent": "local", "devices": {"d": device}}
    return edgelark.run(edgelark.load(scenario), trace=True).trace


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("The timeline's tests need chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, trace, tmp_path):
    """Open a timeline, which must raise no error and fetch nothing."""
    page, path, faults, requests = browser.new_page(), tmp_path / "t.html", [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requests.append(request.url))

    def opened(*window):
        timeline.write_timeline(trace, path, *window)
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert (faults, requests) == ([], [path.as_uri()])


def current(page):
    return int(page.inner_text("#events .current").split()[0].lstrip("#"))


def click_first_lane(page, time_s):
    page.click("#chart", position={"x": page.evaluate(f"xOf({time_s})"), "y": 34})


def test_buttons_and_keys_step_event_by_event(visit, trace):
    page = visit()
    assert page.is_disabled("#back")
    page.click("#next")
    for _ in range(4):
        page.keyboard.press("ArrowRight")
    assert current(page) == 5
    page.click("#back")
    page.keyboard.press("ArrowLeft")
    assert current(page) == 3
    page.click("#cause")
    assert current(page) == trace[3].cause


def test_a_click_on_a_task_shows_its_why(visit, trace):
    page = visit()
    for task, time_s in enumerate([0.7, 2.2, 3.5]):
        click_first_lane(page, time_s)
        assert page.text_content("#why") == trace.why(task)


def test_zoom_and_pan(visit):
    page = visit()
    page.click("#in")
    assert page.inner_text("#range") == "0 s to 2 s"
    page.keyboard.press("d")
    assert page.inner_text("#range") == "0.4 s to 2.4 s"
    page.mouse.move(900, 300)
    page.mouse.down()
    page.mouse.move(400, 300)
    page.mouse.up()
    assert page.evaluate("view.from") == pytest.approx(0.4 + 2 * 500 / page.evaluate("plotWidth()"))
    page.keyboard.press("0")
    assert page.inner_text("#range") == "0 s to 4 s"


def test_next_miss_follows_the_late_task(visit, trace):
    page = visit()
    page.click("#miss")
    assert page.text_content("#why") == trace.why(1)
    for event in trace.of_task(1):
        assert current(page) == event
        page.keyboard.press("ArrowRight")


def test_names_stay_text(visit):
    page = visit()
    assert page.inner_text("h1") == NAME
    assert NAME in page.text_content("#events")
    assert page.locator("img").count() == 0


def test_a_window_without_events_shows_the_work_under_way(visit, trace):
    page = visit(2.25, 2.75)
    assert page.is_disabled("#next")
    click_first_lane(page, 2.5)
    assert page.text_content("#why") == trace.why(1)


def test_misses_are_explained_first_and_other_tasks_get_the_command(visit, trace, monkeypatch):
    monkeypatch.setattr(timeline, "MOST_EXPLAINED", 1)
    page = visit()
    click_first_lane(page, 2.2)
    assert page.text_content("#why") == trace.why(1)
    click_first_lane(page, 0.7)
    assert '-c "why 0"' in page.text_content("#why")
