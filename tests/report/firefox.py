"""The few calls of Playwright's `Page` that the tests use, for an ordinary build of Firefox.

Playwright drives only its own build, so this speaks WebDriver BiDi, which Firefox has built in.
"""

import itertools
import json
import re
import subprocess
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from websockets.sync.client import connect

_OFFLINE = {"network.dns.disabled": True, "network.connectivity-service.enabled": False}
_KEYS = {"Tab": 0x04, "Enter": 0x07, "Space": 0x0D, "PageUp": 0x0E, "PageDown": 0x0F, "End": 0x10}
_KEYS |= {"Home": 0x11, "ArrowLeft": 0x12, "ArrowUp": 0x13, "ArrowRight": 0x14, "ArrowDown": 0x15}
"""WebDriver's codes for keys, counted from U+E000."""

# Firefox cannot be told to emulate a medium or a theme, so the page's queries are answered for it.
_ANSWER_QUERIES = """([printed, dark]) => {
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


class FirefoxPage:
    def __init__(self, program):
        self._held = ExitStack()
        profile = self._held.enter_context(TemporaryDirectory())
        lines = [f"user_pref({json.dumps(each)[1:-1]});" for each in _OFFLINE.items()]
        Path(profile, "user.js").write_text("\n".join(lines))
        options = ["--headless", "--profile", profile, "--remote-debugging-port=0"]
        process = subprocess.Popen([program, *options], stderr=subprocess.PIPE, text=True)
        self._held.callback(process.communicate)
        self._held.callback(process.terminate)
        address = next(filter(None, (re.search(r"ws://\S+", line) for line in process.stderr)))
        socket = connect(f"{address[0]}/session", proxy=None, max_size=None)
        self._socket = self._held.enter_context(socket)
        self._numbers, self._handlers = itertools.count(), defaultdict(list)
        self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.create", type="tab")["context"]
        events = ["log.entryAdded", "network.beforeRequestSent"]
        self._send("session.subscribe", events=events, contexts=[self._context])
        self.keyboard = SimpleNamespace(press=self._press)

    def _send(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(timeout=60))).get("id") != number:
            if reply["method"] == "log.entryAdded":
                self._tell("console", text=reply["params"]["text"])
            else:
                self._tell("request", url=reply["params"]["request"]["url"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def _tell(self, event, **details):
        for handler in self._handlers[event]:
            handler(SimpleNamespace(**details))

    def on(self, event, handler):
        """Errors of the page come as `console` events."""
        self._handlers[event].append(handler)

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def set_viewport_size(self, size):
        self._send("browsingContext.setViewport", context=self._context, viewport=size)

    def emulate_media(self, media, color_scheme):
        self.evaluate(_ANSWER_QUERIES, [media == "print", color_scheme == "dark"])

    def evaluate(self, expression, argument=None):
        """The value of an expression, or that of a function when it is given the argument."""
        call = f"typeof it === 'function' ? it({json.dumps(argument)}) : it"
        script = f"((it) => JSON.stringify(({call}) ?? null))((\n{expression}\n))"
        target = {"context": self._context}
        reply = self._send("script.evaluate", expression=script, target=target, awaitPromise=False)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def _press(self, key):
        value = chr(0xE000 + _KEYS[key]) if key in _KEYS else key
        strokes = [{"type": kind, "value": value} for kind in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": strokes}
        self._send("input.performActions", context=self._context, actions=[keyboard])

    def close(self):
        self._held.close()
