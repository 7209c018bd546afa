# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What a report holds, read without a browser."""

import html
import json
import re


def runs_of(text):
    return [json.loads(line) for line in text.splitlines()]


def lines_of(runs):
    return "".join(json.dumps(run) + "\n" for run in runs)


def report_of(linkmmu, directory, *files, **how):
    """The page for some files, or for standard input."""
    linkmmu("report", *files, "-o", directory / "report.html", backend=None, **how)
    return Page(directory / "report.html")


class Page:
    def __init__(self, path):
        self.path = path
        body, rest = path.read_text().split('<script type="application/json" id="data">', 1)
        data = json.loads(rest[:rest.index("</script>")])
        titles = re.findall(r'<figure class="chart"><h3>(.*?)</h3>', body)
        self.charts = dict(zip(map(html.unescape, titles), data["charts"], strict=True))
        self.sources = [result["source"] for result in data["results"]]
        self.shared = {html.unescape(title): html.unescape(text) for title, text in re.findall(
            r'<figure class="chart"><h3>(.*?)</h3><p>(.*?)</p>', body)}
        self.text = html.unescape(re.sub("<.*?>", " ", body.partition("<main>")[2]))
        self.verdicts = re.findall(r'<td class="(?:\S*reproduced|fitted)">(.*?)</td>', body)
