"""Start-up and the fixed-rate loop: ping a few sonars in turn, then take one step."""

import gc
import io
import json
import sys
from time import sleep_ms, ticks_add, ticks_diff, ticks_ms

import micropython

from ravqbot_shared.behaviour import Behaviour, make_learner
from ravqbot_shared.commands import Commands
from ravqbot_shared.config import BoardConfig
from ravqbot_shared.memory import Memory
from ravqbot_shared.modes import NOBODY, Modes
from ravqbot_shared.records import IDLE, Block
from ravqbot_shared.selftest import known_answer

from .console import Serial, open_channels
from .drivers.button import Button
from .drivers.led import DISK_FULL_PATTERN, FAULT_PATTERN, HOLD_PATTERNS, MODE_PATTERNS, Led
from .drivers.motors import Motors, Wheel
from .drivers.senses import Senses
from .drivers.sonars import Sonars
from .drivers.switch import Switch
from .drivers.watchdog import Watchdog
from .loader import load_kernels
from .session import Session
from .store import Store, read_config, read_skills

_KICK_MS = 20
_MARGIN_MS = 4  # the longest that one request, reply or handshake takes
_LAST_CALL_MS = 12  # before a deadline, to hear the latest from a person who steers
_COLLECT_MS = 16  # the longest that a collection takes
_MAX_LITTER = 32  # requests, which between them allocate far less than the free heap
_BACKLOG_MS = 100  # enough to read all that a console can have sent during a write


class Loop:
    def __init__(self, config: BoardConfig, motors: Motors) -> None:
        self._pings = config["pings"]
        self._ping_ms = config["ping_ms"]
        self._period_ms = config["period_ms"]
        self._steps_in_ping = config["steps_in_ping"]

        self._channels = open_channels(config["uart"], config["usb_register"])
        self._turn = self._litter = 0
        self._alert = True  # a console may need attention
        if config["wifi"]:  # first, since an ESP32's heap grows into the RAM that its radio needs
            __import__("ravqbot_wifi").serve(self._channels)

        kernels = "ravqbot_kernels" + json.loads(read_skills())[0][1]
        learner = make_learner(read_config("plan"), lambda plan, part, words: load_kernels(plan, part, words, kernels))
        learner.memory.plan.clear()  # type: ignore[attr-defined]  # it takes as much RAM as the learner itself
        passed = known_answer(learner) == config["known_answer"]
        self._sonars = Sonars(config, learner.raw)
        self._led = Led(config["led"])
        self._soft_irq = not config["hard_irq"]
        self._teacher = config["pilot"]["teacher"]["file"]
        self._kick_end_ms: int | None = None
        self._session = session = Session(config, learner, motors, self._sonars)
        self._commands = Commands(session)
        session.store.load_model()
        if passed and session.store.cut_runs:
            _recover(session.store)
        self._sonars.forget()
        session.fault = session.store.model_fault if passed else "self-test"
        self._extras = config["extras"] and __import__("ravqbot_extras").Extras(config, session)
        config.clear()  # type: ignore[attr-defined]  # a stale word on the stack could keep all of it from the collector
        _shed_constructors(learner)

    def run(self) -> None:
        while True:
            try:
                self._step_for_ever()
            except Exception as error:  # most likely in a user's teacher; stay alive to say so
                session = self._session
                session.motors.drive(0, 0)
                session.pilot.teacher.close()  # first, since it may have taken the RAM that saving needs
                gc.collect()
                if isinstance(error, MemoryError):
                    session.stop("memory", self._teacher)
                else:
                    session.stop("exception", _describe(error))
                # A driver may fail again in every step, and the console must still be heard.
                self._led.show(FAULT_PATTERN)
                self._alert = True
                self._wait(ticks_ms(), self._period_ms)

    def close(self) -> None:
        self._session.stop()
        self._session.senses.close()
        self._session.button.close()
        self._sonars.close()
        self._led.show(0)

    def _step_for_ever(self) -> None:
        sonars, wait, poll = self._sonars, self._wait, self._channels[0].readable.ipoll
        fire, collect, pings, ping_ms = sonars.fire, sonars.collect, self._pings, self._ping_ms
        rest_ms = self._period_ms - pings * ping_ms
        due_ms = ticks_ms()
        while True:
            if self._steps_in_ping:  # the echo is timed by a hard interrupt, which a step does not delay
                fire()
                for index in range(self._steps_in_ping):
                    if next(poll(0), None):
                        self._alert = True
                    due_ms = wait(due_ms, self._period_ms)
                    if index + 1 == self._steps_in_ping:
                        collect()
                    self._step()
                continue
            for index in range(pings):
                fire()
                # Requests are carried out just before a step, so while none comes, only the last ping listens.
                if index + 1 == pings and next(poll(0), None):
                    self._alert = True
                due_ms = wait(due_ms, ping_ms)
                collect()
            self._step()
            if not pings:
                self._alert = True
            due_ms = wait(due_ms, rest_ms)

    def _wait(self, since_ms: int, duration_ms: int) -> int:
        """Sleep until a deadline, and return it. After an overrun, the schedule starts again from now."""
        due_ms = ticks_add(since_ms, duration_ms)
        if self._kick_end_ms is not None and ticks_diff(due_ms, self._kick_end_ms) >= 0:
            _sleep_until(self._kick_end_ms)
            self._kick_end_ms = None
            self._session.motors.end_kick()
        if self._alert:
            self._attend(due_ms)
        left_ms = ticks_diff(due_ms, ticks_ms())
        if left_ms < 0:
            return ticks_ms()
        sleep_ms(left_ms)
        return due_ms

    def _attend(self, due_ms: int) -> None:
        session = self._session
        # Reading a request can set off a collection, and a soft interrupt would time the echo only after that.
        while self._soft_irq and self._sonars.awaits_echo() and ticks_diff(due_ms, ticks_ms()) > 3:
            sleep_ms(2)
        self._listen(ticks_add(due_ms, -_MARGIN_MS))
        if session.steerer != NOBODY and _sleep_until(ticks_add(due_ms, -_LAST_CALL_MS)):
            self._listen(ticks_add(due_ms, -_MARGIN_MS))
        channels = self._channels
        # With soft interrupts, a lost echo leaves its ping no time to listen, so every wait must.
        always = self._soft_irq or len(channels) > 1 or session.steerer != NOBODY
        self._alert = bool(always or self._commands.due or channels[0].unsent)

    def _listen(self, until_ms: int) -> None:
        """Give each channel a turn, until all are quiet or the time is up. So none can starve another, or the step."""
        channels, commands, quiet = self._channels, self._commands, 0
        while quiet < len(channels) and (left_ms := ticks_diff(until_ms, ticks_ms())) > 0:
            if self._litter > _MAX_LITTER and left_ms > _COLLECT_MS:
                gc.collect()  # while there is time, and not when the heap happens to run out
                self._litter = 0
                continue
            if commands.due:
                commands.answer()
                quiet = 0
            self._turn = turn = (self._turn + 1) % len(channels)
            channel = channels[turn]
            if (request := channel.pump(until_ms)) is None:
                quiet += not commands.due
                continue
            if isinstance(request, int):
                commands.ask_status(channel, request)
            else:
                commands.take(channel, request)
            self._litter += 1
            quiet = 0

    def _step(self) -> None:
        session, button, extras = self._session, self._session.button, self._extras
        if self._sonars.unread:
            return
        if self._commands.busy:
            self._alert = True
            self._commands.serve()
        while (button.down or button.head != button.tail) and (
            asked := button.take(session.mode != IDLE or session.twitch_steps > 0)
        ):
            session.press(asked)
        now_ms = ticks_ms()  # a step begins with its readings
        if extras:
            extras.sense()
        session.step(now_ms)
        if session.littered:
            session.littered, self._litter, self._alert = False, self._litter + _MAX_LITTER // 16, True
        if session.wrote:
            session.wrote = False
            self._sonars.skips = True  # the write has spoilt any ping that is under way
            self._listen(ticks_add(ticks_ms(), _BACKLOG_MS))
            self._commands.serve()
            session.await_fresh_word()
            self._alert = True
        self._kick_end_ms = ticks_add(ticks_ms(), _KICK_MS) if session.motors.kicking else None
        if button.down:
            self._led.show(HOLD_PATTERNS[button.asking()])
        else:
            self._led.show(
                FAULT_PATTERN if session.fault else MODE_PATTERNS[session.mode] ^ DISK_FULL_PATTERN * session.store.full
            )
        if extras:
            extras.finish()


def _recover(store: Store) -> None:
    micropython.kbd_intr(-1)  # Ctrl-C then waits in the console
    try:
        store.open_journal().recover(max(store.cut_runs))
    except Exception:  # a full disk, or a file spoilt by the cut, must not keep the robot from starting
        store.load_model()
    finally:
        micropython.kbd_intr(3)


def _shed_constructors(learner: Behaviour) -> None:
    """These are made only at start-up, and the code for that takes 4 KB."""
    drivers = (Senses, Button, Switch, Sonars, Led, Motors, Wheel, Watchdog, Serial)
    learners = (type(learner), type(getattr(learner, "governor", learner)))
    for part in drivers + (Loop, Session, Modes, Commands, Store, Block, Memory, Behaviour) + learners:
        part.__init__ = None  # type: ignore[misc, assignment]


def _sleep_until(due_ms: int) -> bool:
    """False if that time has passed."""
    left_ms = ticks_diff(due_ms, ticks_ms())
    if left_ms > 0:
        sleep_ms(left_ms)
    return left_ms >= 0


def _describe(error: Exception) -> str:
    """The last place and line of a traceback."""
    text = io.StringIO()
    sys.print_exception(error, text)
    return ": ".join([line.strip() for line in text.getvalue().strip().split("\n")[-2:]])[:200]


def main(run: bool = True) -> None:
    """Without `run`, it only starts up, and so recovers a run that was cut short."""
    config: BoardConfig = read_config("robot")
    motors = Motors(config["motors"])
    loop = None
    try:
        if config["extras"]:
            __import__("ravqbot_extras").attach_driver(config, motors)
        loop = Loop(config, motors)
        gc.collect()
        if run:
            loop.run()
    except KeyboardInterrupt:
        pass
    finally:
        # A second Ctrl-C must not cut this short.
        micropython.kbd_intr(-1)
        try:
            if loop:
                loop.close()
        finally:
            motors.release()
            micropython.kbd_intr(3)
