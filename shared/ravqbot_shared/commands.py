"""Carry out the console's requests, for a board or a simulated robot. docs/formats.md lists them."""

import io
from typing import TYPE_CHECKING

from .modes import NOBODY
from .protocol import FOREVER
from .records import FULL

if TYPE_CHECKING:
    from .ports import Channel, Controlled

_MOVES = ("run", "teleop", "twitch", "power")
_SKILL_VERBS = ("forget", "undo", "skill", "rename", "remove")  # what follows these is text
_MAX_WAITING = 4


class Commands:
    """`take` and `answer` are safe during a ping. `serve` is for the gap before a step."""

    def __init__(self, session: "Controlled") -> None:
        self._session = session
        self._waiting: list[tuple[str, str, list[int]]] = []
        self._last_sequence = 0
        self._text = io.StringIO()
        self.busy = False  # something is still to be served
        self._asked: dict[Channel, tuple[int, str]] = {}  # these are answered only after the next `serve`
        self.due: dict[Channel, tuple[int, str]] = {}

    def take(self, channel: "Channel", request: str) -> None:
        try:
            first, verb, text = (request.split(None, 2) + [""])[:3]
            sequence, numbers = int(first), [] if verb in _SKILL_VERBS else [int(word) for word in text.split()]
        except ValueError:
            return
        waiting, self.busy = self._waiting, True
        if verb == "steer":
            command = (_command(numbers[0]), _command(numbers[1])) if len(numbers) > 1 else None
            self._session.steer(numbers[-1] if len(numbers) % 2 else 0, command)
        elif verb == "hello":
            channel.reply(f"{sequence} ravqbot {self._session.greet()}")
            return
        elif verb not in ("status", "skills") and (not sequence or sequence != self._last_sequence):
            self._last_sequence = sequence
            if verb not in _MOVES and verb not in _SKILL_VERBS:
                waiting.clear()  # so that no flood can keep a stop waiting
            if len(waiting) < _MAX_WAITING:
                waiting.append((verb, text, numbers))
        if sequence:
            self._asked[channel] = sequence, verb

    def ask_status(self, channel: "Channel", sequence: int) -> None:
        self._asked[channel], self.busy = (sequence, "status"), True

    def serve(self) -> None:
        while self._waiting:
            self._carry_out(*self._waiting.pop(0))
        while self._asked:
            channel, question = self._asked.popitem()
            self.due[channel] = question
        self.busy = False

    def answer(self) -> bool:
        """Give one reply, if any is due."""
        if not self.due:
            return False
        channel, (sequence, verb) = self.due.popitem()
        channel.reply(f"{sequence} skills ;{self._session.skills()}" if verb == "skills" else self._status(sequence))
        return True

    def _carry_out(self, verb: str, text: str, numbers: list[int]) -> None:
        session = self._session
        who = numbers.pop() if verb == "teleop" and len(numbers) == 3 else 0
        if (verb in _MOVES or verb in _SKILL_VERBS) and session.steerer not in (NOBODY, who):
            return
        if verb in ("run", "teleop") and len(numbers) == 2 and min(numbers) >= FOREVER and who >= 0:
            session.start(numbers[0], numbers[1], who if verb == "teleop" else NOBODY)
        elif verb == "twitch" and len(numbers) == 3:
            session.twitch(_command(numbers[0]), _command(numbers[1]), numbers[2], False)
        elif verb == "power" and len(numbers) == 3:
            session.twitch(numbers[0], numbers[1], numbers[2], True)
        elif verb in _SKILL_VERBS:
            session.manage(verb, text)
        else:
            session.stop()  # also for anything not understood

    def _status(self, sequence: int) -> str:
        session = self._session
        pilot = session.pilot
        learner = pilot.learner
        fields = (
            sequence,  # and then in the order of the host's `Status`
            session.mode,
            session.flags,
            session.steps,
            learner.taught_steps[0],
            learner.situation,
            learner.category,
            pilot.teacher_forward,
            pilot.teacher_turn,
            learner.forward,
            learner.turn,
            pilot.blocked_steps,
            session.steerer,
            learner.lines,
        )
        # One buffer serves every reply, since a board takes longer to find room for a text than to write it.
        text = self._text
        text.seek(0)
        print(*fields, end=" ", file=text)
        print(*session.gauges(), end=" ", file=text)
        print(*learner.raw, end=" ;", file=text)
        return text.getvalue()[: text.tell()] + session.fault + session.detail


def _command(number: int) -> int:
    return max(-FULL, min(FULL, number))
