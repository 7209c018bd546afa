# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The man pages: they are well formed and complete, and their examples, with --help's, run."""

import os
import re
import subprocess

import pytest

from conftest import PROJECT

pytestmark = pytest.mark.host_only

SOURCES = PROJECT / "Documentation" / "man"
PAGES = sorted(path.stem for path in SOURCES.glob("*.in"))
EPOCH, MONTH = "1000000000", "September 2001"


def output(*command, variables={}, **how):
    """What it prints. It must succeed, without a warning."""
    result = subprocess.run(command, env={**os.environ, "LC_ALL": "C.UTF-8", **variables},
                            encoding="utf-8", capture_output=True, **how)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    directory = tmp_path_factory.mktemp("man")
    for page in PAGES:
        roff = output(SOURCES / "generate", page, variables={"SOURCE_DATE_EPOCH": EPOCH})
        (directory / page).write_text(roff)
    return directory


@pytest.fixture(scope="module")
def shown(built):
    """Each page as a terminal of 80 columns shows it."""
    variables = {"MANWIDTH": "80", "MANROFFSEQ": "", "MANOPT": ""}
    return {page: output("man", "--warnings=w", "-l", built / page, variables=variables)
            for page in PAGES}


@pytest.fixture(scope="module")
def helps(linkmmu):
    """The --help that belongs to each page of section 1."""
    main = linkmmu("--help", backend=None).stdout
    commands = set(re.findall(r"(?m)^  (\w+)  ", main)) - {"help"}
    return {"linkmmu.1": main} | {f"linkmmu-{name}.1": linkmmu(name, "-h", backend=None).stdout
                                  for name in commands}


def section(text, heading):
    return re.search(rf"(?ms)^{heading}\n(.*?)^\S", text)[1]


def examples(text):
    """The section without its prose, which is indented less."""
    return "".join(re.findall(r"(?m)^ {9}(.*\n)", section(text, "EXAMPLES")))


def words(text):
    return " ".join(re.sub(r"'|\\\n", "", text).split())


def test_every_command_has_a_page_and_the_first_names_them(helps, shown):
    assert set(helps) == {page for page in PAGES if page.endswith(".1")}
    named = re.findall(r"(linkmmu-\w+)\(1\)", section(shown["linkmmu.1"], "COMMANDS"))
    assert {f"{name}.1" for name in named} == set(helps) - {"linkmmu.1"}


def test_a_commands_page_has_all_of_its_help(helps, shown):
    for page in set(helps) - {"linkmmu.1"}:
        usage, description, options, commands = re.fullmatch(
            r"(?s)Usage:(.*?)\n\n(.*)\nOptions:\n(.*)\nExamples:\n(.*)", helps[page]).groups()
        assert words(section(shown[page], "SYNOPSIS")) == words(usage)
        assert words(section(shown[page], "DESCRIPTION")).startswith(words(description))
        assert words(section(shown[page], "OPTIONS")) == words(options)
        assert words(examples(shown[page])).startswith(words(commands))


def test_each_option_is_an_entry_of_its_own(helps, built):
    for page in set(helps) - {"linkmmu.1"}:
        tags = re.findall(r"(?m)^\.TP\n(\\fB\\-.*)", (built / page).read_text())
        assert [re.sub(r"\\f.|\\", "", tag) for tag in tags] == re.findall(
            r"(?m)^  (-.*?)(?:  |$)", helps[page])


def test_whatis_finds_each_page_by_its_name(built):
    for page in PAGES:
        assert re.fullmatch(rf'.*: "{page[:-2]} - \w.{{10,}}"\n', output("lexgrog", built / page))


def test_the_pages_carry_the_version_and_the_date_of_the_source(linkmmu, shown):
    version = linkmmu("--version", backend=None).stdout.strip()
    for page, text in shown.items():
        assert words(text.splitlines()[-1]) == f"{version} {MONTH} {page[:-2].upper()}({page[-1]})"


def test_nothing_refers_to_a_missing_page_or_to_the_source_tree(shown):
    for page, text in shown.items():
        assert {f"{name}.{number}"
                for name, number in re.findall(r"(\w*linkmmu[\w-]*)\((\d)\)", text)} <= set(PAGES)
        assert not re.search(r"\b(build|tests|scripts|userspace|Documentation)/", text), page


def test_every_key_and_preset_is_listed(linkmmu, shown):
    keys = words(section(shown["linkmmu-config.5"], "KEYS"))
    for row in linkmmu.json("keys", backend=None)["keys"]:
        assert re.search(rf"{row['key']} = \S+ \({row['origin']}\) "
                         + re.escape(words(row["meaning"])), keys)
    for row in linkmmu.json("presets", backend=None)["presets"]:
        assert words(f"{row['name']} {row['summary']}") in words(shown["linkmmu-presets.1"])


def test_every_call_of_the_library_is_listed(project, shown):
    symbols = output("nm", "-D", "--defined-only", project / "build" / "liblinkmmu.so")
    listed = re.findall(r"(linkmmu_\w+)\(", section(shown["liblinkmmu.3"], "SYNOPSIS"))
    assert set(listed) == set(re.findall(r" T (\w+)", symbols))


def test_every_parameter_of_the_module_is_listed(project, shown):
    source = "".join(path.read_text() for path in project.glob("kmod/linux/*.c"))
    listed = re.findall(r"(?m)^ {7}(\w+_\w+)$", section(shown["linkmmu.4"], "CONFIGURATION"))
    assert listed and set(listed) == set(re.findall(r"module_param\w*\((\w+),", source))


def test_the_examples_run_in_an_empty_directory(linkmmu, helps, shown, tmp_path):
    # test_live_commands.py runs the examples of the commands that need the module.
    pages = [page for page, text in helps.items() if "Needs the module" not in text]
    for page in [*pages, "linkmmu-config.5"]:
        script = examples(shown[page])
        assert "linkmmu " in script
        (tmp_path / page).mkdir()
        result = subprocess.run(["bash", "-exo", "pipefail", "-c", script], cwd=tmp_path / page,
                                env={"PATH": f"{linkmmu.path.parent}:{os.defpath}"},
                                text=True, capture_output=True)
        assert result.returncode == 0, result.stderr


def test_the_librarys_example_compiles_and_runs(project, shown, tmp_path):
    build, program = project / "build", tmp_path / "example"
    output("cc", "-Wall", "-Iuapi", "-Iuserspace/include", "-xc", "-", f"-L{build}", "-llinkmmu",
           f"-Wl,-rpath,{build}", "-o", program, input=examples(shown["liblinkmmu.3"]), cwd=project)
    assert re.search(r"1 x walk .* 1280 ns", output(program))
