"""A simulated robot behind the teaching page, and the robot's own server under real MicroPython."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from queue import Queue
from threading import Event, Thread

import pytest

from ravqbot.board.page import teaching_page
from ravqbot.board.wifi import Network
from ravqbot.compiler.bundle import EXPORTED
from ravqbot.compiler.linker import link
from ravqbot.sim.conditions import TYPICAL
from ravqbot.sim.simulated import SimulatedRobot
from ravqbot.teaching.simulated import SimulatedSession
from ravqbot.worlds import load_world
from ravqbot_shared.formats import FOLDER
from support import ROOT
from support.robots import robot

STANDINS = ROOT / "tests/support/standins"
NETWORK = Network("ravqbot-test", "abcd-efgh-jkmn")


def until(condition, within_s=20):
    end_s = time.monotonic() + within_s
    while not (result := condition()):
        assert time.monotonic() < end_s
        time.sleep(0.002)
    return result


def session_in(folder, model=None, chosen=None, world="two-rooms"):
    return SimulatedSession(SimulatedRobot(chosen or robot(), load_world(world), model, TYPICAL), folder)


@contextmanager
def in_background(run, site):
    over = Event()
    thread = Thread(target=run, args=(site, over.is_set))
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def unix_micropython(folder, port):
    """Its command, and a folder with the linked radio and server, which use that folder and a loopback port."""
    if not (program := shutil.which("micropython")):
        pytest.skip("there is no micropython on PATH; conda-forge has its unix port")
    source = link(["ravqbot_firmware.drivers.radio"], EXPORTED)
    assert "'0.0.0.0', 80" in source
    source = source.replace("'0.0.0.0', 80", f"'127.0.0.1', {port}").replace(f"'{FOLDER}/", "'")
    (folder / "ravqbot_wifi.py").write_text(source)
    (folder / "wifi.json").write_bytes(NETWORK.encode())
    (folder / "page.html").write_bytes(teaching_page(robot()))
    for name in ("network.py", "bridge.py"):
        shutil.copy(STANDINS / name, folder)
    return program


class RemoteTab:
    def __init__(self, name, process):
        self.name, self.process, self.requests = name, process, Queue()

    def take(self, most=32):
        return [self.requests.get() for _ in range(min(most, self.requests.qsize()))]

    def reply(self, text):
        self.process.stdin.write(f"{self.name} {text}\n".encode())


class RobotSite:
    """The robot's server, as a site that a simulated robot or a relay can attend to."""

    def __init__(self, process, port):
        self.process, self.port, self.url, self._tabs = process, port, f"http://127.0.0.1:{port}/", {}
        assert process.stdout.readline() == b"ready\n"
        Thread(target=self._listen, daemon=True).start()

    @property
    def tabs(self):
        return list(self._tabs.values())

    def show(self, body):
        pass

    def _listen(self):
        for line in self.process.stdout:
            name, _, request = line.decode().rstrip("\n").partition(" ")
            self._tabs.setdefault(name, RemoteTab(name, self.process)).requests.put(request)


@contextmanager
def robot_site(folder):
    folder.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [unix_micropython(folder, port), "bridge.py"]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            yield RobotSite(process, port)
            assert process.poll() is None
        finally:
            process.kill()
