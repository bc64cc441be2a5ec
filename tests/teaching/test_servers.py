"""Both servers against clients that misbehave; the radio; and the commands that use them."""

import json
import random
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from ravqbot.board import Console
from ravqbot.board.teleop import teleop
from ravqbot.board.wifi import open_wifi
from ravqbot.errors import RavqbotError
from ravqbot_shared.protocol import seal, unseal
from ravqbot_shared.records import IDLE, TEACH
from support.teaching import NETWORK, unix_micropython, until

both = pytest.mark.parametrize("server", ["host", "robot"])


def call(url, origin=None, host=None):
    """The host's name is only stated, and the socket always goes to the test's own server."""
    address = urlsplit(url)
    link = socket.create_connection(("127.0.0.1", address.port))
    host = host or address.netloc
    return connect(
        f"ws://{host}/console", sock=link, origin=origin or f"http://{host}", ping_interval=None, close_timeout=0.1
    )


def ask(client, request):
    client.send(seal(request), text=True)
    while not (reply := unseal(client.recv(10, decode=False))):
        pass
    return reply


@both
def test_another_sites_page_cannot_steer(start, server):
    _, site = start(server)
    port = urlsplit(site.url).port
    for other in ({"origin": "http://example.test"}, {"origin": "null"}, {"host": f"example.test:{port}"}):
        with pytest.raises(InvalidStatus, match="403"):
            call(site.url, **other)
    with socket.create_connection(("127.0.0.1", port)) as plain:
        plain.sendall(f"GET / HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n".encode())
        assert b"X-Frame-Options: DENY" in plain.recv(4096)


def test_the_local_server_listens_on_loopback_only(start, monkeypatch):
    bound, create_server = [], socket.create_server
    monkeypatch.setattr(socket, "create_server", lambda address: bound.append(address[0]) or create_server(address))
    start()
    assert bound == ["127.0.0.1"]


@both
def test_rubbish_ends_its_own_link_and_moves_nothing(start, server):
    session, site = start(server)
    rng = random.Random(5)
    damaged = [seal("1 teleop -1 0 7").replace(b"7*", b"8*"), b"teleop -1 0", b"x" * 70000, b"\n" * 30]
    for message in damaged + [seal("1 skill \x03")] * (server == "host"):
        with call(site.url) as client, pytest.raises(ConnectionClosed):
            client.send(message, text=True)
            while True:
                client.recv(10)
    for length in (1, 40, 3000):
        with socket.create_connection(("127.0.0.1", urlsplit(site.url).port)) as plain, suppress(ConnectionError):
            plain.sendall(rng.randbytes(length) + seal("1 teleop -1 0 7") + b"\r\n\r\n")
        with call(site.url) as client, suppress(ConnectionError):
            client.socket.sendall(rng.randbytes(length))
    with call(site.url) as client:
        assert ask(client, "2 status").startswith("2 0 0 0 0 ")
    assert session.robot.steps == 0


@both
def test_callers_that_say_nothing_or_never_read_cannot_keep_a_person_out(start, server):
    session, site = start(server)
    port = urlsplit(site.url).port
    silent = [socket.create_connection(("127.0.0.1", port)) for _ in range(4)]
    with socket.create_connection(("127.0.0.1", port)) as deaf, call(site.url) as person:
        head = f"GET /console HTTP/1.1|Host: 127.0.0.1:{port}|Origin: http://127.0.0.1:{port}|Upgrade: websocket|"
        head += "Connection: Upgrade|Sec-WebSocket-Version: 13|Sec-WebSocket-Key: dGVzdHRlc3R0ZXN0dGVzdA==||"
        deaf.sendall(head.replace("|", "\r\n").encode())
        assert deaf.recv(1) == b"H"
        ask(person, "1 teleop -1 0 7")
        flood = b"".join(
            bytes([0x81, 0x80 + len(line), 0, 0, 0, 0]) + line
            for line in map(seal, ("5 status", "6 steer 127 0 8", "7 teleop -1 0 8", "8 forget"))
        )
        for sequence in range(2, 12):
            deaf.sendall(flood * 20)
            assert ask(person, f"{sequence} steer 0 50 7").startswith(f"{sequence} {TEACH} ")
            assert session.pilot.teacher_forward == 0
        assert session.robot.learner.taught_steps[0] >= 9
        if server == "robot":  # it is sent nothing after the ping that it never answered
            assert len(deaf.recv(65536)) < 200
    for each in silent:
        each.close()


def test_run_monitor_and_teleop_work_over_the_robots_server(start, ravqbot):
    session, site = start("robot")
    port = ("--port", f"wifi:127.0.0.1:{site.port}")
    assert "idle" in ravqbot("monitor", *port, "--seconds", 0).stdout
    assert "untrained" in ravqbot("run", *port, "--drive", 5, status=1).stderr
    assert "USB cable" in ravqbot("pull", *port, status=2).stderr
    assert ravqbot("model", "new", "corridor", *port).stdout == "corridor (in use)\nfirst\n"
    with open_wifi(port[1]) as link:
        console = Console(link)
        console.attach()
        status = teleop(console, lambda: ["escape" if session.robot.steps > 3 else "a"], lambda status, note: None)
        assert (status.mode, status.taught_steps) == (IDLE, session.robot.steps)
        link.socket.close()  # as when the robot restarts
        assert console.request("status").mode == IDLE
    with call(site.url) as person:
        ask(person, "1 teleop -1 0 7")
        assert "Somebody else is steering" in ravqbot("run", *port, "--teach", 5, status=1).stderr
        assert "Stopped" in ravqbot("run", *port, "--stop").stdout


def test_a_robot_that_does_not_answer_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(RavqbotError, match=r"No robot answers at 127\.0\.0\.1.*join the network"):
            open_wifi(f"wifi:127.0.0.1:{closed.getsockname()[1]}").__enter__()


@pytest.mark.parametrize(("kind", "security"), [("cyw43", 4), ("esp32", 3)])
def test_the_radio_ends_up_locked_with_its_own_password_and_outlives_a_restart(tmp_path, kind, security):
    script = f"""import json, network, ravqbot_wifi
network.KIND = {kind!r}
ravqbot_wifi.serve([])
starts = network.state["starts"]
ravqbot_wifi.serve([])
print(json.dumps([network.state, starts]))"""
    state, starts = json.loads(subprocess.check_output([unix_micropython(tmp_path, 0), "-c", script], cwd=tmp_path))
    assert state["on_air"] == {"ssid": NETWORK.name, "key": NETWORK.password, "security": security}
    assert (state["pm"], state["starts"]) == (0, starts)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_the_command_prints_its_address_and_leaves_a_run_folder(ravqbot):
    command = [sys.executable, "-m", "ravqbot", "teach", "--sim", "--board", "xrp", "--world", "office", "--no-browser"]
    with subprocess.Popen([*command, "--out", "run1"], stdout=subprocess.PIPE, text=True) as process:
        try:
            with call(process.stdout.readline().strip()) as client:
                ask(client, "1 teleop -1 0 7")
                until(lambda: int(ask(client, "2 steer 100 0 7").split()[4]) >= 5)
                process.send_signal(signal.SIGINT)
                assert process.wait(20) == 0
        finally:
            process.kill()
    assert "match" in ravqbot("verify", "run1").stdout and "a person" in ravqbot("model", "show", "run1").stdout
    assert "exists already" in ravqbot("teach", "--sim", "--out", "run1", status=1).stderr
    for wrong in (("--sim", "--port", "emu"), ("--out", "run2"), ("--port", "wifi"), ("--sim", "--skill", "a/b")):
        ravqbot("teach", *wrong, "--no-browser", status=2)
