"""Pages in real browsers: Chromium, and Firefox through WebDriver BiDi."""

import shutil
from pathlib import Path

import pytest

LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.js").read_text()

# The width of A4 paper within its margins, in CSS pixels.
PAPER = 718
VIEWS = {"phone": (390, 844), "desk": (1280, 800), "printed": (PAPER, 1000)}

_OFFLINE_CHROMIUM = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
_OFFLINE_FIREFOX = {"network.dns.disabled": True, "network.connectivity-service.enabled": False}
_NO_EMULATION = dict.fromkeys(
    ["color_scheme", "reduced_motion", "forced_colors", "contrast"], "null"
)


class Tab:
    """One tab, which shows a file in a view. It notes every error and every request."""

    def __init__(self, playwright, browser):
        self.is_firefox = browser == "firefox"
        names = ["firefox-esr", "firefox"] if self.is_firefox else ["chromium"]
        if not (program := next(filter(None, map(shutil.which, names)), None)):
            pytest.skip(f"{browser} is not installed")
        if self.is_firefox:
            self.browser = playwright.firefox.launch(
                channel="moz-firefox", executable_path=program, firefox_user_prefs=_OFFLINE_FIREFOX
            )
        else:
            self.browser = playwright.chromium.launch(
                executable_path=program, args=_OFFLINE_CHROMIUM
            )
        self.page = self.browser.new_page(**_NO_EMULATION)
        self.page.set_default_timeout(10_000)
        self.complaints, self.requests = [], []
        self.page.on("console", lambda message: self.complaints.append(message.text))
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))

    def open(self, path, view="desk", dark=False):
        self.page.goto("about:blank")
        self.complaints.clear()
        self.requests.clear()
        self.page.goto(path.as_uri())
        return self.show(view, dark)

    def show(self, view, dark=False):
        width, height = VIEWS[view]
        self.page.set_viewport_size({"width": width, "height": height})
        if self.is_firefox:
            self.page.evaluate(_PRETEND, [view == "printed", dark])
        else:
            media = "print" if view == "printed" else "screen"
            self.page.emulate_media(media=media, color_scheme="dark" if dark else "light")
        return self.page

    def unfold(self):
        """As the browser has the page do before it prints."""
        self.page.evaluate("dispatchEvent(new Event('beforeprint'))")

    def faults(self):
        """Text that is cut off, overlaps, leaves the page or is too faint; and bad numbers."""
        return self.page.evaluate(LAYOUT_FAULTS)


# Firefox cannot be told to emulate a medium or a theme, so the page's queries are answered for it.
_PRETEND = """([printed, dark]) => {
  const answer = (holds) => (holds ? "(min-width: 0px)" : "(max-width: 0px)");
  for (const sheet of document.styleSheets) {
    for (const rule of [...sheet.cssRules].filter((rule) => rule.media)) {
      rule.asked ??= rule.media.mediaText;
      rule.media.mediaText = rule.asked
        .replace("(prefers-color-scheme: dark)", answer(dark))
        .replace("print", answer(printed))
        .replace("screen", answer(!printed));
    }
  }
}"""
