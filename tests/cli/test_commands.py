"""The commands that need no board."""

import csv
import io
import json
import re
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ravqbot import upgrade
from ravqbot.data.log import load_log
from ravqbot.learner import load_model
from ravqbot_shared import formats


@pytest.fixture
def run1(ravqbot):
    ravqbot("sim", "--teach", 1100, "--drive", 1200, "--out", "run1")
    return Path("run1")


def test_sim_repeats_with_its_seed_and_never_overwrites(ravqbot, run1):
    before = (run1 / "run.rvlog").read_bytes()
    assert "--force" in ravqbot("sim", "--out", run1, status=1).stderr
    result = json.loads(ravqbot("sim", "--teach", 1100, "--drive", 1200, "--json").stdout)
    assert (result["drive"]["laps"], result["drive"]["collisions"]) == (1, 0)
    assert (run1 / "run.rvlog").read_bytes() == before == Path(result["out"], "run.rvlog").read_bytes()
    ravqbot("sim", "--teach", 1100, "--drive", 1200, "--seed", 2, "--out", run1, "--force")
    assert (run1 / "run.rvlog").read_bytes() != before


def test_an_export_replays_as_it_is_to_the_robots_own_network(ravqbot, run1):
    Path("run.csv").write_text(ravqbot("export", run1, "--format", "csv").stdout)
    rows = list(csv.DictReader(io.StringIO(Path("run.csv").read_text())))
    assert [(row["step"], row["mode"]) for row in rows[1099:1101]] == [("1099", "teach"), ("1100", "drive")]
    assert (rows[0]["x_m"], rows[0]["y_m"]) == ("0.796", "2.211")
    for source in ("run.csv", run1):
        ravqbot("replay", source, "--out", "again", "--force")
        assert np.array_equal(*(load_model(Path(name)).region("network", "driving") for name in ("run1", "again")))
        assert json.loads(ravqbot("sim", "--model", "again", "--teach", 0, "--json").stdout)["drive"]["laps"] >= 2
    predicted = np.loadtxt(io.StringIO(ravqbot("predict", "again", "run.csv").stdout), delimiter=",")
    assert np.array_equal(np.rint(127 * predicted[1100:]), load_log(run1).commands("network")[1100:])


def test_replay_writes_the_balanced_stream_and_pyros_files_go_round(ravqbot):
    ravqbot("sim", "--board", "pioneer", "--teach", 400, "--drive", 0, "--out", "run")
    ravqbot("export", "run", "--format", "pyro", "--out", "pyro")
    table = ("pyro/input_target.dat", "--max-range", 1, "--targets", 2)
    ravqbot("replay", *table, "--preset", "wiki-changes", "--balanced", "--out", "trained")
    taught, balanced = np.loadtxt("pyro/input_target.dat"), np.loadtxt("trained/balanced.dat")
    assert taught.shape == balanced.shape == (400, 18)
    assert np.abs(balanced[:, None] - taught).max(axis=2).min(axis=1).max() < 0.006
    for form in ([], ["--plain"]):
        ravqbot("model", "export", "trained", *form, "--out", "pyro", "--force")
        ravqbot("model", "import", "pyro/network.wts", "--out", "imported", "--force")
        trained, imported = (load_model(Path(name)).region("network", "weights") for name in ("trained", "imported"))
        assert np.abs(trained - imported).max() <= 9  # six decimals of Q24
    assert "sigmoid" in ravqbot("model", "export", "run", status=2).stderr


def test_numeric_targets_come_back_in_their_own_units(ravqbot):
    ranges = np.random.default_rng(1).uniform(10, 200, (3000, 2))
    targets = np.column_stack([100 + ranges[:, 0], -ranges[:, 1] / 10])
    np.savetxt("train.csv", np.hstack([ranges, targets]), delimiter=",")
    np.savetxt("metres.csv", ranges[:200] / 100, delimiter=",")
    ravqbot("replay", "train.csv", "--max-range", 400, "--targets", 2, "--out", "m")
    predicted = np.loadtxt(io.StringIO(ravqbot("predict", "m", "metres.csv", "--max-range", 4).stdout), delimiter=",")
    assert (np.abs(predicted - targets[:200]).mean(axis=0) < [10, 1]).all()


def test_labels_and_sonar_names_stay_text_in_a_spreadsheet(ravqbot):
    Path("t.csv").write_text('0.1,=1+1\n0.9,"a,""b"""\n' * 200)
    ravqbot("replay", "t.csv", "--max-range", 1, "--out", "m")
    assert list(csv.reader(io.StringIO(ravqbot("predict", "m", "t.csv").stdout)))[:2] == [["'=1+1"], ['a,"b"']]
    Path("odd.toml").write_text(ravqbot("boards", "pico-5").stdout.replace('name = "left"', "name = '=cmd|\"x\"'"))
    ravqbot("sim", "--board", "odd.toml", "--teach", 5, "--drive", 0, "--out", "odd")
    assert next(csv.reader(io.StringIO(ravqbot("export", "odd").stdout)))[4] == '\'=cmd|"x"_mm'


def test_frozen_categories_apply_to_a_new_run(ravqbot, run1):
    lab = ("--columns", "left,front,right", "--max-range", 1500)
    first = json.loads(ravqbot("categorize", run1, *lab, "--out", "found", "--json").stdout)
    ravqbot("sim", "--world", "office", "--teach", 900, "--drive", 0, "--out", "office")
    second = json.loads(ravqbot("categorize", "office", "--frozen", "found", "--json").stdout)
    assert len(first["models"]) >= 3 and second["models"] == first["models"] and second["births"] == []
    assert sum(second["counts"]) == 890 and len(set(second["winners"])) >= 3
    assert second["changes"] == np.flatnonzero(np.diff(second["winners"], prepend=-1)).tolist()
    assert np.allclose(first["distances"][0][1], np.linalg.norm(np.subtract(*first["models"][:2])))


def test_a_model_for_other_sonars_is_refused_with_the_reason(ravqbot, run1):
    message = ravqbot("sim", "--model", run1, "--board", "pico-3", status=1).stderr
    assert "does not fit pico-3" in message and "left at 90 degrees" in message


def test_verify_fails_a_damaged_log(ravqbot, run1):
    data = bytearray((run1 / "run.rvlog").read_bytes())
    data[data.rindex(b"STEP") + 40] ^= 1
    Path("spoilt.rvlog").write_bytes(data)
    result = ravqbot("verify", run1, "spoilt.rvlog", status=1)
    assert "all 2300 steps match" in result.stdout and "spoilt.rvlog is damaged" in result.stderr


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("sim --set network.hiden=3", "Did you mean 'network.hidden'"),
        ("sim --set network.hidden=900", "network.hidden is 900, but it should be less than or equal to 60"),
        ("sim --set governor.kind=best", "governor.kind is 'best'"),
        ("sim --set network.hidden", "section.key=value"),
        ("sim --board pioneer --set network.recurrent=true --set network.hidden=60", "overflow 32 bits"),
        ("sim --set observer.mask=1,2", "sees 5 values"),
        ("sim --board pico5", "Did you mean 'pico-5'"),
        ("sim --teach 10", "untrained"),
        ("sim --set teacher.near_m=2", "beyond far_m"),
        ("flash --port emu --board pioneer", "only for `sim`"),
        (
            "flash --port emu --set governor.kind=histories --set governor.history=256 --set quantiser.max_models=200",
            "RAM",
        ),
    ],
)
def test_a_bad_setting_gives_one_message_and_writes_nothing(ravqbot, arguments, words):
    result = ravqbot(*arguments.split(), status=2)
    assert words in result.stderr and len(result.output.splitlines()) == 1 and not list(Path().iterdir())


@pytest.mark.parametrize(
    "body, words",
    [
        ("raise SystemExit", "line 2: SystemExit"),
        ("return 1 / 0", "mine.py, line 2: ZeroDivisionError"),
        ("return 0.5", "not two numbers"),
        ("return (", "line 2"),
    ],
)
def test_a_mistake_in_a_users_teacher_is_named(ravqbot, body, words):
    Path("mine.py").write_text(f"def teach(ranges):\n    {body}\n")
    assert words in ravqbot("sim", "--teacher", "mine.py", status=1).stderr


def test_boards_lists_the_profiles_and_loads_nothing_heavy():
    script = "import sys; from ravqbot.cli import cli; cli(['boards', '--json'], standalone_mode=False); "
    script += "print(sorted({'numpy', 'pydantic', 'rich', 'serial'} & sys.modules.keys()))"
    listing, heavy = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert {"pico-5", "pioneer"} <= {board["name"] for board in json.loads(listing)["boards"]} and heavy == "[]"


def test_a_column_of_times_is_not_taken_for_a_sonar(ravqbot):
    Path("t.csv").write_text("Time (s),left,action\n" + "".join(f"{n},{50 + n},go\n{n},90,stop\n" for n in range(60)))
    ravqbot("replay", "t.csv", "--max-range", 400, "--out", "m")
    assert load_model(Path("m")).info.sensors == ["left"]
    assert "left out Time (s) (a clock)" in ravqbot("categorize", "t.csv", "--max-range", 400).stderr


def test_what_a_teacher_prints_stays_out_of_the_result(ravqbot):
    Path("mine.py").write_text("def teach(ranges):\n    print('hello')\n    return 0, 0\n")
    assert json.loads(ravqbot("sim", "--teacher", "mine.py", "--teach", 3, "--drive", 0, "--json").stdout)


@pytest.mark.parametrize("field", ["situation", "network_forward", "network_turn", "category", "digest"])
def test_verify_names_the_first_value_that_differs(ravqbot, field):
    ravqbot("sim", "--teach", 100, "--drive", 0, "--out", "run")
    log = load_log(Path("run"))
    spoilt = np.zeros(len(log), [("readings", "<u2", (5,)), *upgrade.PLAIN_FIELDS])  # which is easier to write
    for name in set(spoilt.dtype.names) - {"digest_high"}:
        spoilt[name] = log.records[name.removesuffix("_low")]
    spoilt[field.replace("digest", "digest_low")][[40, 70]] ^= 1
    with Path("spoilt.rvlog").open("wb") as stream:
        stream.write(log.model.encode(formats.LOG))
        head = struct.pack("<IH", 0, spoilt.itemsize // 2)
        formats.write_chunk(stream, formats.STEPS, spoilt.tobytes(), spoilt.nbytes, head)
    found = re.search(
        r"step (\d+): (\w+) is (.+) in the log and (.+) in the ref", ravqbot("verify", "spoilt.rvlog", status=1).stdout
    )
    assert found.group(1, 2) == ("40", field) and abs(int(found[3]) - int(found[4])) == 1


def test_model_show_describes_a_file(ravqbot):
    ravqbot("sim", "--teach", 120, "--drive", 0, "--set", "network.hidden=7", "--out", "run")
    shown = dict(re.split(r"  +", line) for line in ravqbot("model", "show", "run").stdout.splitlines())
    assert (shown["taught steps"], shown["robot"], shown["settings"]) == ("120", "pico-5", "network.hidden=7")
    assert shown["network"].endswith("-7-2")


def test_a_traceback_is_shown_only_on_request(ravqbot, monkeypatch):
    Path("bad.toml").write_text("=")
    assert "Traceback" not in ravqbot("sim", "--world", "bad.toml", status=2).stderr
    assert "TOMLDecodeError" in ravqbot("--traceback", "sim", "--world", "bad.toml", status=2).stderr
    monkeypatch.setenv("RAVQBOT_TRACEBACK", "1")
    assert "tomlfile.py" in ravqbot("sim", "--world", "bad.toml", status=2).stderr
