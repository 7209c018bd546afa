# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What a report holds, read without a browser."""

import html
import json
import re


class Page:
    def __init__(self, path):
        self.path = path
        body, rest = path.read_text().split('<script type="application/json" id="data">', 1)
        data = json.loads(rest[:rest.index("</script>")])
        titles = re.findall(r'<figure class="chart"><h3>(.*?)</h3>', body)
        self.charts = dict(zip(map(html.unescape, titles), data["charts"], strict=True))
        self.sources = [result["source"] for result in data["results"]]
        self.verdicts = re.findall(r'<td class="(?:\S*reproduced|fitted)">(.*?)</td>', body)
