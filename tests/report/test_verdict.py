import io
from dataclasses import replace
from pathlib import Path

import pytest

from ravqbot.data.log import decode_log
from ravqbot.offline.rebuild import rebuild
from ravqbot.report.scene import Scene
from ravqbot.report.trial import TRIALS, trial_drives
from ravqbot.report.verdict import judge
from ravqbot_shared.records import DRIVE, TEACH
from support.verdicts import robot_of, table, tally


def scene_after(simulated, teach, drive=0):
    simulated.record(stream := io.BytesIO())
    simulated.run(TEACH, teach)
    simulated.run(DRIVE, drive)
    log = decode_log(stream.getvalue(), Path("run.rvlog"))
    return Scene(log, rebuild(log))


def as_a_boards(scene):
    return replace(scene, log=replace(scene.log, world=None, poses=None))


def words(verdict):
    return " ".join(finding.text for finding in verdict.findings)


@pytest.mark.parametrize(("teach", "level"), [(100, "not-ready"), (1500, "ready")])
@pytest.mark.parametrize("seed", [31, 32])
def test_the_lesson_alone_foretells_the_driving(tmp_path, teach, level, seed):
    simulated = robot_of(("", "pico-5", "wall-follow", "two-rooms"), seed, tmp_path)
    verdict = judge(scene_after(simulated, teach))
    drive = simulated.run(DRIVE, 3000)
    assert verdict.level == level
    assert (drive.laps >= 2 and drive.guard_steps < 60 and drive.distance_m > 55) == (level == "ready")
    assert any(line.startswith("Teach more of") for line in verdict.advice) == (level != "ready")


def test_collisions_count_though_the_robot_cannot_feel_them(tmp_path):
    simulated = robot_of(("", "picogo", "bounce", "two-rooms"), 1, tmp_path)
    scene = scene_after(simulated, 1500, 1500)
    assert simulated.body.collisions > 5
    assert judge(scene).level == "not-ready"
    verdict = judge(as_a_boards(scene))
    assert verdict.level != "ready"
    assert "hit something" in words(verdict)
    assert "cannot feel a collision" in verdict.unknowns[0]


def test_a_robot_that_only_circles_is_not_ready(tmp_path):
    (tmp_path / "hall.toml").write_text("start = [3, 3, 90]\nboxes = [[0, 0, 6, 6]]\n")
    simulated = robot_of(("", "pico-5", "circle.py", str(tmp_path / "hall.toml")), 1, tmp_path)
    scene = scene_after(simulated, 1000, 500)
    assert not scene.helped.any()
    for verdict in map(judge, (scene, as_a_boards(scene))):
        assert verdict.level == "not-ready"
        assert "one command" in words(verdict)


def test_a_robot_taught_to_stop_must_stop(tmp_path):
    scene = scene_after(robot_of(("", "pico-5", "door.py", "door.toml"), 2, tmp_path), 600)
    verdict = judge(scene)
    assert verdict.level == "ready"
    assert "it stopped where the teacher did" in words(verdict)
    assert "stands still where the teacher did" in words(judge(as_a_boards(scene)))
    creeper = robot_of(("", "pico-5", "door.py", "door.toml", "network.exact_stops=false"), 2, tmp_path)
    assert "may creep on" in words(judge(as_a_boards(scene_after(creeper, 600))))
    heedless = scene_after(robot_of(("", "pico-5", "wall-follow-right", "door.toml"), 2, tmp_path), 1000).rebuilt.model
    verdict = judge(replace(scene, rebuilt=replace(scene.rebuilt, model=heedless)))
    assert verdict.level == "not-ready"
    assert "it drove on" in words(verdict)


@pytest.mark.long
def test_clean_laps_outweigh_a_loose_copy(tmp_path):
    simulated = robot_of(("", "pioneer", "wall-follow", "two-rooms"), 1, tmp_path)
    scene = scene_after(simulated, 18000, 18000)
    assert (simulated.body.laps > 20, simulated.body.collisions) == (True, 0)
    assert judge(scene).level == "ready"


@pytest.mark.long
def test_how_often_the_verdict_is_right():
    """The first two seeds of the table in docs/report.md. The bounds keep what is measured from getting worse."""
    counts = tally(range(6000, 6002))
    print(*table(counts), sep="\n")

    def share_found(*kinds):
        well = sum(count for (kind, _, grade), count in counts.items() if kind in kinds and grade == "well")
        return sum(counts[kind, "ready", "well"] for kind in kinds) / well

    ready = sum(count for (kind, level, _), count in counts.items() if (kind, level) == ("all", "ready"))
    assert counts["all", "ready", "badly"] <= 0.02 * ready
    assert counts["all", "ready", "well"] >= 0.96 * ready
    assert share_found("simulated, lesson only", "simulated, driven") >= 0.7
    assert share_found("all") >= 0.68


def test_a_test_drive_needs_no_teachers_file(tmp_path):
    scene = scene_after(robot_of(("", "pico-5", "wall-follow", "box"), 1, tmp_path), 600)
    info = scene.rebuilt.model.info
    theirs = info.model_copy(update={"profile": info.profile.model_copy(update={"teacher": "gone.py"})})
    assert len(trial_drives(scene.log, replace(scene.rebuilt.model, info=theirs))) == TRIALS
