"""Find a board's serial port by its USB ids, without opening any port."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

import click
from serial.tools.list_ports import comports
from serial.tools.list_ports_common import ListPortInfo

from ravqbot.errors import RavqbotError

POLL_S = 0.25

LIKELY_BOARDS = {
    (0x2E8A, 0x0005): "RP2040 or RP2350 with MicroPython",
    (0x1B4F, 0x0046): "XRP",
    (0x1FFB, 0x2043): "Pololu 3pi+ 2040",
    (0x1FFB, 0x2044): "Pololu Zumo 2040",
    (0x303A, 0x1001): "ESP32 on USB-Serial-JTAG",
    (0x303A, 0x4001): "ESP32 on native USB",
    # An ESP32 DevKit shows only its serial bridge, which other devices use too.
    (0x10C4, 0xEA60): "CP210x bridge, perhaps an ESP32",
    (0x1A86, 0x7523): "CH340 bridge, perhaps an ESP32",
    (0x1A86, 0x55D3): "CH343 bridge, perhaps an ESP32",
    (0x1A86, 0x55D4): "CH9102 bridge, perhaps an ESP32",
}


def find_port() -> str:
    """The port of the one likely board. With several, ask at a terminal, and refuse anywhere else."""
    boards = _boards()
    if len(boards) == 1:
        return boards[0].device
    if not boards:
        others = [port for port in comports() if port.vid is not None]
        seen = f" Other USB serial ports:\n{_numbered(others)}" if others else ""
        raise RavqbotError(
            "Found no MicroPython board. Plug one in with a cable that carries data, name its port with "
            f"--port, or use --port emu for the virtual robot.{seen}"
        )
    if not sys.stdin.isatty():
        raise RavqbotError(f"Found {len(boards)} boards. Choose one with --port:\n{_numbered(boards)}")
    click.echo(_numbered(boards), err=True)
    choice = click.prompt("Which board", type=click.IntRange(1, len(boards)), err=True)
    return boards[choice - 1].device


def wait_for_port(port: str | None, timeout_s: float) -> str:
    """Wait for a restarting board: for `port`, or for any likely board if it is None."""
    deadline = time.monotonic() + timeout_s
    while not (_exists(port) if port else _boards()):
        if time.monotonic() >= deadline:
            raise RavqbotError(
                f"{port or 'A MicroPython board'} did not appear within {timeout_s:g} s. Unplug the board, "
                "plug it in again and retry; it may come back under another port name."
            )
        time.sleep(POLL_S)
    return port or find_port()


def _boards() -> list[ListPortInfo]:
    return sorted(port for port in comports() if (port.vid, port.pid) in LIKELY_BOARDS)


def _exists(port: str) -> bool:
    # A URL cannot be listed, and a Windows port is listed but is no file.
    return "://" in port or port.upper() in (p.device.upper() for p in comports()) or Path(port).exists()


def _numbered(ports: Sequence[ListPortInfo]) -> str:
    lines = []
    for number, port in enumerate(ports, 1):
        kind = LIKELY_BOARDS.get((port.vid or 0, port.pid or 0), port.description)
        serial = f", serial number {port.serial_number}" if port.serial_number else ""
        lines.append(f"  {number}. {port.device}: {kind}{serial}")
    return "\n".join(lines)
