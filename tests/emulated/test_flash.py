"""What `flash` keeps, asks about and explains."""

import json
from pathlib import Path

import pytest

from ravqbot.board import Console, Repl
from ravqbot.board.flash import flash, identify, push, robot_to_flash
from ravqbot.compiler import bundle
from ravqbot.compiler.boardconfig import board_config
from ravqbot.emulator import micropython
from ravqbot.emulator.imagefile import virtual_port
from ravqbot.emulator.prepared import with_files
from ravqbot.errors import RavqbotError
from ravqbot.hardware import Switch, load_profile
from ravqbot.learner import SettingsChoice
from ravqbot.robot import RobotChoice
from support.rig import rig, trained_flash
from support.robots import robot, taught_model

PORT = ("--port", "emu:pico.img")


def test_flash_asks_before_replacing_a_program_and_keeps_a_copy():
    with rig(flash=trained_flash()) as r:
        repl = Repl(r.link)
        repl.upload("/main.py", b"print('mine')\n")
        with pytest.raises(RavqbotError, match=r"main\.py of its own"):
            flash(repl, robot())
        assert repl.read("/main.py") == b"print('mine')\n"
        with pytest.raises(RavqbotError, match="for an esp32, but the board is"):
            flash(repl, robot("esp32-3"))
        assert flash(repl, robot(), lambda name: True).copied == 1
        repl = Repl(r.link)
        assert [repl.read(path) for path in repl.sizes("/") if path.endswith(".bak")] == [b"print('mine')\n"]


@pytest.mark.long
@pytest.mark.parametrize("path", ["/main.py", "/boot.py"])
def test_an_edit_to_our_own_program_is_asked_about_outlives_a_push_and_is_copied(path):
    edited = b"".join(bundle.firmware_files(robot(), "armv6m")[path].partition(b"\n")[:2]) + b"MINE = 1\n"
    edited += bundle.firmware_files(robot(), "armv6m")[path].partition(b"\n")[2]
    with rig(flash=with_files(trained_flash(), {path: edited})) as r:
        with pytest.raises(RavqbotError, match="of its own, and nothing was changed"):
            flash(Repl(r.link), robot())
        push(Repl(r.link), taught_model(), "")
        assert Repl(r.link).read(path) == edited
        flash(Repl(r.link), robot(), lambda name: True)
        repl = Repl(r.link)
        assert bundle.is_ours(repl.read(path))
        assert [repl.read(name) for name in repl.sizes("/") if name.endswith(".bak")] == [edited]


def test_naming_the_board_again_keeps_what_check_measured():
    measured = load_profile("pico-5").model_copy(update={"name": "pico-5-calibrated"})
    with rig(robot(measured)) as r:
        repl = Repl(r.link)
        assert robot_to_flash(repl, RobotChoice("pico-5")).profile.name == "pico-5-calibrated"
        assert robot_to_flash(repl, RobotChoice("pico-5"), defaults=True).profile.name == "pico-5"
        assert robot_to_flash(repl, RobotChoice("pico-3")).profile.name == "pico-3"


def test_what_is_not_named_stays():
    chosen = robot("pico-5", "guard.max_speed_m_s=0.1", teacher="avoid", seed=7)
    with rig(chosen) as r:
        changed = robot_to_flash(Repl(r.link), RobotChoice(teacher="bounce"))
    assert changed.changes(chosen) == ["teacher: avoid -> bounce"]


@pytest.mark.long
def test_what_is_not_named_stays_and_each_change_is_printed(ravqbot):
    chosen = ("--set", "guard.max_speed_m_s=0.1", "--set", "network.hidden=5", "--teacher", "avoid", "--seed", 7)
    ravqbot("run", *PORT, *chosen, "--teach", 3)
    flashed = json.loads(ravqbot("flash", *PORT, "--teacher", "wander", "--board", "pico-5", "--json").stdout)
    assert flashed["notes"] == ["Changed teacher: avoid -> wander"]
    assert (flashed["status"]["taught_steps"], flashed["status"]["fault"]) == (3, "")
    assert (
        ravqbot("run", *PORT, "--set", "guard.margin_m=0.2", "--teach", 1).stderr
        == "Changed guard.margin_m: 0.165 -> 0.2\n"
    )
    with virtual_port(Path("pico.img")) as port:
        repl = Repl(port)
        preset = robot_to_flash(repl, RobotChoice(settings=SettingsChoice("gng")))
        assert (preset.teacher, preset.seed, preset.settings.guard.max_speed_m_s) == ("wander", 7, 0.1)
        assert robot_to_flash(repl, RobotChoice(), defaults=True).info == robot().info
    assert "guard.max_speed_m_s: 0.1 -> 0.4" in ravqbot("flash", *PORT, "--defaults").stdout


@pytest.mark.long
def test_a_teacher_or_a_pin_that_fails_on_the_board_is_named_and_changes_nothing(tmp_path):
    with rig(flash=trained_flash()) as r:
        for first_line, cause in (
            ("import numpy as np", "no module named 'numpy'"),
            ("x = y", "NameError"),
            ("int('a')", "ValueError"),
        ):
            (tmp_path / "mine.py").write_text(f"# mine\n{first_line}\ndef teach(ranges):\n    return 1, 0\n")
            with pytest.raises(RavqbotError, match=f'nothing was changed. File "mine.py", line 2: .*{cause}'):
                flash(Repl(r.link), robot(teacher=tmp_path / "mine.py"))
        profile = load_profile("pico-5")
        with pytest.raises(RavqbotError, match=r"no pin 31 \(button.pin\)"):
            flash(Repl(r.link), robot(profile.model_copy(update={"button": Switch(pin=31)})))
        assert flash(Repl(r.link), robot()).copied == 0


def test_a_firmware_that_fails_as_it_starts_gives_the_cause():
    config = board_config(robot()) | {"led": ("LAMP", False, False)}
    with virtual_port() as port:
        port.restart(with_files(trained_flash(), {bundle.ROBOT_FILE: json.dumps(config).encode()}))
        with pytest.raises(RavqbotError, match='fails as it starts, with ValueError: unknown named pin "LAMP"'):
            Console(port).attach()


def test_a_pololu_is_known_by_its_chip_though_its_banner_has_none():
    with virtual_port() as port:
        repl = Repl(port)
        repl.run("class build:\n version, _mpy = sys.implementation.version, sys.implementation._mpy")
        repl.run("build._machine = 'Pololu 3pi+ 2040 Robot'\nclass sys:\n implementation = build")
        assert identify(repl).chip == "rp2040"


def test_a_downloaded_image_must_be_whole_and_the_right_release():
    image = micropython.obtain().read_bytes()
    assert micropython.is_whole(image)
    assert not any(map(micropython.is_whole, (image[:-512], b"<html>", image.replace(b"v1.25.0", b"v1.19.0"))))
