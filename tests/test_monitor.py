import io
import json
from dataclasses import replace

import pytest
import rich.console

from ravqbot.board import monitor
from ravqbot.board.console import Console, Status
from ravqbot.cli.connect import connect
from ravqbot.errors import UsageError
from ravqbot.profile import load_profile
from ravqbot_shared import protocol, records


def test_watching_does_not_disturb_a_run():
    with connect({"port": "emu"}, flashed=True) as link:
        Console(link).attach()
        Console(link).request("run", 1000, 0)
        samples = [sample for _ in range(2) for sample in monitor.watch(Console(link), None, 0.6)]
        with pytest.raises(UsageError, match="5 sonars, and the profile 3"):
            next(monitor.watch(Console(link), load_profile("pico-3"), 0))
        after = Console(link).request("status")
    steps = [sample.status.steps for sample in samples] + [after.steps]
    assert steps == sorted(set(steps))
    assert after.mode == records.TEACH
    assert after.steps == after.taught_steps
    assert all(sample.mode == "teach" and 0 < sample.error < 2 for sample in samples)


def test_json_is_one_object(ravqbot):
    (sample,) = json.loads(ravqbot("monitor", "--port", "emu", "--json").stdout)["samples"]
    assert (sample["mode"], sample["error"], sample["sonars"][2]) == ("idle", None, "front")
    assert sample["status"]["free_kib"] > 0


def test_faults_show_and_names_stay_text():
    quiet = Status(**dict.fromkeys(protocol.STATUS, 0), readings=[650, records.NO_ECHO, records.STUCK], message="[/x]")
    sample = monitor.Sample(0, replace(quiet, flags=records.STALLED, busy_us=4200), ["[red]a", "b", "c"], 0.25)
    screen = io.StringIO()
    rich.console.Console(file=screen, width=60).print(monitor.as_screen(sample))
    for text in (screen.getvalue(), monitor.as_line(sample)):
        for expected in ("[red]a", "650 mm", "no echo", "stuck", "stalled", "[/x]", "4.2 ms", "0.25"):
            assert expected in text
