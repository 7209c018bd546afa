# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Headless Chromium, driven through a pipe, so that the tests open no socket."""

import json
import os
import select
import shutil
import subprocess
import time

HANG_SECONDS = 120
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"]
SHOWN = """!document.left && document.readyState == "complete" &&
    (!document.querySelector("#data") || !!document.body.dataset.drawn)"""


class Browser:
    def __init__(self, profile):
        chromium = shutil.which("chromium")
        assert chromium, "chromium is not on PATH; 'scripts/setup test' installs it"
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        # Chromium reads commands from descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", chromium, *FLAGS,
             *sandbox, f"--user-data-dir={profile}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.unread, self.events, self.session, self.calls = b"", [], {}, 0
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")

    def close(self):
        self.process.stdin.close()
        try:
            self.process.wait(HANG_SECONDS)
        finally:
            self.process.kill()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], HANG_SECONDS)[0], self.errors()
            more = self.process.stdout.read(1 << 20)
            assert more, "Chromium has gone"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def exchange(self, method, **params):
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.calls:
            pass
        return reply

    def call(self, method, **params):
        reply = self.exchange(method, **params)
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def evaluate(self, script):
        reply = self.call("Runtime.evaluate", expression=script, awaitPromise=True,
                          returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def open(self, path, width=1200, height=900, phone=False):
        """Returns once every chart is drawn."""
        self.events.clear()
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=phone)
        self.call("Emulation.setTouchEmulationEnabled", enabled=phone)
        self.load("Page.navigate", url=path.as_uri())

    def load(self, method, **params):
        """A page that comes back from the browser's cache is not loaded again, but is shown."""
        self.evaluate("""document.left = true;
                         addEventListener("pageshow", () => document.left = false)""")
        self.call(method, **params)
        deadline = time.monotonic() + HANG_SECONDS
        while self.exchange("Runtime.evaluate", expression=SHOWN).get(
                "result", {}).get("result", {}).get("value") is not True:
            assert time.monotonic() < deadline, self.errors()
            time.sleep(0.02)

    def go(self, steps):
        """Back, or Forward, to another page."""
        history = self.call("Page.getNavigationHistory")
        self.load("Page.navigateToHistoryEntry",
                  entryId=history["entries"][history["currentIndex"] + steps]["id"])

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".map(element => element.textContent)")

    def place(self, selector, nth=0, across=0.5, down=0.5):
        """Brings a match into sight. Returns where it is, and whether that is in a chart."""
        return self.evaluate(f"""(element => {{
            document.querySelector("dialog").close();
            document.querySelectorAll(".js-plotly-plot").forEach(plot => Plotly.Fx.unhover(plot));
            element.scrollIntoView({{block: "center"}});
            const box = element.getBoundingClientRect();
            return [box.x + box.width * {across}, box.y + box.height * {down},
                    !!element.closest(".plot")];
        }})(document.querySelectorAll({json.dumps(selector)})[{nth}])""")

    def click(self, *where, **within):
        """Points at a match, and clicks. In a chart, returns the hover label that came between."""
        x, y, is_charted = self.place(*where, **within)
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        label = is_charted and self.evaluate("""new Promise(function poll(done) {
            const label = document.querySelector(".hovertext");
            label ? done(label.textContent) : setTimeout(poll, 20, done); })""")
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)
        return label

    def touch(self, selector, *moves):
        """Puts a finger on a match, moves it to each offset from there, and lifts it."""
        x, y, _ = self.place(selector)
        for kind, (across, down) in [("touchStart", (0, 0)), *(("touchMove", by) for by in moves)]:
            self.call("Input.dispatchTouchEvent", type=kind,
                      touchPoints=[{"x": x + across, "y": y + down}])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def download(self, selector, directory):
        """Clicks on a match, and returns the file that this saves."""
        self.call("Page.setDownloadBehavior", behavior="allow", downloadPath=str(directory))
        self.events.clear()
        self.evaluate(f"document.querySelector({json.dumps(selector)}).click()")
        while not any(one["state"] == "completed" for one in self.seen("Page.downloadProgress")):
            self.receive()
        return directory / self.seen("Page.downloadWillBegin")[0]["suggestedFilename"]

    def dialog(self, table=""):
        """The names and values that the last click opened."""
        return dict(zip(*(self.texts(f"dialog[open] {table} td:nth-child({n})") for n in (1, 2))))

    def errors(self):
        """All that the page wrote to the console, or that the browser wrote about it."""
        return [*self.seen("Runtime.exceptionThrown"), *self.seen("Runtime.consoleAPICalled"),
                *self.seen("Log.entryAdded")]

    def requests(self):
        urls = [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")]
        return [url for url in urls if not url.startswith("data:")]
