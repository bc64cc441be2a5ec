"""A board that another release flashed."""

import gzip
import io
import json
from array import array
from importlib.metadata import version
from pathlib import Path

import pytest

from ravqbot.board import Console, Repl
from ravqbot.board.flash import flash, robot_to_flash
from ravqbot.data.log import load_log
from ravqbot.emulator.imagefile import virtual_port
from ravqbot.emulator.prepared import with_files
from ravqbot.errors import RavqbotError
from ravqbot.learner import encode, load_model
from ravqbot.robot import RobotChoice
from ravqbot_shared import formats
from ravqbot_shared.formats import MODEL_FILE, RELEASE_FILE
from support import FIXTURES
from support.rig import rig, trained_flash
from support.robots import robot, taught_model

PORT = ("--port", "emu:old.img")
PULLED = FIXTURES / "v1/pulled"


def old_image():
    return gzip.decompress((FIXTURES / "v1/board.img.gz").read_bytes())


def test_an_old_board_is_pulled_refuses_the_rest_and_after_flash_drives_as_it_did(ravqbot):
    Path("old.img").write_bytes(old_image())
    for command in (["run", "--drive", 5], ["monitor", "--json"], ["check"], ["model", "show"], ["model", "reset"]):
        message = ravqbot(*command, *PORT, status=1).stderr
        assert "ravqbot 0.1.0 (version 1)" in message and version("ravqbot") in message and "ravqbot flash" in message
    assert "ravqbot flash" in ravqbot("model", "push", PULLED, *PORT, status=1).stderr
    ravqbot("pull", *PORT, "--out", "before")
    for name in ("0001.rvlog", "model.rvq"):
        assert Path("before", name).read_bytes() == (PULLED / name).read_bytes()

    flashed = json.loads(ravqbot("flash", *PORT, "--json").stdout)["status"]
    assert (flashed["taught_steps"], flashed["message"]) == (200, "")
    assert json.loads(ravqbot("run", *PORT, "--drive", 40, "--json").stdout)["drive"]["distance_m"] > 0.5
    ravqbot("pull", *PORT, "--out", "after")
    ravqbot("verify", "after")
    assert load_log(Path("after/0002.rvlog")).model == load_model(PULLED)
    assert Path("after/0001.rvlog").read_bytes() == (PULLED / "0001.rvlog").read_bytes()


@pytest.mark.long
def test_flash_rewrites_a_model_whose_plan_has_grown_since():
    model, stream = taught_model(), io.BytesIO()
    former = json.loads(encode(model.plan))
    del former["governor"]["duplicate"]
    formats.write_learner(stream, formats.MODEL, encode(former), array("i", model.state), model.info.encode())
    with rig(flash=with_files(trained_flash(), {MODEL_FILE: stream.getvalue()})) as r:
        assert r.request("status").fault == "model-mismatched"
        status = flash(Repl(r.link), robot()).status
        assert (status.fault, status.taught_steps) == ("", model.taught_steps)


def test_a_board_from_a_newer_release_says_so_and_is_left_alone():
    with virtual_port() as port:
        port.restart(with_files(trained_flash(), {RELEASE_FILE: b"99 7.0.0"}))
        with pytest.raises(RavqbotError, match="from a newer release: it has format version 99"):
            Console(port).attach()
        with pytest.raises(RavqbotError, match="from a newer release"):
            robot_to_flash(Repl(port), RobotChoice("pico-5"))
