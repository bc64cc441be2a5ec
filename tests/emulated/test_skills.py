"""A board's named models, and undoing a lesson."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest

from ravqbot.board import Repl, skills
from ravqbot.board.flash import flash, installed_robot, push
from ravqbot.board.pull import pull
from ravqbot.compiler import bundle
from ravqbot.data.log import load_log
from ravqbot.emulator.prepared import with_files
from ravqbot.learner import Model, load_model
from ravqbot.offline.verify import verify
from ravqbot_shared.formats import SKILLS_FILE
from ravqbot_shared.skills import MAX_SKILLS, edit, is_name
from support.mishaps import catch_cuts
from support.rig import rig, trained_flash
from support.robots import robot, taught_model

PORT = ("--port", "emu:pico.img")
BEFORE = taught_model().taught_steps


def teach(r, steps):
    r.request("run", steps, 0)
    return r.finish().taught_steps


def names(r):
    return [name for _, _, name in r.console.skills()]


def test_names_and_their_limits():
    assert all(map(is_name, ("a", "große Runde", "models", "x" * 24, "走廊")))
    assert not any(map(is_name, ("", " a", "a/b", "..", "a*", "Model", "model_2", "model-0004", "é" * 13, "a\n")))
    listed = [(0, "2", "first")]
    assert {edit(listed, "skill", f"s{n}") for n in range(MAX_SKILLS - 1)} == {""}
    assert len({number for number, _, _ in listed}) == MAX_SKILLS and {build for _, build, _ in listed} == {"2"}
    refused = [("skill", "more"), ("rename", "0 S1"), ("rename", "0"), ("remove", "9"), ("remove", "7")]
    faults = ["too-many-skills", "name-taken", "bad-name", "no-skill", "skill-in-use"]
    assert [edit(listed, *request) for request in refused] == faults
    assert edit(listed, "skill", "FIRST") == edit(listed, "rename", "0 First") == "" and listed[0] == (0, "2", "First")


def test_each_skill_keeps_its_model_and_its_own_lesson_to_undo(ravqbot, tmp_path):
    with rig(flash=trained_flash()) as r:
        assert names(r) == ["first"] and r.request("undo").fault == "no-undo"
        assert teach(r, 3) == BEFORE + 3
        assert r.request("skill", "große Runde").taught_steps == 0 and teach(r, 2) == 2
        r.port.restart()
        assert r.console.attach().taught_steps == 2 and r.request("undo").taught_steps == 0 and teach(r, 4) == 4
        r.request("rename", 0, "wall")
        r.request("skill", "WALL")
        r.request("run", 0, 2)  # driving is no lesson
        assert r.finish().taught_steps == BEFORE + 3 and names(r) == ["wall", "große Runde"]
        assert r.request("undo").taught_steps == BEFORE and r.request("undo").fault == "no-undo"
        pull(Repl(r.link), tmp_path)
    steps = {path.name: load_model(path).taught_steps for path in tmp_path.glob("*.rvq")}
    assert load_model(tmp_path / "wall.rvq") == load_model(tmp_path) == taught_model()
    assert steps["große Runde.rvq"] == 4 and sorted(steps.values()) == [2, 4, BEFORE, BEFORE, BEFORE + 3]
    (tmp_path / "model.rvq").write_bytes((tmp_path / "große Runde.rvq").read_bytes())
    replayed = ravqbot("replay", tmp_path, "--out", "again")
    assert "Taught 4 rows" in replayed.stdout and "Left out 0001.rvlog, 0002.rvlog," in replayed.stderr


@pytest.mark.long
def test_a_skill_with_other_settings_is_reached_by_a_restart():
    other = robot(preset="wiki-changes")
    files = bundle.firmware_files(robot(), "armv6m", builds={"": robot(), "1": other})
    files[SKILLS_FILE] = b'[[0, "", "first"], [1, "1", "other"]]'
    with rig(flash=with_files(trained_flash(), files)) as r:
        assert r.request("skill", "other").fault == "" and teach(r, 2) == 2
        assert r.request("skill", "first").taught_steps == BEFORE


@pytest.mark.long
def test_a_lesson_of_several_saves_is_undone_whole():
    with rig(flash=trained_flash()) as r:
        assert teach(r, 170) == BEFORE + 170 and r.request("undo").taught_steps == BEFORE


@pytest.mark.long
@pytest.mark.parametrize("preset", ["wiki-changes", "ico"])
def test_skills_differ_in_their_settings_and_a_flash_keeps_each(tmp_path, preset):
    other = Model.fresh(robot(preset=preset).info)
    with rig(flash=trained_flash()) as r:
        push(Repl(r.link), other, "", "other")
        assert names(r) == ["other", "first"] and teach(r, 3) == 3
        began_s = r.chip.time_s
        assert skills.change(r.console, "skill", "first").taught_steps == BEFORE
        assert r.chip.time_s - began_s < 2
        repl = Repl(r.link)
        flashed = flash(repl, replace(installed_robot(repl), teacher="wander"))
        assert (flashed.status.taught_steps, flashed.status.fault) == (BEFORE, "")
        assert skills.change(r.console, "skill", "other").fault == "" and teach(r, 2) == 5
        r.copy_files(tmp_path)
    for path in sorted(tmp_path.glob("*.rvlog")):
        log = load_log(path)
        assert log.model.plan == other.plan and verify(log).verified_steps == len(log)
    assert log.model.info.teacher == "wander"


@pytest.mark.long
def test_a_power_cut_while_skills_change_loses_no_model(tmp_path):
    with rig(flash=trained_flash()) as r:
        teach(r, 3)
        cuts = catch_cuts(r.chip, random.Random(3), lambda: None)
        for request in (("undo",), ("skill", "b"), ("rename", 0, "a"), ("remove", 0)):
            assert r.request(*request).fault == ""
    for index, (torn, _) in enumerate(cuts[:: len(cuts) // 12 or 1]):
        (folder := tmp_path / str(index)).mkdir()
        with rig(flash=torn) as r:
            assert r.request("status").fault == "" and names(r)
            r.request("undo")
            r.copy_files(folder)
        assert {BEFORE, BEFORE + 3} <= {load_model(path).taught_steps for path in folder.glob("*.rvq")}


@pytest.mark.long
def test_the_commands_keep_a_skills_name_from_one_board_to_another(ravqbot):
    def listed(*port):
        return json.loads(ravqbot("model", "list", *port, "--json").stdout)

    assert "Started the new skill corridor" in ravqbot("run", *PORT, "--skill", "corridor", "--teach", 3).stderr
    assert "Did you mean 'corridor'" in ravqbot("run", *PORT, "--skill", "coridor", "--drive", 3, status=2).stderr
    assert "has a skill" in ravqbot("model", "new", "Corridor", *PORT, status=2).stderr
    assert "in use" in ravqbot("model", "remove", "corridor", *PORT, status=1).stderr
    assert ravqbot("model", "rename", "first", "wall", *PORT).stdout == "corridor (in use)\nwall\n"
    ravqbot("model", "use", "wall", *PORT)
    assert json.loads(ravqbot("model", "show", *PORT, "--skill", "corridor", "--json").stdout)["taught_steps"] == 3
    ravqbot("pull", *PORT, "--delete")
    ravqbot("model", "push", "logs/corridor.rvq", "--port", "emu:other.img")
    assert listed("--port", "emu:other.img") == {"skills": ["corridor", "first"], "in_use": "corridor"}
    assert "taught 0 steps" in ravqbot("model", "undo", *PORT, "--skill", "corridor").stdout
    ravqbot("model", "remove", "wall", *PORT)
    assert listed(*PORT)["skills"] == ["corridor"] and load_model(Path("logs/corridor.rvq")).taught_steps == 3
