"""Notice that the robot is not getting anywhere, and get it free."""

from array import array

from .config import RecoveryConfig
from .records import BUMP_LEFT, BUMP_RIGHT, FULL, NO_ECHO, PERSON, RECOVERING, STALLED, UNPLUGGED
from .teachers import nearest_mm

_OBSTRUCTED = STALLED | BUMP_LEFT | BUMP_RIGHT
_SHARP = FULL // 4  # less of a turn than this is a robot holding its place
_PROGRESS_UM = 300000
_SETTLED_UM = 50000  # with less travel than this since a reading changed, the robot is moving
_NOISE_MM = 60  # a reading that changes by less than this, plus 1/16 of itself, may not have changed


class Recovery:
    """Bumpers and encoders report a stall directly. Without them, readings that stop changing do."""

    def __init__(self, config: RecoveryConfig) -> None:
        self.forward = self.turn = 0
        sonars = config["ranges"]
        self._moves = config["moves"]
        self._until_free = config["until_free"]
        self._step_um = config["step_um"]
        self._blind_mm = config["blind_mm"]
        self._max_turning_steps = config["max_turning_steps"]
        self._front = config["front"]
        self._anchor = array("i", (NO_ECHO for _ in range(sonars)))  # each reading when it last changed
        self._travel_um = 0  # commanded, forward less back, since any reading changed
        self._progress_um = self._turning_steps = 0  # since it last got somewhere
        self._sighted_mm = 0  # how much of that travel came before anything was ahead
        self._move = 0
        self._sonars = sonars
        self._sonar = 0
        self._steps_left = 0
        self._side = 1
        self._random = 1

    def step(self, readings: memoryview, flags: int, forward: int, turn: int) -> int:
        """`forward` and `turn` are the last motor command. Gives RECOVERING while its own should be used."""
        if flags & PERSON:
            return 0
        travel_um = forward * self._step_um
        self._travel_um += travel_um
        # One sonar a step is enough, since a stall takes seconds to show. A lost echo says nothing.
        index = self._sonar = (self._sonar + 1) % self._sonars
        reading = readings[index]
        noise_mm = _NOISE_MM + (reading >> 4)
        if reading < UNPLUGGED and not -noise_mm <= reading - self._anchor[index] <= noise_mm:
            self._anchor[index] = reading
            self._travel_um = 0

        if self._steps_left:
            self._steps_left -= 1
            if not self._steps_left:
                free = self._until_free and not flags & STALLED and abs(self._travel_um) < _SETTLED_UM
                self._begin(len(self._moves) if free else self._move + 1)
        else:
            self._progress_um += travel_um
            if not -_PROGRESS_UM < self._progress_um < _PROGRESS_UM:
                self._progress_um = self._turning_steps = 0
            elif not -_SHARP < turn < _SHARP:
                self._turning_steps += 1
            if flags & _OBSTRUCTED or self._getting_nowhere(readings):
                self._side = -1 if flags & BUMP_RIGHT else 1
                self._travel_um = _SETTLED_UM
                self._begin(0)
        return RECOVERING if self._steps_left else 0

    def _getting_nowhere(self, readings: memoryview) -> bool:
        if self._turning_steps > self._max_turning_steps:
            return True
        travel_mm = abs(self._travel_um) // 1000
        if travel_mm < 400:
            self._sighted_mm = 0
            return False
        # With nothing ahead, it may just be a long corridor. Something ahead should have come nearer since it was seen.
        ahead_mm = nearest_mm(readings, self._front)
        if ahead_mm >= UNPLUGGED:
            self._sighted_mm = travel_mm
            return travel_mm > self._blind_mm
        return travel_mm - self._sighted_mm > 400 + ahead_mm // 4

    def _begin(self, move: int) -> None:
        self._move = move
        if move == len(self._moves):
            self._travel_um = self._turning_steps = 0
            return
        self.forward, turn, least, most = self._moves[move]
        self.turn = turn * self._side
        # Vary the move, or a robot can repeat the same failed escape for ever.
        self._random = self._random * 75 % 65537
        self._steps_left = least + self._random % (most - least + 1)
