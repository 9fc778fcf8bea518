"""The timeline's page, as it is used in two browsers at two widths."""

import time

import pytest
from support import browsers
from support.scenes import crossing, serving

import edgelark
from edgelark.analysis.trace import timeline, viewer

NAME = "</script><img src=x onerror=alert(1)>"
ONLY_FILES = "The tests' Firefox opens pages in a frame, which a served page forbids."
INK = [0x1C, 0x25, 0x30]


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


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    with getattr(browsers, request.param)(tmp_path_factory.mktemp(request.param)) as page:
        yield page


@pytest.fixture
def width():
    return 1280


both_widths = pytest.mark.parametrize("width", [1280, 390])


@pytest.fixture
def visit(browser, width, trace, tmp_path):
    """Open a timeline, which must raise no error and fetch nothing."""

    def opened(*window, task=None, trace=trace):
        timeline.write_timeline(trace, tmp_path / "t.html", *window, task=task)
        browser.open(tmp_path / "t.html", width)
        return browser

    yield opened
    assert browser.faults() == []


def current(page):
    return int(page.read("#events .current").split()[0].lstrip("#"))


def place(page, time_s):
    """Return the point of the chart that is in the first lane's top row at a time."""
    return page.evaluate(f"[xOf({time_s}), yOf(view.lanes[0]) + 10]")


def click_first_lane(page, time_s):
    x, y = place(page, time_s)
    page.click_at(x, page.box("#chart")["y"] + y)


def colour(page, x, y):
    return page.evaluate(f"[...pen.getImageData({x}, {y}, 1, 1).data].slice(0, 3)")


def enter(page, box, text):
    page.click(box)
    page.press(*text, "Enter")


@both_widths
def test_buttons_and_keys_step_event_by_event(visit, trace):
    page = visit()
    assert page.read("#back", "disabled")
    page.click("#next")
    page.press(*["ArrowRight"] * 4)
    assert current(page) == 5
    page.click("#back")
    page.press("ArrowLeft")
    assert current(page) == 3
    page.click("#cause")
    assert current(page) == trace[3].cause


@both_widths
def test_a_click_on_a_task_shows_its_why_until_it_is_cleared(visit, trace):
    page = visit()
    for task, time_s in enumerate([0.7, 2.2, 3.5]):
        click_first_lane(page, time_s)
        assert page.read("#why") == trace.why(task)
    page.click("#clear")
    assert page.read("#why").startswith("Click a bar")


@both_widths
def test_zoom_and_pan(visit):
    page = visit()
    page.click("#in")
    assert page.read("#range") == "0 s to 2 s"
    page.press("d")
    assert page.read("#range") == "0.4 s to 2.4 s"
    y = page.box("#chart")["y"] + 40
    page.drag(300, y, 200, y)
    assert page.evaluate("view.from") == pytest.approx(0.4 + 2 * 100 / page.evaluate("plotWidth()"))
    page.click("#out")
    assert page.read("#range") == "0 s to 4 s"
    page.press("+", "+")
    page.click("#fit")
    assert page.read("#range") == "0 s to 4 s"


@both_widths
def test_next_miss_follows_the_late_task_until_follow_is_off(visit, trace):
    page = visit()
    page.click("#miss")
    assert page.read("#why") == trace.why(1)
    for event in trace.of_task(1):
        assert current(page) == event
        page.press("ArrowRight")
    page.click("#follow")
    page.press("ArrowRight")
    assert current(page) == trace.of_task(1)[-1] + 1


def test_the_page_opens_on_a_task_and_cause_leaves_it_while_following(visit, trace):
    page = visit(task=1)
    assert page.read("#why") == trace.why(1) and page.read("#follow", "checked")
    own = trace.of_task(1).tolist()
    start = next(event for event in own if trace[event].kind == "start")
    page.press(*["ArrowRight"] * own.index(start), "c")
    assert (trace[current(page)].kind, trace[current(page)].task) == ("finish", 0)
    page.press("ArrowRight")
    assert current(page) == start


def test_a_cause_before_the_window_gets_the_command(visit):
    page = visit(1.25, 4)
    before = current(page)
    page.click("#cause")
    assert current(page) == before and f'-c "cause {before}"' in page.read("#status")


@both_widths
def test_a_task_is_found_twice_through_a_filter_and_the_keys_work_again(visit, trace):
    page = visit()
    enter(page, "#filter", "bat")
    assert page.evaluate("view.lanes.map((lane) => lane.resource)") == ["battery"]
    for _ in range(2):
        enter(page, "#find", "2")
        assert current(page) == trace.of_task(2)[0] and page.read("#range") != "0 s to 4 s"
        page.press("0", "ArrowRight")
        assert current(page) == trace.of_task(2)[1] and page.read("#range") == "0 s to 4 s"
        assert (page.read("#find", "value"), page.read("#filter", "value")) == ("2", "")
    assert page.evaluate("view.lanes.map((lane) => lane.resource)") == ["cpu", "battery"]
    enter(page, "#find", "9")
    assert "--task 9" in page.read("#status") and page.read("#why") == trace.why(2)


@both_widths
def test_names_stay_text_and_the_panels_fit_the_width(visit, width):
    page = visit()
    assert page.read("h1").startswith(NAME) and NAME in page.read("#events")
    assert page.evaluate("document.images.length") == 0
    assert page.read("html", "scrollWidth") <= width
    ground, chart, events, why = map(page.box, ["#map", "#chart", "#events", "#why"])
    assert ground["bottom"] <= chart["top"] and why["bottom"] <= events["top"]
    assert page.evaluate("plotWidth()") > 0.7 * chart["width"] and ground["height"] >= 200
    if width == 390:
        assert chart["bottom"] <= why["top"] and min(events["width"], why["width"]) > 340
    else:
        assert chart["right"] <= why["left"]
    rows = "[...$('events').children]"
    assert page.evaluate(f"{rows}.every((row) => row.scrollWidth <= row.clientWidth)")
    page.click("#events div:nth-child(4)")
    assert current(page) == 3


def test_a_window_without_events_shows_the_work_under_way(visit, trace):
    page = visit(2.25, 2.75)
    assert page.read("#next", "disabled")
    click_first_lane(page, 2.5)
    assert page.read("#why") == trace.why(1)


@pytest.mark.parametrize(("window", "cuts"), [((1, 3), [True, False]), ((0, 2), [False, True])])
def test_a_bar_is_marked_where_the_window_cuts_it(visit, window, cuts):
    page = visit(*window)
    (left, y), (right, _) = (place(page, time_s) for time_s in window)
    assert [colour(page, x, y) == INK for x in (left - 4, right + 3)] == cuts


def test_a_station_is_shaded_while_it_is_down(visit):
    run = edgelark.run(edgelark.load("station-failure", {"duration": "15.1 s"}), trace=True)
    page = visit(14.98, 15.02, trace=run.trace)  # it fails at 15 s
    enter(page, "#filter", "outage")
    assert page.evaluate("view.lanes.map((lane) => lane.node)") == ["middle-0"]
    up, down = (colour(page, *place(page, time_s)) for time_s in (14.9913, 15.0113))
    assert up[0] == up[1] and down[0] > down[1] + 100


def test_misses_are_explained_first_and_other_tasks_get_the_command(visit, trace, monkeypatch):
    monkeypatch.setattr(timeline, "MOST_EXPLAINED", 1)
    page = visit()
    click_first_lane(page, 2.2)
    assert page.read("#why") == trace.why(1)
    click_first_lane(page, 0.7)
    assert '-c "why 0"' in page.read("#why")


def test_a_long_task_is_whole_and_the_page_says_what_is_left_out(visit, trace, monkeypatch):
    monkeypatch.setattr(timeline, "MOST_EVENTS", 12)
    page = visit(task=1)
    assert "To fit task 1" in page.read("#left-out") and page.read("#why") == trace.why(1)
    assert page.evaluate("barsOf(1).map((bar) => [bar.from, bar.to])") == [[1, 1.5], [1.5, 3]]
    page.press(*["ArrowRight"] * 8)
    assert current(page) == trace.of_task(1)[-1]


def test_a_long_name_gets_a_row_and_keeps_its_end(visit):
    name = "a_very_long_name_" * 3
    group = {"count": 2, "cpu": {"frequency": "1 GHz"}}
    group["tasks"] = {
        "arrivals": {"model": "periodic", "period": "1 s"},
        "size": "1 kbit",
        "cycles": 1e8,
    }
    scenario = {"duration": "2 s", "agent": "local", "devices": {name: group}}
    page = visit(trace=edgelark.run(edgelark.load(scenario), trace=True).trace)
    assert page.evaluate("headingHeight()") > 0 and page.evaluate("gutter()") < 100
    short = page.evaluate(f"shortened(pen, '{name}-1', 120)")
    assert short.startswith("a_very") and "…" in short and short.endswith("_-1")


def test_a_graphs_explanation_is_whole_and_the_next_begins_at_its_top(visit):
    scenario = edgelark.load("video-pipeline", {"duration": "1.2 s", "warmup": "0 s"})
    page = visit(task=7, trace=edgelark.run(scenario, trace=True).trace)
    assert "(cut before conv2, act)" in page.read("#why")
    assert page.box("#why")["bottom"] <= page.box("aside section")["bottom"] <= browsers.HEIGHT
    page.evaluate("$('why').style.minHeight = '2000px'; $('why').parentElement.scrollTop = 300")
    enter(page, "#find", "8")
    assert page.read("aside section", "scrollTop") == 0


@pytest.fixture(scope="module")
def drive():
    return crossing().trace


def until(page, condition):
    give_up_s = time.monotonic() + 20
    while not page.evaluate(condition):
        assert time.monotonic() < give_up_s, condition
        time.sleep(0.01)


def scrub(page, time_s):
    page.evaluate(f"$('scrub').value = {time_s}; $('scrub').dispatchEvent(new Event('input'))")


def point(page, name):
    return page.evaluate(f"pointOf(nodeNumbers.get({name!r}))")


def click_map(page, x, y):
    box = page.box("#map")
    page.click_at(box["x"] + x, box["y"] + y)


@both_widths
def test_the_map_plays_pauses_and_reverses(visit, drive):
    page = visit(trace=drive)
    page.click("#play")
    until(page, "view.time > 0.05")
    page.click("#play")
    paused_s = page.evaluate("view.time")
    assert page.read("#play") == "Play" and page.read("#clock") == f"{paused_s:.3f} s"
    assert page.evaluate("scene.places[0]") == pytest.approx([10 * paused_s, 0], abs=0.01)
    speed = float(page.read("#speed", "value"))
    page.press("]", "]", "]", "]", "]", "[")
    assert float(page.read("#speed", "value")) == pytest.approx(100 * speed)
    assert page.evaluate("view.time") == paused_s
    page.press("p")
    until(page, "view.time === 10 && !player.direction")
    page.click("#reverse")
    until(page, "view.time === 0 && !player.direction")
    assert page.evaluate("scene.places[0]") == [0, 0]


@both_widths
def test_the_slider_moves_the_map_and_the_lanes_either_way(visit, drive):
    page = visit(trace=drive)
    box = page.box("#scrub")
    left, y = box["x"], box["y"] + box["height"] / 2
    page.drag(left + 8, y, left + 0.85 * box["width"], y)
    assert page.evaluate("view.time") > 8 and page.evaluate("scene.serving.get(0)") == 3
    page.click_at(left + 0.3 * box["width"], y)
    time_s = page.evaluate("view.time")
    assert 2 < time_s < 4 and page.evaluate("scene.serving.get(0)") == 2
    assert current(page) == drive.at_time(time_s)


@both_widths
def test_a_node_chosen_in_one_view_is_chosen_in_the_other(visit, drive):
    page = visit(trace=drive)
    scrub(page, 2.5)
    click_map(page, *point(page, "west-0"))
    assert page.read("#caption") == "west-0: at (0 m, 30 m); 1 running, 0 waiting"
    lane = "view.lanes.find((lane) => lane.node === '{}')"
    assert colour(page, 2, page.evaluate(f"yOf({lane.format('west-0')}) + 4")) == [243, 217, 238]
    page.evaluate(f"bringIntoSight({lane.format('car-0')}); draw()")
    y = page.evaluate(f"yOf({lane.format('car-0')}) + 8")
    page.click_at(20, page.box("#chart")["y"] + y)
    assert page.read("#caption").startswith("car-0: at (25 m, 0 m); station west-0; battery")
    assert page.evaluate("[...chosenNodes()]") == [0]
    enter(page, "#find", "east-0")
    page.click("#follow")
    assert set(page.evaluate("view.lanes.map((lane) => lane.node)")) == {"east-0"}


@both_widths
def test_a_task_is_chosen_by_its_arrow_and_its_path_is_drawn(visit, drive):
    page = visit(trace=drive)
    scrub(page, 1.5)
    (x0, y0), (x1, y1) = point(page, "car-0"), point(page, "west-0")
    click_map(page, (x0 + x1) / 2, (y0 + y1) / 2)
    assert page.read("#why") == drive.why(0)
    assert page.read("#caption") == "Task 0: car-0 → west-0 → car-0"
    ring = f"[...brush.getImageData({x1 - 11}, {y1}, 1, 1).data]"
    red, green, _, alpha = page.evaluate(ring)
    assert alpha > 100 and red > green + 60
    page.click("#clear")
    assert page.evaluate(ring)[3] == 0


@both_widths
def test_the_map_zooms_pans_and_fits(visit, drive):
    page = visit(trace=drive)

    def places():
        (west, _), (east, _) = point(page, "west-0"), point(page, "east-0")
        return west, east - west

    west, apart = places()
    page.click("#map-in")
    assert places()[1] == pytest.approx(2 * apart)
    page.click("#map-out")
    y = page.box("#map")["y"] + 60
    page.drag(100, y, 140, y)
    assert places() == pytest.approx((west + 40, apart))
    page.click("#map-fit")
    assert places() == pytest.approx((west, apart))


@both_widths
def test_a_served_page_reaches_the_whole_run(browser, width, drive, monkeypatch):
    if not hasattr(browser, "visit"):
        pytest.skip(ONLY_FILES)
    monkeypatch.setattr(viewer, "EVENTS", 12)
    page, idle = browser, "!loading.isBusy"
    with serving(drive) as server:
        page.visit(server.url, width)
        for event in range(current(page) + 1, 30):
            page.press("ArrowRight")
            until(page, idle)
            assert current(page) == event
        enter(page, "#find", "1")
        until(page, "$('why').textContent.includes('arrived')")
        assert page.read("#why") == drive.why(1)
        page.click("#clear")
        page.click("#miss")
        until(page, f"{idle} && view.task === {drive.misses()[0]}")
        page.click("#clear")
        scrub(page, 1.5)
        until(page, idle)
        assert current(page) == drive.at_time(1.5) and page.evaluate("scene.transfers.length") == 1
        page.press("]", "]", "]", "]", "]", "p")
        until(page, f"{idle} && view.time === 10 && !player.direction")
        assert current(page) == len(drive) - 1
        page.press("r")
        until(page, f"{idle} && view.time === 0 && !player.direction")
        enter(page, "#find", "99")
        until(page, "$('status').textContent.includes('There is no task 99')")
        assert not page.errors and all(url.startswith(server.url) for url in page.requests)
    scrub(page, 9)
    until(page, "$('status').textContent.includes('no longer served')")


def test_a_served_page_steps_through_all_events_once_a_long_task_is_let_go(
    browser, drive, monkeypatch
):
    if not hasattr(browser, "visit"):
        pytest.skip(ONLY_FILES)
    monkeypatch.setattr(viewer, "EVENTS", 30)
    with serving(drive, task=1) as server:
        browser.visit(server.url, 1280)
        assert "To fit task 1" in browser.read("#left-out")
        browser.press(*["ArrowRight"] * 2, "Escape")
        for event in range(current(browser) + 1, current(browser) + 6):
            browser.press("ArrowRight")
            until(browser, "!loading.isBusy")
            assert current(browser) == event
        assert browser.read("#left-out") == ""


def test_a_building_is_filled(visit):
    box = {"corners": [["0 m", "100 m"], ["400 m", "600 m"]], "height": "9 m"}
    scenario = edgelark.load("cars-helping", {"duration": "0.1 s", "buildings": [box]})
    page = visit(trace=edgelark.run(scenario, trace=True).trace)
    inside, outside = (
        page.evaluate(f"brush.getImageData(...onMap([{x_m}, 400]), 1, 1).data[3]")
        for x_m in (200, 1500)
    )
    assert (inside, outside) == (255, 0)
