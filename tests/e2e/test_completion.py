# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Bash completion, by keys that are pressed in a real bash on a terminal."""

import os
import pty
import re
import select
import subprocess

import pytest

from conftest import HANG_SECONDS

pytestmark = pytest.mark.host_only

TAB, BACK, INSERT_ALL, SHOW_LINE = "\t", "\x02", "\x1b*", "\x14"
BASHRC = r"""
PS1=
set -u
unset HISTFILE
source /usr/share/bash-completion/bash_completion
bind 'set bell-style none'
bind -x '"\C-t": printf "\n<<%s>>\n" "$READLINE_LINE"; READLINE_LINE='
"""
FILES = ["my pod.ini", "trace.csv"]


class Terminal:
    def __init__(self, master, home):
        self.master, self.home = master, home

    def press(self, keys):
        """The line that these keys leave. Nothing but that line may have been printed."""
        os.write(self.master, (keys + SHOW_LINE).encode())
        screen = ""
        while not (shown := re.search(r"\n<<(.*)>>\r\n", screen)):
            assert select.select([self.master], [], [], HANG_SECONDS)[0], screen
            screen += os.read(self.master, 65536).decode()
        assert "\n" not in screen[:shown.start()].strip(), screen
        return shown[1]

    def offers(self, line):
        """What could take the place of the last word, or of what follows its last '='."""
        kept = re.sub(r"[^ =]*$", "", line)
        return set(self.press(line + INSERT_ALL).removeprefix(kept).split())


@pytest.fixture(scope="module")
def terminal(linkmmu, project, tmp_path_factory):
    home, data = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("data")
    for name in FILES:
        (home / name).touch()
    (home / "bin").symlink_to(linkmmu.path.parent)
    (data / "bashrc").write_text(BASHRC)
    (data / "completions").mkdir()
    (data / "completions" / "linkmmu").symlink_to(project / "scripts/packaging/linkmmu.bash")
    master, slave = pty.openpty()
    environment = {"PATH": f"{linkmmu.path.parent}:/usr/bin:/bin", "HOME": home, "TERM": "vt100",
                   "COLUMNS": "4000", "INPUTRC": "/dev/null", "BASH_COMPLETION_USER_DIR": data}
    with subprocess.Popen(["setsid", "--ctty", "bash", "--rcfile", data / "bashrc"], cwd=home,
                          env=environment, stdin=slave, stdout=slave, stderr=slave) as bash:
        os.close(slave)
        try:
            # Readline has the terminal once it prints, and no key is echoed twice from then on.
            os.read(master, 65536)
            yield Terminal(master, home)
        finally:
            bash.kill()
            os.close(master)


@pytest.mark.parametrize("typed, added", [
    ("linkmmu sw", "eep "),
    ("linkmmu --v", "ersion "),
    ("linkmmu help mo", "nitor "),
    ("linkmmu run allt", "oall "),
    ("linkmmu run --gpus 8 --verify -n 2 mo", "e "),
    ("linkmmu run --gpus=8 se", "ndrecv "),
    ("linkmmu run alltoall --ver", "ify "),
    ("linkmmu run alltoall allt", ""),
    ("linkmmu run alltoall --gpus ", ""),
    ("linkmmu run alltoall --warm=pret", "ranslate "),
    ("linkmmu run alltoall --warm none,pret", ""),
    ("linkmmu run broadcast --algo r", "ing "),
    ("linkmmu run --algo t", "ree "),
    ("linkmmu run all_reduce -g 8 -b 8 --algo t", "ree "),
    ("linkmmu run moe --routing z", "ipf "),
    ("linkmmu run moe --routing tr", "ace.csv "),
    ("linkmmu run --set l2.en", "tries="),
    ("linkmmu run --set l2.ways=", "full "),
    ("linkmmu run --set layout=p", "er-source "),
    ("linkmmu run --set=l1.policy=s", "rrip "),
    ("linkmmu run --set 'l1.policy=s", "rrip' "),
    ("linkmmu run --set walkers=", ""),
    ("linkmmu run --set nonsense=", ""),
    ("linkmmu run --set layout=shared al", "l"),
    ("linkmmu sweep alltoall,br", "oadcast "),
    ("linkmmu sweep alltoall,allreduce --algo ring,t", "ree "),
    ("linkmmu sweep alltoall --preset=paper,b", "200 "),
    ("linkmmu sweep alltoall --set page_size=4K,1G", " "),
    ("linkmmu sweep allreduce -d bf", "loat16 "),
    ("linkmmu presets ual", "ink-200g "),
    ("linkmmu keys --preset ual", "ink-200g "),
    ("linkmmu tune --all walkers=1 l1.la", "tency="),
    ("linkmmu tune fabric.ro", ""),
    ("linkmmu keys --config my", r"\ pod.ini "),
    ("linkmmu keys --config=my", r"\ pod.ini "),
    (r"linkmmu keys --config my\ p", "od.ini "),
    ('linkmmu keys --config "my p', 'od.ini" '),
    ("linkmmu sweep alltoall -o tr", "ace.csv "),
    ("linkmmu replay tr", "ace.csv "),
    ("linkmmu replay trace.csv tr", ""),
    ("linkmmu report trace.csv tr", "ace.csv "),
    ("linkmmu keys tr", ""),
    ("linkmmu nonsense --", ""),
    ("bin/linkmmu presets ual", "ink-200g "),
    ("~/bin/linkmmu presets ual", "ink-200g "),
    ("command linkmmu keys --set l2.en", "tries="),
    ("absent/linkmmu r", ""),
])
def test_tab_completes(terminal, typed, added):
    assert terminal.press(typed + TAB) == typed + added


@pytest.mark.parametrize("typed, words", [
    ("run allreduce --algo ", "auto ring tree direct switch switch-tree"),
    ("run alltoall --warm ", "none pretranslate prefetch"),
    ("size alltoall --backend ", "kernel local"),
    ("replay --backend=", "kernel local"),
    ("run moe --routing ", "uniform zipf"),
    ("keys --set page_size=", " ".join(f"{1 << shift % 10}{'KMG'[shift // 10 - 1]}"
                                       for shift in range(12, 31))),
    ("tune prefetcher=", "none next-page"),
])
def test_all_values_are_offered(terminal, typed, words):
    assert terminal.offers(f"linkmmu {typed}") == set(words.split())


def test_a_word_is_completed_in_the_middle_of_the_line(terminal):
    rest = " --gpus 8"
    line = terminal.press(f"linkmmu run --set=layout=p{rest}{BACK * len(rest)}{TAB}")
    assert line == f"linkmmu run --set=layout=per-source{rest}"


def test_every_command_and_each_of_its_options_is_offered(terminal, linkmmu):
    commands = re.findall(r"(?m)^  (\w+)  ", linkmmu("--help", backend=None).stdout)
    assert terminal.offers("linkmmu ") == set(commands)
    for command in set(commands) - {"help"}:
        text = linkmmu(command, "--help", backend=None).stdout
        options = re.findall(r"(?m)^  (?:-., )?(--\S+)", text)
        assert terminal.offers(f"linkmmu {command} --") == set(options)


def test_every_key_and_preset_is_offered(terminal, linkmmu):
    keys = linkmmu.json("keys", backend=None)["keys"]
    assert terminal.offers("linkmmu run --set ") == {f"{row['key']}=" for row in keys}
    presets = linkmmu.json("presets", backend=None)["presets"]
    assert terminal.offers("linkmmu run --preset ") == {row["name"] for row in presets}


@pytest.mark.parametrize("place", [
    "{}", "{} --", "run {}", "run {} --algo ", "run --set {}=", "run --set l1.policy={}",
    "run --config {}", "run --{}=", "sweep alltoall,{}", "tune {}", "replay {}",
])
def test_what_is_typed_is_never_run(terminal, place):
    for word in ("$(>ran)", "`>ran`", "'$(>ran)", "a[$(>ran)]"):
        terminal.press(f"linkmmu {place.format(word)}{TAB}")
    assert sorted(os.listdir(terminal.home)) == ["bin", *FILES]
