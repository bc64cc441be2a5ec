"""Follow each page as a reader would: every sh and python block, in order, in a new folder.

An ordinary example needs nothing here. A block marked `output` is compared with what the block before it printed, and
`...` in it stands for any text. The tables below hold every way in which what is run differs from what is written.
"""

import io
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import urllib.request
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

import pexpect
import pytest
from click.testing import CliRunner
from websockets.sync.client import connect

from ravqbot.cli import cli
from ravqbot.experiments import forgetting, governors, nolfi_tani
from ravqbot_shared.protocol import seal, unseal
from ravqbot_shared.records import FULL
from support import ROOT
from support.docs import PAGES, examples, name_of, parse, split

NOT_RUN = {
    r"(sudo )?apt": "it changes the machine",
    r"make (test|lint|chips)|pytest ": "it is these tests",
    r"make (demo|image|bench)|python benchmarks/": "it takes minutes. The tutorial has the demo's steps",
    r"python3? -m venv |pip install ": "it downloads every dependency. test_wheel.py installs the package",
    r"ravqbot discover ": "it takes two minutes on the virtual robot, where emulated/test_end_to_end.py runs it",
    r"jupyter ": "it waits for a person",
    r".*_RAVQBOT_COMPLETE=(zsh|fish)": "it needs that shell",
}

# What a page may take the reader to have already, and how it is made.
GIVEN = {"run1": "ravqbot sim --out run1"}

REWRITTEN = {
    r"^make library$": "ravqbot library --out dist/library",
    r"^(ravqbot monitor (?!.*--seconds))": r"\1--seconds 1 ",
    r"^(ravqbot compare .*?)( --seeds \d+|$)": r"\1 --seeds 2",
    r"\b(parked|one-wall):\d+": r"\1:200",
}

# The experiments take minutes each, so they are run at these sizes.
SMALLER = {
    "compare.in_world.ROAM_STEPS": governors.LIP_STEPS,
    "experiments.forgetting.DEFAULT": forgetting.Size(seeds=2, flood_steps=200),
    "experiments.forgetting.BASELINES": ("balanced", "none"),
    "experiments.forgetting.AVOIDER_SPEEDS_M_S": {"pico-5": 0.3},
    "experiments.governors.DEFAULT": governors.Size(seeds=1, teach_steps=500),
    "experiments.nolfi_tani.DEFAULT": nolfi_tani.Size(1, 8000, 3000, 2000),
    "experiments.ravq_lab.DEFAULT_SEEDS": 1,
    "experiments.ravq_lab.EPSILONS": (0.2,),
    "experiments.gng_lab.FRAMES": 3,
    "experiments.ico.FOOD_RATES": (1,),
    "experiments.ico.FOOD_TICKS": 1000,
    "experiments.ico.LINE_TRIALS": 2,
    "experiments.ico.ROBOTS": {"reflex_alone": "ico.rate=0"},
}

# A command for a real board goes to the virtual robot, and never to a board that is plugged in.
BOARD = "emu:board.img"
ON_THE_VIRTUAL_ROBOT = {
    r" --port \S+": "",
    r"--board xrp\b(?!-)": "--board xrp-beta",  # the same robot with an RP2040
    r" --micropython \S+": "",  # it has MicroPython
    r" --wifi": "",  # and no radio
    r"( --drive \d+)? --detach": "",  # it is switched off after each command
    r"--teach \d+ --drive \d+": "--teach 100 --drive 10",  # it is slow
    r"--teach \d+$": "--teach 10",
    r"^ravqbot check$": "ravqbot check --calibrate no",  # that takes a minute; emulated/test_wheels.py does it
}
PATIENCE_S = 900


def rewritten(line, table):
    for pattern, replacement in table.items():
        line = re.sub(pattern, replacement, line)
    return line


def is_for_a_real_board(name, values):
    if "port" not in values or values.get("sim") or (name == "model show" and values["path"]):
        return False
    return not re.match(r"emu\b|socket://127\.0\.0\.1:", values["port"]) if values["port"] else name != "replay"


class Reader:
    def __init__(self, stack, data_folder):
        self._stack, self._data_folder = stack, data_folder
        self._namespace, self._ports, self._bare_board = {"__name__": "__main__"}, {}, None

    def follow(self, example):
        """Returns what it printed."""
        if example.file_name:
            Path(example.file_name).write_text(example.text, "utf-8")
        if example.language == "sh":
            fails = bool(re.search(r"^(FAIL|Error:)", example.output or "", re.MULTILINE))
            return "".join(self._type(line, fails) for line in example.lines)
        if example.language != "python":
            return ""
        if "import ravqbot_learner" in example.text:
            Path("on_board.py").write_text(example.text, "utf-8")
            return self._type("mpremote run on_board.py")
        self._provide(re.findall(r"[\"']([\w./-]+)[\"']", example.text))
        with redirect_stdout(io.StringIO()) as printed:
            exec(example.text, self._namespace)
        return printed.getvalue()

    def _type(self, line, fails=False):
        if any(re.match(pattern, line) for pattern in NOT_RUN):
            return ""
        line = re.sub(r"(?<=--listen )\d+|(?<=127\.0\.0\.1:)\d+", self._own_port, rewritten(line, REWRITTEN))
        self._provide(re.sub(r"(--out|>) \S+", "", line).split())
        if line.startswith("mpremote "):
            self._bare_board = self._bare_board or self._serve("ravqbot emulate --bare", self._stack)
            line = re.sub(r"^mpremote( connect \S+)?", f"mpremote connect {self._bare_board}", line)
        elif line.startswith("ravqbot "):
            name, values = parse(split(line)[0])
            if is_for_a_real_board(name, values):
                arguments, rest = split(rewritten(line, ON_THE_VIRTUAL_ROBOT))
                line = shlex.join(["ravqbot", *arguments, "--port", BOARD]) + rest
            if name in ("teach", "emulate", "teleop", "experiment") and values:
                return getattr(self, f"_{name}")(line) or ""
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
        )
        assert done.returncode == fails, f"{line}\n{done.stdout}{done.stderr}"
        return done.stdout

    def _provide(self, words):
        for name in {word.partition("/")[0] for word in words}:
            if name in GIVEN and not Path(name).exists():
                subprocess.run(GIVEN[name].split(), check=True, capture_output=True)
            elif re.fullmatch(r"sensor_readings_\d+\.data", name):
                shutil.copy(next(self._data_folder().rglob(name)), name)

    def _own_port(self, written):
        """Another program may have the port that a page names."""
        if written[0] not in self._ports:
            with socket.create_server(("127.0.0.1", 0)) as probe:
                self._ports[written[0]] = str(probe.getsockname()[1])
        return self._ports[written[0]]

    def _serve(self, line, stack):
        """Start a server, which is ended when `stack` closes. Returns the address that it printed."""
        server = subprocess.Popen(shlex.split(line), stdout=subprocess.PIPE, text=True)

        @stack.callback
        def end():
            server.terminate()
            try:
                server.communicate(timeout=60)
            finally:
                server.kill()
            assert server.returncode == 0, line

        address = server.stdout.readline().strip()
        assert "://127.0.0.1:" in address, line
        return address

    def _teach(self, line):
        """Fetch the page, and give a lesson of a second or two as the page would."""
        with ExitStack() as stack:
            url = self._serve(f"{line} --no-browser", stack)
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
                assert b"Let it drive" in page.read()
            with connect(f"ws{url[4:]}console", origin=url.rstrip("/"), proxy=None) as console:
                for number, request in enumerate(["teleop -1 0 1", *[f"steer {FULL} 0 1"] * 10, "stop"], 1):
                    console.send(seal(f"{number} {request}").decode())
                    while not (unseal(console.recv(60, decode=False)) or "").startswith(f"{number} "):
                        pass

    def _emulate(self, line):
        """It stays on until the end of the page."""
        address = self._serve(line, self._stack)
        subprocess.run(["mpremote", "connect", address, "eval", "1"], check=True, timeout=PATIENCE_S)

    def _experiment(self, line):
        with pytest.MonkeyPatch.context() as patch:
            for name, value in SMALLER.items():
                patch.setattr(f"ravqbot.{name}", value)
            result = CliRunner().invoke(cli, split(line)[0], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    def _teleop(self, line):
        with pexpect.spawn(line, timeout=120) as terminal:
            terminal.expect("steps taught")
            terminal.send("w")
            terminal.expect(r"taught  [1-9]\d* steps taught")
            terminal.send("\x1b")
            terminal.expect("Saved")
            terminal.expect(pexpect.EOF)
        assert terminal.exitstatus == 0


def is_shown_by(shown, printed):
    pieces = (r"\s+".join(map(re.escape, piece.split())) for piece in shown.split("..."))
    return bool(re.fullmatch(".*".join(pieces), printed.strip(), re.DOTALL))


def test_only_dots_stand_for_other_text():
    assert is_shown_by("laps: 1, ... m\n...\nDone.\n", "laps: 1,  3.5 m\nDone.\n")
    assert not is_shown_by("laps: 1, ... m\n", "laps: 2, 3.5 m\n")
    assert not is_shown_by("Done.\n", "FAIL\nDone.\n")


def has_examples(page):
    return any(example.language in ("sh", "python") for example in examples(page))


@pytest.mark.long
@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=name_of)
def test_the_examples_run_and_print_what_the_page_shows(page, tmp_path, monkeypatch, request):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # the pages are what runs in parallel
    with ExitStack() as stack:
        reader = Reader(stack, lambda: request.getfixturevalue("test_data"))
        for example in examples(page):
            printed = reader.follow(example)
            if example.output is not None:
                assert is_shown_by(example.output, printed), example.text + printed
