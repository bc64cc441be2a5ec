"""The motor drive, against motors with friction and a coil; and calibration."""

import gzip
import math
from pathlib import Path

import pytest

from ravqbot.board import Console
from ravqbot.data.log import load_log
from ravqbot.emulator.imagefile import virtual_port
from ravqbot.hardware import PROFILES, load_profile
from ravqbot.sim.body import Body
from ravqbot.sim.conditions import IDEAL
from ravqbot.worlds import World
from ravqbot_shared import records
from ravqbot_shared.protocol import FOREVER
from ravqbot_shared.records import FULL
from support import FIXTURES
from support.rig import Rig, rig
from support.robots import robot

RP2040S = [path.stem for path in sorted(PROFILES.glob("*.toml")) if load_profile(path.stem).chip == "rp2040"]
OPEN_FLOOR = World(name="open", start=(0, 0, 0), walls=[(-9, -9, -9, 9)])
ROUGH = ["weak-left:0.15", "dead-band:0.3"]
long = pytest.mark.long


def hold(r, command, seconds):
    for _ in range(round(seconds / 0.1)):
        r.console.send("steer", *command)
        r.wait(0.1)


def assert_turns_on_the_spot_and_drives_straight(r, least_pace=0.9):
    """Under a person's commands, through the guard, from rest."""
    limits, r.robot.body = r.robot.profile.body, Body(r.robot.profile, OPEN_FLOOR, 1)
    pose = r.robot.body.pose
    r.wait(0.5)
    r.request("teleop", FOREVER, 0)
    for turn in (FULL, -FULL):
        hold(r, (0, turn), 0.5)
        before = pose.copy()
        hold(r, (0, turn), 1.5)
        assert least_pace - 0.2 < (pose[2] - before[2]) / 1.5 / (limits.top_turn_rad_s * turn / FULL) < 1.3
        assert math.dist(pose[:2], before[:2]) < 0.03
    hold(r, (FULL, 0), 0.6)
    before = pose.copy()
    hold(r, (FULL, 0), 2)
    travel_m, veer_deg = math.dist(pose[:2], before[:2]), math.degrees(pose[2] - before[2])
    print(f"{r.robot.profile.name}: veers {veer_deg / travel_m:.1f} degrees a metre")
    assert least_pace < travel_m / 2 / limits.top_speed_m_s < 1.1
    assert abs(veer_deg) / travel_m < 10
    r.request("stop")


@pytest.mark.parametrize("board", [pytest.param(name, marks=() if name == "pico-5" else long) for name in RP2040S])
def test_every_profile_turns_on_the_spot_and_drives_straight(board):
    with rig(robot(board)) as r:
        assert_turns_on_the_spot_and_drives_straight(r)


def test_a_heavy_wheel_that_stops_only_after_the_first_kick_still_reverses():
    with rig(robot("kitronik-arp"), conditions=IDEAL.model_copy(update={"lag_s": 0.15})) as r:
        assert_turns_on_the_spot_and_drives_straight(r)


def test_the_drive_of_version_1_only_hums():
    with virtual_port() as port:
        port.restart(gzip.decompress((FIXTURES / "v1/board.img.gz").read_bytes())[: 2 << 20])
        port.wait(1)
        Console(port).send("twitch", FULL // 2, FULL // 2, 10)
        port.wait(0.5)
        assert port.robot.wheel_duties() == pytest.approx((0.36, 0.36), abs=0.01)
        assert not port.robot.wheel_travel_m.any()


@pytest.mark.parametrize(("frequency", "turns"), [("", True), ("pwm_hz = 20000", False)])
def test_an_l298n_turns_at_its_schemes_default_frequency(tmp_path, frequency, turns):
    text = (FIXTURES / "v1/profiles/picogo.toml").read_text().replace("pwm_hz = 1000", frequency)
    (tmp_path / "mine.toml").write_text(text)
    with rig(robot(load_profile(tmp_path / "mine.toml"))) as r:
        r.robot.add_faults(["l298n"])
        r.request("twitch", FULL // 2, FULL // 2, 5)
        r.wait(0.8)
        assert (r.robot.wheel_travel_m > 0.03).all() == turns


def test_rough_wheels_fail_without_calibration():
    with rig() as r, pytest.raises(AssertionError):
        r.robot.add_faults(ROUGH)
        assert_turns_on_the_spot_and_drives_straight(r, 0.75)


@long  # tests/board/test_calibrate.py is its short form
@pytest.mark.parametrize("way", [None, "sonar"])
@pytest.mark.parametrize("board", RP2040S)
def test_after_check_rough_wheels_turn_and_drive_straight(ravqbot, board, way):
    options = [
        "--board",
        board,
        "--seed",
        1004,
        *(f"--fault={fault}" for fault in ROUGH),
        *["--calibrate", way] * bool(way),
    ]
    assert "The robot is ready" in ravqbot("check", "--port", "emu:robot.img", *options, "--yes").stdout
    motors = load_profile(Path(f"{board}-calibrated.toml")).motors
    assert motors.dead_bands == pytest.approx([0.3, 0.3], abs=0.025)
    assert motors.left.trim == 1 and motors.right.trim == pytest.approx(0.85, abs=0.08)
    with virtual_port(Path("robot.img")) as port:
        port.robot.add_faults(ROUGH)
        r = Rig(port)
        r.console.attach()
        assert_turns_on_the_spot_and_drives_straight(r, 0.75)


@long
def test_check_changes_nothing_unasked_and_says_how_to_keep_what_it_measured(ravqbot):
    shown = ravqbot("check", "--port", "emu", "--board", "xrp-beta", "--fault", "weak-right:0.2", status=1).stdout
    assert "trims 0.8" in shown and "--save FILE" in shown and not list(Path().iterdir())


def test_the_enable_pin_is_high_only_while_the_motors_may_turn():
    profile = load_profile("pico-5")
    with rig(robot(profile.model_copy(update={"motors": profile.motors.model_copy(update={"enable_pin": 22})}))) as r:
        assert r.chip.duty(22) == 0
        r.request("run", 10, 0)
        r.wait(0.4)
        assert r.chip.duty(22) == 1 and r.moving
        r.finish()
        assert r.chip.duty(22) == 0


def test_one_jammed_wheel_is_a_stall_and_its_recovery_does_not_outlive_the_run(tmp_path):
    with rig(robot("xrp-beta"), world=OPEN_FLOOR) as r:
        r.request("run", FOREVER, 0)
        r.wait(0.5)
        r.robot.add_faults(["jammed-left"])
        r.wait(0.9)
        assert r.request("status").flags & records.RECOVERING
        r.request("stop")
        r.robot.faults.clear()
        r.request("run", 10, 0)
        r.finish()
        r.copy_files(tmp_path)
    fresh = load_log(tmp_path / "0002.rvlog")
    assert not fresh.flagged(records.RECOVERING | records.STALLED).any() and (fresh.commands("motor")[:, 0] > 0).all()
