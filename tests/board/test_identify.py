"""What a board says that it is. Each stand-in gives what its maker's build would."""

import tomllib
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from packaging.requirements import Requirement

from ravqbot.board import Console, connection, ports
from ravqbot.board.flash import identify
from ravqbot.errors import RavqbotError
from ravqbot_shared import protocol
from support import ROOT
from support.ports import usb

XTENSA = 10 << 10 | 3 << 8 | 6


def board(version, machine, usb_id):
    return SimpleNamespace(call=lambda name: (version, machine, XTENSA), link=SimpleNamespace(usb_id=usb_id))


def test_an_s3_needs_a_recent_micropython_only_on_its_own_usb():
    name = "Generic ESP32S3 module with ESP32S3"
    with pytest.raises(RavqbotError, match=r"1\.26\.0 loses bytes.*1\.26\.1 or later"):
        identify(board((1, 26, 0), name, (0x303A, 0x4001)))
    assert identify(board((1, 26, 1), name, (0x303A, 0x4001))).chip == "esp32s3"
    assert identify(board((1, 25, 0), name, (0x10C4, 0xEA60))).chip == "esp32s3"


@pytest.mark.parametrize(("usb_id", "advised"), [((0x1FFB, 0x2043), True), ((0x2E8A, 0x0005), False)])
def test_a_pololus_owner_is_told_to_eject_its_drive(monkeypatch, capsys, usb_id, advised):
    monkeypatch.setattr(ports, "comports", lambda: [usb("loop://", *usb_id)])
    with connection.open_serial(None):
        assert ("Eject" in capsys.readouterr().err) == advised


def test_the_port_is_never_set_up_anew_once_it_is_open(monkeypatch):
    """pyserial calls `_reconfigure_port` for each change of timeout, which on Windows spoils bytes in flight."""
    with connection.open_serial("loop://") as link:
        monkeypatch.setattr(link.serial, "_reconfigure_port", Mock())
        link.serial.write(protocol.seal("1 " + "2 " * 21 + ";"))
        console = Console(link)
        console.send("status", want_status=True)
        assert console.latest(0.05).readings == [2]
        link.serial._reconfigure_port.assert_not_called()


def test_an_intel_mac_is_offered_the_last_numba_that_has_a_wheel_for_it():
    needs = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    numba = [need for need in needs if need.name == "numba"]

    def allows(release, machine):
        place = {"sys_platform": "darwin", "platform_machine": machine}
        return all(release in need.specifier for need in numba if not need.marker or need.marker.evaluate(place))

    assert allows("0.62.1", "x86_64") and not allows("0.63.0", "x86_64") and allows("0.63.0", "arm64")
