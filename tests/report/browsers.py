"""Pages in real browsers, which are Chromium and Firefox."""

import shutil
from pathlib import Path

import pytest

from tests.report.firefox import FirefoxPage

LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.js").read_text()

# The width of A4 paper within its margins, in CSS pixels.
PAPER = 703
VIEWS = {"phone": (390, 844), "desk": (1280, 800), "printed": (PAPER, 1000)}

_OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]


class Tab:
    """One tab, which shows a file in a view. It notes every error and every request."""

    def __init__(self, playwright, browser):
        program = shutil.which(browser) or shutil.which(f"{browser}-esr")
        if not program:
            pytest.skip(f"{browser} is not installed")
        if browser == "firefox":
            self.page = FirefoxPage(program)
        else:
            self.page = playwright.chromium.launch(
                executable_path=program, args=_OFFLINE
            ).new_page()
        self.complaints, self._requests = [], []
        self.page.on("console", lambda message: self.complaints.append(message.text))
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))
        self.page.on("request", lambda request: self._requests.append(request.url))

    def open(self, path, view="desk", dark=False):
        self.page.goto("about:blank")
        self.complaints.clear()
        self._requests.clear()
        self.page.goto(path.as_uri())
        return self.show(view, dark)

    def show(self, view, dark=False):
        width, height = VIEWS[view]
        self.page.set_viewport_size({"width": width, "height": height})
        media = "print" if view == "printed" else "screen"
        self.page.emulate_media(media=media, color_scheme="dark" if dark else "light")
        return self.page

    def fetched(self):
        """The addresses that the page asked for, other than the data that it holds itself."""
        return {url for url in self._requests if not url.startswith("data:")}

    def unfold(self):
        """As the browser has the page do before it prints."""
        self.page.evaluate("dispatchEvent(new Event('beforeprint'))")

    def faults(self):
        """Text that is cut off, overlaps, leaves the page or is too faint; and bad numbers."""
        return self.page.evaluate(LAYOUT_FAULTS)

    def each(self, selector, expression="it.textContent"):
        """An expression of `it`, for each element that matches."""
        script = f"(selector) => [...document.querySelectorAll(selector)].map((it) => {expression})"
        return self.page.evaluate(script, selector)
