"""One small set of a user's actions, in Chromium and in Firefox.

Playwright drives only its own patched Firefox, so Mozilla's Marionette drives the system's.
"""

import os
import shutil
import socket
from contextlib import contextmanager

import pytest

HEIGHT = 800


def _program(*names):
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    give_up = pytest.fail if os.environ.get("EDGELARK_NEEDS_BROWSERS") else pytest.skip
    give_up(f"These tests need {' or '.join(names)} on PATH.")


class _Page:
    def read(self, selector, name="textContent"):
        return self.evaluate(f"document.querySelector({selector!r}).{name}")

    def box(self, selector):
        return self.read(selector, "getBoundingClientRect().toJSON()")

    def click_at(self, x, y):
        self.drag(x, y, x, y)

    def click(self, selector):
        """Click where the element is, so that one which is covered or out of reach fails."""
        self.read(selector, "scrollIntoView({block: 'nearest'})")
        box = self.box(selector)
        self.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


class _Chromium(_Page):
    def __init__(self, page):
        self.page, self.errors, self.requests = page, [], []
        page.on("pageerror", lambda error: self.errors.append(error))
        page.on("request", lambda request: self.requests.append(request.url))

    def open(self, path, width):
        self.visit(path.as_uri(), width)

    def visit(self, url, width):
        self.errors, self.requests = [], []
        self.page.set_viewport_size({"width": width, "height": HEIGHT})
        self.page.goto(url)

    def faults(self):
        """Return the page's errors, and all that it fetched beside itself."""
        return self.errors + self.requests[1:]

    def evaluate(self, expression):
        return self.page.evaluate(expression)

    def drag(self, x, y, to_x, to_y):
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        if (x, y) != (to_x, to_y):
            self.page.mouse.move(to_x, to_y)
        self.page.mouse.up()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)


class _Firefox(_Page):
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, width):
        # A window is at least 450 px wide, so the page goes in a frame.
        frame = path.with_name("frame.html")
        size = f"width: {width}px; height: {HEIGHT}px; border: 0"
        frame.write_text(f'<body style="margin: 0"><iframe src="{path.name}" style="{size}">')
        self.driver.switch_to_frame()
        self.driver.navigate(frame.as_uri())
        self.driver.switch_to_frame(0)
        self.evaluate("focus(); var errors = []; onerror = (text) => errors.push(text); null")

    def faults(self):
        return self.evaluate("[...errors, ...performance.getEntriesByType('resource')].map(String)")

    def evaluate(self, expression):
        return self.driver.execute_script(
            "return window.eval(arguments[0])", [expression], sandbox=None
        )

    def drag(self, x, y, to_x, to_y):
        mouse = self.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(round(x), round(y)).pointer_down()
        if (x, y) != (to_x, to_y):
            mouse.pointer_move(round(to_x), round(to_y))
        mouse.pointer_up().perform()

    def press(self, *keys):
        from marionette_driver.keys import Keys

        named = {"ArrowLeft": Keys.LEFT, "ArrowRight": Keys.RIGHT, "Enter": Keys.RETURN}
        named["Escape"] = Keys.ESCAPE
        keyboard = self.driver.actions.sequence("key", "keyboard")
        keyboard.send_keys("".join(named.get(key, key) for key in keys)).perform()


@contextmanager
def chromium(folder):
    from playwright.sync_api import sync_playwright

    program = _program("chromium", "chromium-browser")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program) as browser,
    ):
        yield _Chromium(browser.new_page())


@contextmanager
def firefox(folder):
    from marionette_driver.marionette import Marionette

    program = _program("firefox-esr", "firefox")
    with socket.create_server(("127.0.0.1", 0)) as probe:  # each test process needs its own port
        port = probe.getsockname()[1]
    driver = Marionette(
        bin=program,
        port=port,
        headless=True,
        workspace=str(folder),
        gecko_log=str(folder / "gecko.log"),
        prefs={"dom.ipc.processPrelaunch.enabled": False, "fission.autostart": False},
    )
    try:
        driver.start_session()
        driver.set_window_rect(width=1400, height=HEIGHT + 200)
        yield _Firefox(driver)
    finally:
        driver.quit(in_app=True)
        driver.cleanup()
