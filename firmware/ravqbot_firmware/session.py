"""The robot's modes, and what it does in each step of them."""

import gc
from collections.abc import Callable
from time import ticks_diff, ticks_ms, ticks_us

from micropython import heap_lock, heap_unlock, kbd_intr

from ravqbot_shared.behaviour import MIN_TAUGHT_STEPS, Behaviour
from ravqbot_shared.config import BoardConfig, Fault
from ravqbot_shared.formats import RELEASE_FILE
from ravqbot_shared.modes import NOBODY, Modes
from ravqbot_shared.pilot import Pilot
from ravqbot_shared.protocol import FOREVER
from ravqbot_shared.records import DRIVE, IDLE, OFF_LINE, SONAR_FAULT, STUCK, TEACH, Block

from .drivers.button import FORGET_HOLD, TEACH_HOLD, Button
from .drivers.motors import Motors
from .drivers.senses import Senses
from .drivers.sonars import Sonars
from .drivers.watchdog import Watchdog
from .store import Store, read_config

WROTE_FILES = 1
_WROTE_JOURNAL = 2
_MAX_LATE_STEPS = 5


class Session(Modes):
    """Everything here is called between pings, since flash writes and viper code would spoil an echo's timing."""

    def __init__(self, config: BoardConfig, learner: Behaviour, motors: Motors, sonars: Sonars) -> None:
        super().__init__(Pilot(config["pilot"], learner), config["period_ms"])
        self.motors = motors
        self._sonars = sonars
        self._watchdog = Watchdog(config["watchdog_register"])
        self._block = Block(learner, self._period_ms)
        self.button = Button(config["button"], config["hard_irq"])
        self.senses = Senses(config, motors.wheels)
        self.store = Store(learner, config["seed"])
        with open(RELEASE_FILE) as stream:
            self._release = stream.read()

        self._busy_us = self._interval_ms = self._late_steps = self.twitch_steps = 0
        # With the heap locked, calls take their frames from the stack, which is quicker. A user's code may allocate.
        self._locks_heap = not config["runs_own_code"]
        self._late_ms = 3 * self._period_ms // 2
        self.wrote = 0  # the loop clears it
        self._greeted = False
        self._end_steps = self._drive_steps = 0
        self._now_ms = self._stepped_ms = ticks_ms()

    def start(self, teach_steps: int, drive_steps: int, steerer: int) -> None:
        """Teach, then drive. With a `steerer`, the teacher is that person, whose console must stay in touch."""
        self.stop()
        if self.fault == "self-test":
            return
        self.fault, self.detail = "", ""
        mode = TEACH if teach_steps else DRIVE if drive_steps else IDLE
        if self._check_sonars() or mode == IDLE or not self._may_enter(mode):
            return
        # The robot may have been carried elsewhere, so no turn, recovery or stall of the last run goes on.
        self.pilot.teacher.close()
        self.pilot = Pilot(read_config("robot")["pilot"], self.pilot.learner)
        self.senses.begin()
        self._end_steps, self._drive_steps = teach_steps or drive_steps, teach_steps and drive_steps
        self.steerer = steerer
        self._block.advance()
        self.steps = self._late_steps = self._block.first_step = 0
        # Ctrl-C now arrives through the console, between steps, so it cannot catch the learner half updated.
        kbd_intr(-1)
        self.mode = mode
        self._write(self.store.open_run)
        self.wrote = 0

    def _hand_over(self) -> None:
        """To driving, if that is still to come."""
        drive_steps, self._drive_steps = self._drive_steps, 0
        if drive_steps:
            self._write(self._save)
        if drive_steps and self._may_enter(DRIVE):
            self.mode, self._end_steps = DRIVE, drive_steps if drive_steps == FOREVER else self.steps + drive_steps
        else:
            self.stop()

    def press(self, asked: int) -> None:
        if asked == FORGET_HOLD:
            self.manage("forget", "")
        elif self.mode != IDLE or self.twitch_steps:
            self._hand_over()
        else:
            # A model that would not load may be a trained one, so it too is replaced only on purpose.
            new = self.pilot.learner.taught_steps[0] < MIN_TAUGHT_STEPS and not self.store.model_fault
            self.start(FOREVER if new or asked == TEACH_HOLD else 0, FOREVER, NOBODY)

    def stop(self, fault: Fault = "", detail: str = "") -> None:
        super().stop(fault, detail)
        self.twitch_steps = self._drive_steps = 0
        if self.mode != IDLE:
            self.mode = IDLE
            self._write(self._save)
            self._write(self.store.close_run)
            kbd_intr(3)
        self.motors.coast()
        self._watchdog.pause()

    def manage(self, verb: str, text: str) -> None:
        self.stop()
        if self.fault != "self-test":
            self.button.writing = True
            # Few runs need that module, so until now it has taken no RAM.
            self.fault, self.detail = __import__("ravqbot_skills").manage(self.store, verb, text), ""
            self.button.writing = False
            self._sonars.forget()

    def twitch(self, left: int, right: int, steps: int, raw: bool) -> None:
        """Turn the wheels for up to a second, to test or measure them. Another request makes that longer."""
        if self.mode != IDLE:
            self.stop()
        if self.fault != "self-test":
            self.twitch_steps = max(1, min(steps, 1000 // self._period_ms)) + 2
            self._watchdog.feed()
            if not raw:
                left, right = left * self.motors.wheels[0].forward_duty, right * self.motors.wheels[1].forward_duty
            self.motors.apply(left, right, raw)

    def greet(self) -> str:
        self._greeted = self.mode == IDLE
        return self._release + " ;" + " ".join(self.store.cut_runs)

    def skills(self) -> str:
        return f"{int(self.store.can_undo)} {self.store.skills}"

    def gauges(self) -> list[int]:
        store, encoders = self.store, self.senses.encoders
        left, right = (encoders[0].ticks, encoders[1].ticks) if encoders else (0, 0)
        return [
            self._busy_us,
            store.free_bytes >> 10,
            int(store.full),
            self.twitch_steps,
            self._interval_ms,
            left,
            right,
        ]

    def step(self, now_ms: int) -> None:
        self._interval_ms = interval_ms = ticks_diff(now_ms, self._now_ms)
        self._now_ms = now_ms
        flags, mode = self.senses.flags(), self.mode
        if mode == IDLE:
            self.flags = flags
            self._idle()
            return
        self._watchdog.feed()
        if self.button.down or (self.steerer != NOBODY and self._waits_for_person()):
            self.flags = flags
            self._brake()
            return

        pilot, locks, began_us = self.pilot, self._locks_heap, ticks_us()
        guard = pilot.guard
        steps = self.steps + 1
        if locks:
            heap_lock()
        try:
            pilot.learner.clean()
            pilot.step(mode | flags, self._person)
            self.motors.drive(guard.forward, guard.turn)
            self._busy_us = busy_us = ticks_diff(ticks_us(), began_us)
            full = self._block.add(pilot, ticks_diff(now_ms, self._stepped_ms) if steps > 1 else 0, busy_us)
        finally:
            if locks:
                heap_unlock()
        self.flags = flags = pilot.flags
        self.steps, self._stepped_ms = steps, now_ms
        if full:
            self._keep_block()

        # The guard's distances assume the period. One late step follows every write.
        self._late_steps = late_steps = self._late_steps + 1 if interval_ms > self._late_ms else 0
        if late_steps == _MAX_LATE_STEPS:
            self.stop("late", str(interval_ms))
        elif flags & SONAR_FAULT and self._check_sonars():
            return
        elif flags & OFF_LINE and self.steerer == NOBODY:  # a person would steer it back
            self.stop("lost")
        elif steps == self._end_steps:
            self._hand_over()

    def _idle(self) -> None:
        if self.twitch_steps:
            self._watchdog.feed()
            self.twitch_steps -= 1
            if self.twitch_steps == 1:
                self._brake()
            elif not self.twitch_steps:
                self.stop()
        elif self._greeted:
            self._greeted = False
            self.store.forget_cut_runs()  # the host has been told

    def _keep_block(self) -> None:
        store = self.store
        if self.pilot.guard.hold:  # something is near
            self._brake()
        if store.log and store.journal and store.journal.add(self._block):
            self.wrote |= _WROTE_JOURNAL
        elif store.log or self.pilot.learner.taught_steps[0] != store.saved_taught_steps:
            self._write(self._save)
        self._block.advance()

    def _check_sonars(self) -> bool:
        """Stop if one is dead."""
        index = self._sonars.dead()
        if index >= 0:
            self.stop("stuck" if self.pilot.learner.raw[index] == STUCK else "unplugged", self._sonars.names[index])
        return index >= 0

    def _may_enter(self, mode: int) -> bool:
        learner = self.pilot.learner
        if mode == DRIVE and (learner.taught_steps[0] < learner.least_steps or self.store.model_fault):
            self.fault = self.store.model_fault or "untrained"
            return False
        return True

    def _brake(self) -> None:
        self.motors.drive(0, 0)
        self.pilot.guard.halt()

    def _save(self) -> None:
        """The model first: after a power cut, it is brought up to date only with what the log still lacks."""
        if self.store.log or self.pilot.learner.taught_steps[0] != self.store.saved_taught_steps or self.mode == IDLE:
            self.fault = self.fault if self.store.save_model() else "unsaved"
        self.store.write_block(self._block)

    def _write(self, write: Callable[[], None]) -> None:
        """Brake, write, and let the next step resume: a write leaves the robot blind."""
        self._brake()
        self._watchdog.pause()
        self.button.writing = True
        write()
        self.button.writing = False
        gc.collect()  # now, so that it need not happen on the move
        self.wrote |= WROTE_FILES
