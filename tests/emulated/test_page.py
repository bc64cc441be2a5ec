"""The whole firmware under the teaching page's messages: over its cable, and with stand-ins for its radio."""

import json
from contextlib import ExitStack

import numpy as np
import pytest

from ravqbot.board import Repl
from ravqbot.board.flash import flash, push
from ravqbot.board.page import teaching_page
from ravqbot.board.pull import pull
from ravqbot.cli.flash import describe
from ravqbot.compiler import bundle
from ravqbot.data.log import load_log
from ravqbot.emulator.prepared import with_files
from ravqbot.errors import RavqbotError
from ravqbot.offline.verify import verify
from ravqbot.teaching.relay import relay
from ravqbot.teaching.server import serving
from ravqbot_shared.formats import PAGE_FILE, WIFI_FILE
from ravqbot_shared.protocol import FOREVER, seal
from ravqbot_shared.records import DRIVE, IDLE, LEARNED, TEACH
from support.rig import blank_flash, heap_bytes, rig, trained_flash
from support.robots import robot, taught_model
from support.teaching import NETWORK, STANDINS, in_background, robot_site, until

HEAD = (
    b"GET /console HTTP/1.1\r\nHost: 192.168.4.1\r\nOrigin: http://192.168.4.1\r\nUser-Agent: "
    + b"x" * 400
    + b"\r\nSec-WebSocket-Key: dGVzdHRlc3R0ZXN0dGVzdA==\r\n\r\n"
)


def frames(*requests):
    return b"".join(bytes([0x81, 0x80 + len(line), 0, 0, 0, 0]) + line for line in map(seal, requests))


def stand_ins(*callers):
    files = {
        f"/lib/{name}.mpy": bundle.compile_source((STANDINS / f"{name}.py").read_text(), name, "armv6m")
        for name in ("network", "socket", "hashlib")
    }
    return files | {"/callers.json": json.dumps([[*map(bytes.hex, each[:3]), *each[3:]] for each in callers]).encode()}


def wifi_flash(chosen, *callers):
    files = bundle.firmware_files(chosen, "armv6m", wifi=True) | stand_ins(*callers)
    return with_files(blank_flash(), files | {WIFI_FILE: NETWORK.encode(), PAGE_FILE: teaching_page(chosen)})


@pytest.mark.parametrize("server", ["host", pytest.param("robot", marks=pytest.mark.long)])
def test_a_browser_teaches_corrects_and_undoes_on_the_virtual_robot(open_tab, tmp_path, server):
    with rig(flash=trained_flash()) as r:
        with ExitStack() as stack:
            site = stack.enter_context(
                serving(teaching_page(robot(), r.robot.body.world)) if server == "host" else robot_site(tmp_path / "r")
            )
            r.link.keep_to_wall_clock()
            stack.enter_context(in_background(lambda site, is_over: relay(site, r.console, is_over), site))
            tab = open_tab(site.url)
            tab.on("dialog", lambda dialog: dialog.accept())
            for button, key, shown in (("#teach", "w", "1.00, turn 0.00"), ("#drive", "a", "0.00, turn 1.00")):
                tab.click(button)
                tab.locator(f"{button}[aria-pressed=true]").wait_for()
                tab.keyboard.down(key)
                tab.locator("#teacher", has_text=shown).wait_for()
                tab.keyboard.up(key)
                tab.locator("#teacher", has_text="none").wait_for()
            tab.click("#stop")
            tab.click("#undo")
            tab.locator("#undo:disabled").wait_for()
            until(r.motor_pins_are_low)
            tab.close()
        taught_steps = r.request("status").taught_steps
        r.copy_files(tmp_path)
    taught, corrected = map(load_log, sorted(tmp_path.glob("*.rvlog")))
    assert taught_steps == taught_model().taught_steps + len(taught) and corrected.flagged(LEARNED).any()
    assert (corrected.modes == DRIVE).all() and all(verify(log).difference is None for log in (taught, corrected))


@pytest.mark.long
def test_a_run_goes_through_the_robots_server_to_the_firmware(ravqbot, tmp_path):
    with rig() as r, robot_site(tmp_path / "r") as site:
        r.link.keep_to_wall_clock()
        with in_background(lambda site, is_over: relay(site, r.console, is_over), site):
            shown = ravqbot("run", "--port", f"wifi:127.0.0.1:{site.port}", "--skill", "a", "--teach", 12).stdout
    assert "Stopped after 12 steps" in shown and r.robot.body.distance_m > 0.1


@pytest.mark.parametrize("board", ["pico-5", pytest.param("xrp-beta", marks=pytest.mark.long)])
def test_a_command_reaches_the_motors_within_a_step_and_20_ms(board):
    """The other 10 ms are the relay's. The commands come at every phase of the step."""
    with rig(robot(board)) as r:
        r.request("teleop", FOREVER, 0, 7)
        delays_s = []
        for index in range(25):
            side = 1 if index % 2 else -1
            r.console.send("steer", 0, 100 * side, 7, want_status=True)
            began_s = r.chip.time_s
            while r.robot.wheel_duties()[1] * side <= 0:
                r.wait(0.002)
            delays_s.append(r.chip.time_s - began_s)
            r.wait(0.004 * index + 0.002)
    print(f"{board}: at most {1000 * max(delays_s):.0f} ms")
    assert 0.09 < max(delays_s) <= 0.12


def test_only_the_steerer_is_obeyed_and_anyone_stops_it():
    with rig(flash=trained_flash()) as r:
        r.request("teleop", FOREVER, 0, 7)
        for request in (("steer", 127, 0, 8), ("steer", 127, 0), ("teleop", 0, 9, 8), ("run", 9, 0), ("forget",)):
            r.console.send("steer", 7)
            status = r.request(*request)
            assert (status.mode, status.steerer, status.steps, r.moving) == (TEACH, 7, 0, False)
        assert r.request("twitch", 99, 99, 5).twitching == 0 and r.request("stop").mode == IDLE


@pytest.mark.parametrize(
    ("board", "steps"),
    [("pico-5", 6), *(pytest.param(name, 35, marks=pytest.mark.long) for name in ("pico-5", "xrp-beta"))],
)
def test_callers_that_flood_never_read_or_send_rubbish_delay_no_step_and_move_nothing(tmp_path, board, steps):
    person = (HEAD, frames("1 teleop -1 0 7"), frames("2 steer 0 60 7"), 80, True)
    others = [
        (HEAD, b"", frames("3 status", "4 steer 127 0 8", "5 skills", "6 hello"), 0, False),
        (bytes(range(256)) * 8, b"", b"", 0, False),
        (HEAD.replace(b"/console", b"/page"), b"", b"\x88\x80" + bytes(4), 300, True),
        (HEAD.replace(b"Sec-", b""), b"", b"", 0, False),
        (HEAD, b"", b"\x81\x90" + bytes(20), 0, True),
    ]
    with rig(chosen := robot(board), wifi_flash(chosen, person, *others)) as r:
        while not r.moving:
            r.wait(0.05)
        r.wait(0.15)
        steps_s, resets, pings = [], r.chip.resets, chosen.pings_per_step
        for sonar in chosen.profile.sonars:
            r.chip.on_fall(sonar.trigger, lambda: steps_s.append(r.chip.time_s))
        r.wait(steps / 10)
        periods_s = np.subtract(steps_s[pings:], steps_s[:-pings])
        assert (r.request("stop").fault, r.chip.resets) == ("", resets)
        r.copy_files(tmp_path)
    log = load_log(tmp_path)
    print(f"{board}: the period is off by at most {1000 * np.abs(periods_s - 0.1).max():.2f} ms")
    assert periods_s == pytest.approx(0.1, abs=0.002)
    assert (
        len(log) > steps
        and (log.commands("motor") == (0, 60)).all()
        and set(log.records["interval_ms"][2:]) <= {99, 100, 101}
    )


def test_the_firmware_with_wifi_fits_in_96_kib_of_heap():
    with rig(flash=wifi_flash(robot())) as r:
        print(used := heap_bytes(Repl(r.link)))
    assert used < 96 * 1024


@pytest.mark.long
def test_flash_gives_each_robot_a_password_that_it_keeps_and_that_is_in_no_other_file(ravqbot, tmp_path):
    with rig(flash=trained_flash()) as r, pytest.raises(RavqbotError, match="has no Wi-Fi, and nothing was changed"):
        flash(Repl(r.link), robot(), wifi=True)
    with rig(flash=with_files(trained_flash(), stand_ins())) as r:
        flashed = flash(Repl(r.link), robot(), wifi=True)
        password, shown = flashed.wifi.password, "\n".join(describe(flashed).lines)
        assert password in shown and flashed.wifi.name in shown and shown.count("\n") > 30
        assert push(Repl(r.link), taught_model(), "").wifi is None
        r.request("run", 5, 0)
        r.finish()
        repl = Repl(r.link)
        pull(repl, tmp_path / "logs")
        assert [path for path in repl.sizes("/ravqbot") if password.encode() in repl.read(path)] == [WIFI_FILE]
        assert flash(repl, robot(), wifi=True).wifi == flashed.wifi
        flash(Repl(r.link), robot(), wifi=False)
        assert not [path for path in Repl(r.link).sizes("/") if "wifi" in path or "page" in path]
        assert flash(Repl(r.link), robot(), wifi=True).wifi.password != password
    ravqbot("report", "logs", "--out", "out")
    ravqbot("export", "logs", "--out", "out")
    assert not any(password.encode() in path.read_bytes() for path in tmp_path.glob("*/*"))
