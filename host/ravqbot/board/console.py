"""Talk to the running firmware."""

import json
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import cast

from ravqbot import upgrade
from ravqbot.board.connection import Connection
from ravqbot.board.faults import WORDS, warn_of_cut_runs
from ravqbot.board.repl import Repl
from ravqbot.errors import RavqbotError
from ravqbot_shared import protocol
from ravqbot_shared.config import Fault, Skill
from ravqbot_shared.modes import NOBODY

MAX_REPLY_BYTES = 1024
REPLY_S = 1.0
TRIES = 12  # saving a log and a model on slow flash can take several seconds


@dataclass(frozen=True)
class Status:
    """The fields of a reply, in order."""

    mode: int
    flags: int
    steps: int  # in this run
    taught_steps: int  # in the model's life
    situation: int
    category: int
    teacher_forward: int
    teacher_turn: int
    network_forward: int
    network_turn: int
    blocked_steps: int
    steerer: int  # the number of the console whose person steers, or NOBODY
    lines: int  # how many of the readings, at their end, are line sensors'
    busy_us: int
    free_kib: int
    disk_full: int
    twitching: int
    interval_ms: int  # between the last two steps, in any mode
    left_ticks: int  # of the encoders, in either direction; they wrap at 65536
    right_ticks: int
    readings: list[int]
    fault: str
    message: str  # the fault in words

    @property
    def ranges(self) -> list[int]:
        return self.readings[: len(self.readings) - self.lines]


def parse_status(reply: str) -> Status | None:
    """None unless the text after a reply's sequence is a status."""
    numbers, separator, reason = reply.partition(" ;")
    fault, _, detail = reason.partition(" ")
    count = len(fields(Status)) - 3
    with suppress(ValueError):
        values = list(map(int, numbers.split()))
        if separator and len(values) > count:
            message = WORDS.get(cast(Fault, fault), "{}").format(detail if fault in WORDS else reason)
            return Status(*values[:count], values[count:], fault, message)  # type: ignore[arg-type, call-arg]
    return None


def parse_skills(text: str | bytes) -> list[Skill]:
    return [(int(number), str(build), str(name)) for number, build, name in json.loads(text)]


class Console:
    def __init__(self, link: Connection) -> None:
        self.link = link
        # The board ignores a repeat of the last sequence, which an earlier command must not be mistaken for.
        self._sequence = link.chance.randrange(10**5, 9 * 10**5)
        self._line = bytearray()
        self.number = link.chance.randrange(1, 10**5)  # by which the robot knows who steers

    def attach(self) -> Status:
        """Reach the firmware, without disturbing it if it is running, and starting it if it is not."""
        if not self._greet():
            if not self.link.has_repl:
                raise self._silence()
            repl = Repl(self.link)
            repl.require_firmware()
            repl.restart()
            if not self._greet():
                Repl(self.link).start_by_hand()
                raise RavqbotError(f"The firmware on {self.link.name} does not answer. Run `ravqbot flash` again.")
        return self.request("status")

    def _greet(self) -> bool:
        """Whether the firmware answers. It is refused if it is another release's."""
        if reply := self._ask("hello"):
            greeting, _, cut_runs = reply.partition(" ;")
            name, _, release = greeting.partition(" ")
            upgrade.require_this_release(release if name == "ravqbot" else None, self.link.name)
            warn_of_cut_runs(cut_runs.split())
        return bool(reply)

    def request(self, verb: str, *words: object) -> Status:
        status = parse_status(self._ask(verb, *words))
        if status is None:
            raise self._silence()
        return status

    def order(self, verb: str, *words: object) -> Status:
        """A request that the robot ignores while somebody else steers."""
        status = self.request(verb, *words)
        if status.steerer not in (NOBODY, self.number):
            raise RavqbotError("Somebody else is steering the robot. Wait for them, or use `ravqbot run --stop`.")
        return status

    def skills(self) -> list[Skill]:
        """The one in use comes first."""
        if not (reply := self._ask("skills")):
            raise self._silence()
        return parse_skills(reply.partition(" ;")[2][2:])

    def _silence(self) -> RavqbotError:
        return RavqbotError(
            f"The robot on {self.link.name} has stopped answering. Check the link; if it is still moving, "
            "press its button."
        )

    def _ask(self, verb: str, *words: object) -> str:
        self._sequence += 1
        quick = protocol.QUICK_STATUS + self._sequence % 128
        for attempt in range(TRIES):
            if verb == "status" and self.link.has_repl and not attempt:  # each byte costs a board 80 us
                self.link.serial.write(bytes([quick]))
            else:
                self._write(self._sequence, verb, words)
            end_s = self.link.time_s + REPLY_S
            while self.link.time_s < end_s:
                sequence, reply = self.read_reply(REPLY_S)
                if sequence == str(self._sequence) or (verb, sequence) == ("status", str(quick)):
                    return reply
            if f"{self._sequence} {verb}".encode() in self._line:
                self._line.clear()
                break  # only MicroPython's own prompt echoes, so the firmware is not running
        return ""

    def send(self, verb: str, *words: object, want_status: bool = False) -> None:
        """Send a request and do not wait. `latest` picks up the status, if one is wanted."""
        self._sequence += want_status
        self._write(self._sequence if want_status else 0, verb, words)

    def latest(self, seconds: float) -> Status | None:
        """Listen for a while, and return the last status heard."""
        status, end_s = None, self.link.time_s + seconds
        while (left_s := end_s - self.link.time_s) > 0.001:
            status = parse_status(self.read_reply(left_s)[1]) or status
        return status

    def _write(self, sequence: int, verb: str, words: tuple[object, ...]) -> None:
        self.link.serial.write(protocol.seal(" ".join(map(str, (sequence, verb, *words)))))

    def read_reply(self, timeout_s: float) -> tuple[str, str]:
        """The sequence and the rest; empty for noise, a damaged line, or our own request echoed by a REPL."""
        while (byte := self.link.read_byte(timeout_s)) and len(self._line) < MAX_REPLY_BYTES and byte != b"\n":
            self._line += byte
        if not byte:
            return "", ""
        line, self._line = bytes(self._line), bytearray()
        sequence, _, reply = (protocol.unseal(line) or "").partition(" ")
        return (sequence, reply) if " ;" in reply else ("", "")
