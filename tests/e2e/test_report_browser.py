# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""A report in Chromium: what it draws, and what its menus, labels and clicks say."""

import functools
import pathlib
import re
import struct
import tempfile

import pytest
from browser import Browser
from pages import lines_of, report_of, runs_of

pytestmark = pytest.mark.host_only

HOSTILE = ("</script><!--<img src=x onerror=alert(1)><b>b</b>&amp;%{y}$x$",
           "<a href=\"file:///x\">'a'</a><br>{title}")
DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 844, "phone": True}
NS_IN = {"ns": 1, "µs": 1e3, "ms": 1e6}
SLOW_TO_DRAW = dict.fromkeys(["round_trip_ns", "outcomes", "busbw_gb_per_s", "latency_ns"])
H100_FITTED = ["fabric.launch", "fabric.link_latency", "fabric.ordered", "fabric.overhead",
               "walk.read_latency"]


@pytest.fixture(scope="module")
def grid(linkmmu):
    return runs_of(linkmmu("sweep", "alltoall", "--gpus", "8,16", "--size", "64K..256K",
                           "--set", "page_size=4K,2M", "--json").stdout)


@pytest.fixture
def tmp_path(project):
    """Ubuntu's Chromium is a snap, which has a /tmp of its own but sees the user's home."""
    with tempfile.TemporaryDirectory(dir=project / "build") as directory:
        yield pathlib.Path(directory)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def report(linkmmu, tmp_path):
    return functools.partial(report_of, linkmmu, tmp_path)


@pytest.fixture(scope="module")
def samples(project):
    return project / "tests" / "samples" / "results"


def chart(browser, title):
    """A selector for the first chart of that title."""
    number = browser.texts(".chart h3").index(title)
    browser.evaluate(f"document.querySelectorAll('.chart')[{number}].id = 'chart-{number}'")
    return f"#chart-{number}"


def choose(browser, figure, entry):
    browser.evaluate(f"""{{ const menu = document.querySelector("{figure} select");
        menu.selectedIndex = {entry};
        menu.dispatchEvent(new Event("change", {{bubbles: true}})); }}""")


def chosen(browser, figure):
    return browser.evaluate(f"document.querySelector('{figure} select').value")


def settings_in(label):
    return dict(re.findall(r"([a-z][a-z_.]*)=([\w-]+)", label))


def fitted_in(browser):
    return re.findall(r"\w+\.\w+", browser.texts("section > p")[0].partition("Fitted")[2])


def test_a_menu_names_its_chart_after_back_forward_and_reload(report, grid, browser, tmp_path):
    def heat_map():
        return chart(browser, "Slowdown by size and pod size")

    def check():
        size = settings_in(chosen(browser, heat_map()))["page_size"]
        assert sorted(browser.texts(f"{heat_map()} .annotation-text")) == sorted(
            f"{run['slowdown']:.3f}" for run in grid if run["config"]["page_size"] == size)
        return size

    other = tmp_path / "other.html"
    other.write_text("<p>Another page")
    browser.open(report(input=lines_of(run | SLOW_TO_DRAW for run in grid)).path)
    for leave_and_return in (lambda: (browser.open(other), browser.go(-1)),
                             lambda: (browser.go(-1), browser.go(1)),
                             lambda: browser.load("Page.reload")):
        choose(browser, heat_map(), 1)
        assert check() == "2M"
        leave_and_return()
        check()


def test_a_click_in_any_chart_opens_the_run_that_it_is_on(report, grid, browser):
    def check(gpus, size, page_size):
        run, = [run for run in grid if (run["gpus"], run["size"], run["config"]["page_size"])
                == (gpus, size << 10, page_size)]
        opened = browser.dialog()
        assert (opened["gpus"], opened["size"], opened["page_size"], float(opened["slowdown"])) == (
            str(gpus), str(size << 10), page_size, run["slowdown"])
        return f"{run['slowdown']:.3f}×"

    browser.open(report(input=lines_of(grid)).path)
    heat_map = chart(browser, "Slowdown by size and pod size")
    choose(browser, heat_map, 1)
    hover = browser.click(f"{heat_map} .hm image", across=0.9, down=0.2)
    assert check(8, 256, "2M") in hover
    hover = browser.click(f"{chart(browser, 'Slowdown by size')} .scatterlayer .point", 8)
    assert check(16, 256, "4K") in hover
    outcomes = chart(browser, "What becomes of each request")
    choose(browser, outcomes, 3)
    assert chosen(browser, outcomes) == "16 GPUs, page_size=2M"
    browser.click(f"{outcomes} .barlayer .trace:nth-child(2) .point", 1)
    check(16, 128, "2M")
    row = len(browser.texts("td button")) - len(grid) + 3
    browser.click("td button", row)
    assert check(8, 128, "2M") in browser.texts("tbody tr")[row]


def test_a_click_on_a_case_or_a_trial_opens_its_own_settings(report, samples, browser):
    files = samples / "size-1.jsonl", samples / "sensitivity-1.jsonl"
    (sized,), (varied,) = (runs_of(file.read_text()) for file in files)

    def check(layout, route, state):
        case, = [case for case in sized["sizing"]["cases"]
                 if (case["layout"], case["route"], case["state"]) == (layout, route, state)]
        opened = browser.dialog()
        assert (opened["layout"], opened["fabric.route"], opened["state"]) == (layout, route, state)
        assert float(opened["case.time_ns.own"]) == case["time_ns"]["own"]
        assert "slowdown" not in opened  # the file has it for another case

    def check_label(label):
        case = [re.search(words, label)[0]
                for words in ("shared|per-source", "pair|address", "first|steady")]
        assert case[0] != sized["config"]["layout"]
        check(*case)

    browser.open(report(*files).path)
    check_label(browser.click(f"{chart(browser, 'Working set')} .barlayer .point", 7))
    check_label(browser.click(f"{chart(browser, 'Why the L1 misses')} .barlayer .point", 6))
    curves = chart(browser, "Misses against capacity")
    choose(browser, curves, 6)
    browser.click(f"{curves} .scatterlayer .point")
    check_label(chosen(browser, curves))
    browser.click("#section-1 td button", 5)
    check_label(browser.texts("#section-1 td button")[5])

    hover = browser.click(f"{chart(browser, 'Slowdown with one setting changed')} .barlayer .point")
    trial, opened = varied["sensitivity"][0], browser.dialog()
    assert trial["key"] in hover and opened[trial["key"]] == trial["value"] != trial["from"]
    assert float(opened["slowdown"]) == trial["slowdown"]


@pytest.mark.parametrize("form", ["--json", "--csv"])
def test_changed_keys_and_fitted_ones_are_in_sight(linkmmu, report, browser, form):
    rows = linkmmu("sweep", "alltoall", "--gpus", 8, "--size", "64K", "--preset", "h100",
                   "--set", "walkers=4", "--set", "fabric.launch=1us", form).stdout
    browser.open(report(input=rows).path)
    labels = browser.texts("section > p, .chart > p, .ytick text")
    assert len(labels) > 4
    for label in labels:
        assert "preset=h100" in label and "walkers=4" in label
    fitted = set(fitted_in(browser))
    assert {"nccl.efficiency", "walk.read_latency"} < fitted and "fabric.launch" not in fitted


def test_a_csv_of_the_first_release_warns_of_fitted_settings(report, samples, browser):
    stored = (samples / "sweep-1.csv").read_text()
    browser.open(report(input=stored).path)
    assert fitted_in(browser) == H100_FITTED
    browser.open(report(input=stored.replace(",270ns,", ",150ns,")).path)
    assert fitted_in(browser) == H100_FITTED[:-1]
    assert all("walk.read_latency=150ns" in text for text in browser.texts(".chart > p"))


def test_stored_results_of_every_kind_are_drawn_offline(report, samples, browser):
    samples = sorted(samples.iterdir())
    page = report(*samples)
    browser.open(page.path, width=390)
    assert browser.texts("section h2") == ["Sensitivity", "Sizing", "Mixture of Experts", "Runs",
                                           "Replays", "Requests"]
    assert {source.rpartition(":")[0] for source in page.sources} == {
        str(sample) for sample in samples if sample.name != "replay-1.csv"}
    marks = browser.evaluate("""[...document.querySelectorAll(".chart")].map(
        chart => chart.querySelectorAll(".point, .hm image").length)""")
    assert len(marks) > 10 and all(marks)
    assert all(browser.texts(".chart figcaption"))
    assert browser.evaluate("document.documentElement.scrollWidth") <= 390
    assert (browser.errors(), browser.requests()) == ([], [page.path.as_uri()])


def test_a_page_answers_the_mouse_and_names_stay_text(report, grid, browser):
    runs = [{**run, "file": HOSTILE[run["gpus"] == 16]} for run in grid
            if run["config"]["page_size"] == "4K"]
    page = report("--title", HOSTILE[0], input=lines_of(runs))
    browser.open(page.path)
    assert browser.texts("h1, title") == [HOSTILE[0]] * 2
    assert browser.texts("main img, main b, section [href], svg a, .legend tspan:not(.line)") == []

    def squeezed(texts):
        return "".join(texts).replace(" ", "")  # long labels are wrapped

    assert all(squeezed(name) in squeezed(browser.texts(".legendtext")) for name in HOSTILE)
    hover = browser.click(f"{chart(browser, 'Slowdown by size')} .scatterlayer .point", 2)
    assert squeezed(f"Slowdown: {runs[2]['slowdown']:.3f}× {HOSTILE[0]}") in squeezed(hover)
    assert browser.dialog("#asked")["file"] == HOSTILE[0]
    assert browser.dialog().keys() > runs[0]["config"].keys()
    assert (browser.errors(), browser.requests()) == ([], [page.path.as_uri()])


def times_in(text):
    return [float(amount) * NS_IN[unit]
            for amount, unit in re.findall(r"(-?[\d.]+)\s([nµm]s)\b", text)]


def added(step):
    return step["time_ns"] - step["ideal_time_ns"]


@pytest.mark.parametrize("source, screen", [
    ("run alltoall --gpus 8 --size 1M --iters 2", DESKTOP),
    ("sweep alltoall --gpus 2..16 --size 64K..512K --set page_size=4K,2M --iters 2", DESKTOP),
    ("run moe --model moe_config.json --tokens 8 --gpus 8 --steps 2", PHONE),
    ("run --kineto job_kineto.json --iters 2", DESKTOP),
    ("run --scenario scenario.ini", PHONE),
    ("moe-1.jsonl", DESKTOP), ("sweep-1.jsonl", PHONE),
])
def test_the_first_screen_says_what_translation_adds(linkmmu, report, samples, browser, source,
                                                     screen):
    runs = runs_of((samples / source).read_text() if source.endswith("jsonl") else
                   linkmmu(*source.split(), "--json", cwd=samples.parent).stdout)
    steps = [step for run in runs for step in run.get("jobs", [run])]
    cold = [added(step.get("first", step)) for step in steps]
    steady = [added(step["steady"]) for step in steps if "steady" in step]
    browser.open(report(input=lines_of(run | SLOW_TO_DRAW for run in runs)).path, **screen)
    said = browser.texts("header p")[0].partition("cold")
    for words, times in (said[0], cold), (said[2], steady):
        assert times_in(words) == pytest.approx(
            sorted({round(min(times)), round(max(times))}) if times else [], rel=1e-3, abs=0.5)
    box = browser.evaluate("document.querySelector('header').getBoundingClientRect().toJSON()")
    assert box["bottom"] <= screen["height"] and box["right"] <= screen["width"]
    assert browser.texts("header .point, header td") and not browser.errors()


def test_among_mixed_kinds_a_stored_design_leads(report, samples):
    design = runs_of((samples / "size-1.jsonl").read_text())[0]["sizing"]["overall"]
    page = report(samples / "run-1.jsonl", samples / "size-1.jsonl")
    first, _, then = page.text.partition("Translation adds")
    assert re.findall(r"(?:entries|walkers)=(\d+)", first) == [
        str(design[key]) for key in ("l1.entries", "l2.entries", "walkers")]
    assert times_in(then)[0] == pytest.approx(
        added(runs_of((samples / "run-1.jsonl").read_text())[0]["first"]), rel=1e-3)


def test_a_scenarios_csv_does_not_pass_a_mean_for_a_cold_iteration(linkmmu, report, samples):
    words = "sweep", "--scenario", samples.parent / "scenario.ini"
    jobs = runs_of(linkmmu(*words, "--json").stdout)[0]["jobs"]
    said = report(input=linkmmu(*words, "--csv").stdout).text.partition(" iteration")[0]
    assert "mean" in said and times_in(said)[-1] == pytest.approx(max(map(added, jobs)), rel=1e-3)


def test_a_saved_picture_has_its_title_its_settings_and_its_own_name(report, grid, browser,
                                                                     tmp_path):
    browser.open(report(input=lines_of(run | SLOW_TO_DRAW for run in grid)).path, **PHONE)
    browser.evaluate("""{ const pens = CanvasRenderingContext2D.prototype, write = pens.fillText;
        pens.fillText = function (...how) { written.push(how[0]); write.apply(this, how); }; }""")
    heat_map, saved = "Slowdown by size and pod size", set()
    for title, entry, words in ((heat_map, 0, "page_size=4K"), (heat_map, 1, "page_size=2M"),
                                ("Time by size", None, "preset=paper")):
        figure = chart(browser, title)
        if entry:
            choose(browser, figure, entry)
        browser.evaluate("window.written = []")
        file = browser.download(f"{figure} [data-title^=Download]", tmp_path)
        written = browser.evaluate("written")
        assert written[0] == title and words in written[1] and "alltoall" in written[1]
        assert set(re.split("[ _=]", f"{title} {words}".lower())) < set(file.name.split("-"))
        width, height = struct.unpack(">16xII", file.read_bytes()[:24])
        assert width >= 2000 and height > 2 * browser.evaluate(
            f"document.querySelector('{figure} .svg-container .plot').getBBox().height")
        saved.add(file.read_bytes())
    assert len(saved) == len(list(tmp_path.glob("*.png"))) == 3 and not browser.errors()


def test_pictures_of_other_figures_have_other_names(report, grid):
    names = [view["picture"] for runs in (grid, [run | {"slowdown": 9} for run in grid])
             for view in report(input=lines_of(runs)).charts["Slowdown by size"]]
    assert len(set(names)) == 2


@pytest.fixture
def crowded(report, grid):
    """At each size three runs nearly coincide, and a fourth lies far above."""
    return report(input=lines_of(
        run | SLOW_TO_DRAW | {"slowdown": slowdown, "config": run["config"] | {"seed": seed}}
        for run in grid if (run["gpus"], run["config"]["page_size"]) == (8, "4K")
        for seed, slowdown in ((2, 1.5), (3, 1.5), (4, 1.502), (5, 2)))).path


def test_points_that_coincide_can_each_be_read(crowded, browser):
    browser.open(crowded)
    points = f"{chart(browser, 'Slowdown by size')} .scatterlayer .point"
    assert sorted(re.findall(r"seed=(\d)", browser.click(points))) == ["2", "3", "4"]
    opened = {}
    for i, label in enumerate(browser.texts("dialog[open] label")):
        browser.evaluate(f"document.querySelectorAll('dialog input')[{i}].click()")
        opened[settings_in(label)["seed"]] = browser.dialog()["seed"], browser.dialog()["slowdown"]
    assert opened == {"2": ("2", "1.5"), "3": ("3", "1.5"), "4": ("4", "1.502")}
    assert re.findall(r"seed=(\d)", browser.click(points, 9)) == ["5"]
    assert not browser.texts("dialog[open] label")


def test_on_a_phone_a_tap_opens_the_changes_and_a_swipe_nothing(crowded, browser):
    browser.open(crowded, **PHONE)
    point = f"{chart(browser, 'Slowdown by size')} .scatterlayer .trace:last-child .point"
    for moves in ([(0, -20), (0, -60)], [(20, 0), (60, 0)], [(40, 0), (0, 0)]):
        browser.touch(point, *moves)
        assert not browser.dialog()
    browser.touch(point, (2, 1))
    assert dict(list(browser.dialog().items())[:2]) == {"page_size": "4K", "seed": "5"}
    assert browser.dialog("#changed").keys() == {"page_size", "seed"}
    assert "2M" in browser.texts("#changed tr")[0]
