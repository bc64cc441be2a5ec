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
from .drivers.led import BEAT_BITS, DISK_FULL_PATTERN, FAULT_PATTERN, HOLD_PATTERNS, MODE_PATTERNS, Led
from .drivers.motors import Motors, Wheel
from .drivers.senses import Senses
from .drivers.sonars import Sonars
from .drivers.switch import Switch
from .drivers.watchdog import Watchdog
from .loader import load_kernels
from .session import WROTE_FILES, Session
from .store import Store, read_config, read_skills

_MARGIN_MS = 4  # the longest that one request, reply or handshake takes
_LAST_CALL_MS = 12  # before a deadline, to hear the latest from a person who steers
_COLLECT_MS = 16  # the longest that a collection takes
_MAX_LITTER_KIB = 48  # far less than the free heap
_BACKLOG_MS = 100  # enough to read all that a console can have sent during a write


class Loop:
    def __init__(self, config: BoardConfig, motors: Motors) -> None:
        self._schedule = config["schedule"]
        self._period_ms = config["period_ms"]

        self._channels = open_channels(config["uart"], config["usb_register"])
        self._turn = self._litter_kib = self._rushed = 0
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
        self._session = session = Session(config, learner, motors, self._sonars)
        self._commands = Commands(session)
        session.store.load_model()
        if passed and session.store.cut_runs:
            _recover(session.store)
        self._sonars.forget()
        session.fault = session.store.model_fault if passed else "self-test"
        self._extras = __import__("ravqbot_extras").Extras(config, session) if config["extras"] else None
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
                session.senses.begin()
                if isinstance(error, MemoryError):
                    session.stop("memory", self._teacher)
                else:
                    session.stop("exception", _describe(error))
                # A driver may fail again in every step, and the console must still be heard.
                self._led.show(FAULT_PATTERN >> (ticks_ms() >> BEAT_BITS & 15) & 1)
                due_ms = ticks_add(ticks_ms(), self._period_ms)
                self._attend(due_ms)
                _sleep_until(due_ms)

    def close(self) -> None:
        self._session.stop()
        self._session.senses.close()
        self._session.button.close()
        self._sonars.close()
        self._led.show(0)

    def _step_for_ever(self) -> None:
        """All that happens in every period is in this one frame, since a call takes as long as ten lines."""
        session, sonars, commands, extras = self._session, self._sonars, self._commands, self._extras
        button, motors, store, step = session.button, session.motors, session.store, session.step
        sweep, poll, schedule = sonars.sweep().send, self._channels[0].readable, self._schedule
        alert, heard, kicking, frozen, was_lit = True, True, False, None, -1
        due_ms = ticks_ms()
        while True:
            for pings, peeks, steps, duration_ms in schedule:
                if pings:
                    sweep(frozen)
                    frozen = None
                if steps and not sonars.unread:
                    if heard:
                        commands.serve()
                        alert, heard = True, False
                    while (button.down or button.head != button.tail) and (
                        asked := button.take(session.mode != IDLE or session.twitch_steps > 0)
                    ):
                        session.press(asked)
                    now_ms = ticks_ms()  # a step begins with its readings
                    if extras is not None:
                        extras.sense()
                    step(now_ms)
                    if session.wrote:
                        self._catch_up()
                        alert = frozen = True
                    if button.down:
                        pattern = HOLD_PATTERNS[button.asking()]
                    elif session.fault:
                        pattern = FAULT_PATTERN
                    else:
                        pattern = MODE_PATTERNS[session.mode] ^ DISK_FULL_PATTERN * store.full
                    if (lit := pattern >> (now_ms >> BEAT_BITS & 15) & 1) != was_lit:
                        self._led.show(was_lit := lit)
                    if extras is not None:
                        extras.finish()
                    kicking = motors.kicking
                if peeks:
                    for _ in poll(0):
                        alert = True

                due_ms = ticks_add(due_ms, duration_ms)
                if kicking and ticks_diff(due_ms, motors.kick_end_ms) >= 0:
                    _sleep_until(motors.kick_end_ms)
                    kicking = False
                    motors.end_kick()
                if alert:
                    alert = self._attend(due_ms)
                    heard = commands.busy
                sleep_ms(left_ms := ticks_diff(due_ms, ticks_ms()))
                if left_ms < 0 < duration_ms:  # after an overrun, the schedule starts again from now
                    due_ms = ticks_ms()

    def _attend(self, due_ms: int) -> bool:
        """Listen to the consoles until then. True if they may need that in the next wait too."""
        session, until_ms = self._session, ticks_add(due_ms, -_MARGIN_MS)
        if self._soft_irq:
            # Reading a request can set off a collection, and a soft interrupt would time the echo only after that.
            while self._sonars.awaits_echo() and ticks_diff(due_ms, ticks_ms()) > 3:
                sleep_ms(1)
            until_ms = due_ms  # or in the open, where no echo comes, there would be no time to hear a stop
        # A slow step or a kick may leave no time. Twice running, the next step must wait, or no stop would be heard.
        was_rushed, self._rushed = self._rushed, ticks_diff(until_ms, ticks_ms()) < 2
        self._listen(ticks_add(ticks_ms(), 2) if was_rushed and self._rushed else until_ms)
        if session.steerer != NOBODY and _sleep_until(ticks_add(due_ms, -_LAST_CALL_MS)):
            self._listen(until_ms)
        channels = self._channels
        always = self._rushed or self._soft_irq or len(channels) > 1 or session.steerer != NOBODY
        return bool(always or self._commands.due or channels[0].unsent)

    def _listen(self, until_ms: int) -> None:
        """Give each channel a turn, until all are quiet or the time is up. So none can starve another, or the step."""
        channels, commands, quiet = self._channels, self._commands, 0
        while quiet < len(channels) and (left_ms := ticks_diff(until_ms, ticks_ms())) > 0:
            if self._litter_kib > _MAX_LITTER_KIB and left_ms > _COLLECT_MS:
                gc.collect()  # while there is time, and not when the heap happens to run out
                self._litter_kib = 0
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
                self._litter_kib += 1
            else:
                commands.take(channel, request)
                self._litter_kib += 2
            quiet = 0

    def _catch_up(self) -> None:
        session = self._session
        wrote, session.wrote = session.wrote, 0
        if wrote & WROTE_FILES:
            self._listen(ticks_add(ticks_ms(), _BACKLOG_MS))
            self._commands.serve()
            session.await_fresh_word()
        else:
            self._litter_kib += 3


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
