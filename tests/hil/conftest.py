"""Tests for any flashed board: `pytest tests/hil --port DEVICE [--wheels]`. By default, the virtual robot."""

import pytest

from ravqbot.board.console import Console
from ravqbot.board.flash import installed_info
from ravqbot.board.repl import paused
from ravqbot.cli.connect import connect
from ravqbot_shared.records import IDLE


@pytest.fixture(scope="session")
def link(request):
    with connect({"port": request.config.getoption("--port")}, flashed=True) as opened:
        yield opened


@pytest.fixture(scope="session")
def info(link):
    with paused(link) as repl:
        return installed_info(repl)


@pytest.fixture
def console(link, info):
    """The running firmware. Afterwards it must be idle, with no fault, and its motor pins low."""
    attached = Console(link)
    attached.attach()
    link.wait(0.3)
    try:
        yield attached
        status = attached.attach()
        assert (status.mode, status.twitching, status.message) == (IDLE, 0, "")
    finally:
        attached.try_request("stop")
    pins = info.profile.motors.left.pins + info.profile.motors.right.pins
    if link.virtual:
        assert not any(map(link.virtual.robot.chip.duty, pins))
    else:
        # With no soft reset, the pins are as the firmware left them. Many samples would catch a running PWM.
        link.serial.write(b"\x03")
        link.wait(1)
        link.transport.enter_raw_repl(soft_reset=False)
        levels = link.transport.eval(f"[__import__('machine').Pin(n).value() for n in {pins} for _ in range(200)]")
        assert not any(levels)


@pytest.fixture
def wheels(request, link):
    if not (link.virtual or request.config.getoption("--wheels")):
        pytest.skip("this turns the wheels: lift the robot and add --wheels")
