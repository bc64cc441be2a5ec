"""Talk to the running firmware."""

import random
from dataclasses import dataclass

from ravqbot.board.link import Link
from ravqbot.board.repl import Repl
from ravqbot.errors import RavqbotError
from ravqbot_shared import protocol

MAX_REPLY_BYTES = 1024
REPLY_S = 1.0
TRIES = 12  # saving a log and a model on slow flash can take several seconds


@dataclass(frozen=True)
class Status:
    """`protocol.STATUS`, then the readings and the message."""

    mode: int
    flags: int
    steps: int
    taught_steps: int
    situation: int
    category: int
    teacher_forward: int
    teacher_turn: int
    network_forward: int
    network_turn: int
    blocked_steps: int
    busy_us: int
    free_kib: int
    disk_full: int
    twitching: int
    interval_ms: int
    readings: list[int]
    message: str


def parse_reply(line: bytes) -> tuple[int, Status] | None:
    """A reply's sequence and status; None for noise, a damaged line, or our own request echoed by a REPL."""
    numbers, separator, message = (protocol.unseal(line) or "").partition(" ;")
    try:
        sequence, *values = map(int, numbers.split())
    except ValueError:
        return None
    if not separator or len(values) <= len(protocol.STATUS):
        return None
    fields = dict(zip(protocol.STATUS, values, strict=False))
    return sequence, Status(**fields, readings=values[len(fields) :], message=message)


class Console:
    def __init__(self, link: Link) -> None:
        self.link = link
        # The board ignores a repeat of the last sequence, which an earlier command must not be mistaken for.
        self._sequence = random.randrange(10**5, 9 * 10**5)
        self._line = bytearray()

    def attach(self) -> Status:
        """Reach the firmware, without disturbing it if it is running, and starting it if it is not."""
        if status := self.try_request("status"):
            return status
        repl = Repl(self.link)
        if not repl.has_firmware():
            raise RavqbotError(f"The board on {self.link.name} has no ravqbot firmware. Run `ravqbot flash` first.")
        repl.restart()
        if status := self.try_request("status"):
            return status
        Repl(self.link).run("import main", tries=1)  # by hand, to learn why it does not stay up
        raise RavqbotError(f"The firmware on {self.link.name} does not answer. Run `ravqbot flash` again.")

    def request(self, verb: str, *numbers: int) -> Status:
        status = self.try_request(verb, *numbers)
        if status is None:
            raise RavqbotError(
                f"The robot on {self.link.name} has stopped answering. Check the link; if it is still moving, "
                "press its button."
            )
        return status

    def try_request(self, verb: str, *numbers: int, tries: int = TRIES) -> Status | None:
        self._sequence += 1
        for _ in range(tries):
            self._write(self._sequence, verb, numbers)
            end_s = self.link.time_s + REPLY_S
            while self.link.time_s < end_s:
                reply = self._read_reply(REPLY_S)
                if reply and reply[0] == self._sequence:
                    return reply[1]
            if f"{self._sequence} {verb}".encode() in self._line:
                self._line.clear()
                break  # only MicroPython's own prompt echoes, so the firmware is not running
        return None

    def send(self, verb: str, *numbers: int, want_status: bool = False) -> None:
        """Send a request and do not wait. `latest` picks up the status, if one is wanted."""
        self._sequence += want_status
        self._write(self._sequence if want_status else 0, verb, numbers)

    def latest(self, seconds: float) -> Status | None:
        """Listen for a while, and return the last status heard."""
        status, end_s = None, self.link.time_s + seconds
        while (left_s := end_s - self.link.time_s) > 0.001:
            if reply := self._read_reply(left_s):
                status = reply[1]
        return status

    def _write(self, sequence: int, verb: str, numbers: tuple[int, ...]) -> None:
        self.link.serial.write(protocol.seal(" ".join(map(str, (sequence, verb, *numbers)))))

    def _read_reply(self, timeout_s: float) -> tuple[int, Status] | None:
        self.link.serial.timeout = timeout_s
        while (byte := self.link.serial.read(1)) and len(self._line) < MAX_REPLY_BYTES and byte != b"\n":
            self._line += byte
        if not byte:
            return None
        line, self._line = bytes(self._line), bytearray()
        return parse_reply(line)
