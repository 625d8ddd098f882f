"""The HTML page as a test handles it, through Selenium."""

import contextlib
from urllib.parse import urlencode

from export_inputs import export

# WebDriver's codes for keys.
ENTER, ESCAPE, LEFT, UP, RIGHT, DOWN = "\ue007\ue00c\ue012\ue013\ue014\ue015"
ROW_HEIGHT = 19
UNITS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


class Page:
    def __init__(self, browser):
        from selenium.webdriver import ActionChains
        self.browser = browser
        self.actions = lambda: ActionChains(browser, duration=0)

    def open(self, work, *arguments):
        self.load(export(work, "html", *arguments)[0])

    def load(self, path, **state):
        self.browser.get(path.as_uri() + ("#" + urlencode(state) if state else ""))
        self.settle()

    def go(self, steps):
        """Back or Forward within the page."""
        self.browser.execute_async_script(
            "addEventListener('hashchange', () => arguments[1]()); history.go(arguments[0])", steps)
        self.settle()

    def shown(self):
        """All that a reader sees: the controls, every text and the picture."""
        return self.browser.execute_script(
            "return [document.querySelector('[role=tab][aria-selected=true]').textContent,"
            "[...document.querySelectorAll('select, input')].map((control) => control.value),"
            "document.body.innerText, document.documentElement.dataset.theme,"
            "document.querySelector('.flame:not([hidden]) canvas')?.toDataURL()]")

    @contextlib.contextmanager
    def narrowed(self, width):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 768, "deviceScaleFactor": 1, "mobile": False})
        try:
            yield
        finally:
            self.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})

    def settle(self):
        """After a scroll or a change of size, the page draws again in the next frame."""
        self.browser.execute_async_script(
            "requestAnimationFrame(() => setTimeout(arguments[0]))")

    def choose(self, condition):
        self.browser.find_element("xpath", f"//option[{condition}]").click()
        self.settle()

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def text(self, selector):
        return self.find(selector).text

    def texts(self, selector):
        """The texts of the children of each element that matches."""
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])]"
            ".map((row) => [...row.children].map((cell) => cell.textContent))", selector)

    def rows(self):
        return self.texts("[role=tabpanel]:not([hidden]) .body .row")

    def column(self, title):
        titles, = self.texts("[role=tabpanel]:not([hidden]) .head")
        return [row[titles.index(title)] for row in self.rows()]

    def click(self, text, within="body"):
        self.browser.find_element("xpath", f"//{within}//button[.='{text}' or span='{text}']"
                                           "[not(ancestor::*[@hidden])]").click()
        self.settle()

    def press(self, keys):
        self.actions().send_keys(keys).perform()
        self.settle()

    def canvas(self):
        return self.find("[role=tabpanel]:not([hidden]) canvas")

    def point_at(self, share, depth):
        """Moves the mouse to a share of the flame graph's width."""
        box = self.canvas().rect
        actions = self.actions()
        actions.w3c_actions.pointer_action.move_to_location(
            int(box["x"] + share * box["width"]), int(box["y"] + (depth + 0.5) * ROW_HEIGHT))
        actions.perform()

    def frame_at(self, share, depth):
        self.point_at(share, depth)
        return self.text("#tooltip").split("\n")[0]

    def colour_at(self, share, depth):
        """Red, green and blue, from above the frame's text."""
        return self.browser.execute_script(
            "const [canvas, share, y] = arguments;"
            "return [...canvas.getContext('2d').getImageData(share * canvas.width, y, 1, 1).data]",
            self.canvas(), share, depth * ROW_HEIGHT + 3)[:3]


def nanoseconds(text):
    number, unit = text.lstrip("~").replace("−", "-").split()
    return float(number) * UNITS[unit]
