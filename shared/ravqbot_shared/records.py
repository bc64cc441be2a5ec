"""What one step leaves in the log.

A record is a reading for each sensor in use, and then `FIELDS`. Commands span -FULL to FULL, and positive
turns are to the left.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .behaviour import Behaviour
    from .pilot import Pilot

FULL = 127

# Readings are millimetres. These three are not distances.
UNPLUGGED = 0xFFFD  # the echo line never rose
STUCK = 0xFFFE  # the echo line stays high
NO_ECHO = 0xFFFF  # a healthy sonar heard nothing

DARK = 100  # a line sensor's reading over a line. Over the floor it is 0
ON_LINE = 25  # a reading from which it is taken to see the line

MIN_PING_MS = 30  # between any two pings, for the first one's echoes to die away
SONAR_REST_MS = 60  # between one sonar's own

IDLE = 0
TEACH = 1
DRIVE = 2
MODE_NAMES = ("idle", "teach", "drive")

# A record's flags. The low two bits are the mode.
MODE_BITS = 3
TAUGHT = 1 << 2  # the teacher's command counted, not the network's
LEARNED = 1 << 3
BLOCKED = 1 << 4  # the guard kept the robot from an obstacle
LIMITED = 1 << 5  # the guard limited speed or acceleration
RECOVERING = 1 << 6
STALLED = 1 << 7
UNPOWERED = 1 << 8
SONAR_FAULT = 1 << 9
BUMP_LEFT = 1 << 10
BUMP_RIGHT = 1 << 11
MODELS_FULL = 1 << 12  # a quantiser at its cap turned down a new model
PERSON = 1 << 13  # the teacher's command is a person's
HALTED = 1 << 14  # the motors were stopped since the last step
OFF_LINE = 1 << 15  # no sensor sees the line, and the robot is not searching for it

# Name and size in bytes. Commands are stored plus 128, and winners plus 1.
FIELDS = (
    ("teacher_forward", 1),
    ("teacher_turn", 1),
    ("network_forward", 1),
    ("network_turn", 1),
    ("motor_forward", 1),
    ("motor_turn", 1),
    ("flags", 2),
    ("situation", 1),
    ("category", 1),
    ("interval_ms", 2),
    ("busy_100us", 1),
    ("digest", 2),
)
FIELD_COUNT = 12
FLAGS_FIELD = 6
BLOCK_BYTES = 1252  # with its framing, five pages of flash
BLOCK_MS = 18000  # a power cut loses at most the block being filled


class Block:
    """Records that wait in RAM for the next write. The kernel `pack` says how they are packed."""

    def __init__(self, learner: "Behaviour", period_ms: int) -> None:
        self.sensors = len(learner.raw)
        self.words, self._pack = learner.packed, learner.memory.core.pack
        self.capacity = BLOCK_MS // period_ms
        self._most_bits = 8 * (BLOCK_BYTES - 4) - 33 * (self.sensors + FIELD_COUNT)  # with room for any record
        self.first_step = self.count = self.bits = 0
        self.full = False

    def add(self, pilot: "Pilot", interval_ms: int, busy_us: int) -> bool:
        """Record the step that `pilot` has just made. True if that fills the block."""
        learner, guard = pilot.learner, pilot.guard
        self.bits = bits = self._pack(
            self.bits,
            pilot.teacher_forward,
            pilot.teacher_turn,
            learner.forward,
            learner.turn,
            guard.forward,
            guard.turn,
            pilot.flags,
            learner.situation,
            learner.category,
            interval_ms,
            busy_us,
            learner.digest(),
        )
        self.count = count = self.count + 1
        self.full = full = count == self.capacity or bits > self._most_bits
        return full

    def advance(self) -> None:
        """Begin the next block, once this one has been written."""
        self.first_step += self.count
        self.count = self.bits = 0
        self.full = False


def unpack(data: Any, position: int, record: Any) -> int:
    """Turn `record` into the next one, which is at this bit of `data`, and give the bit after it.

    Before a block's first, it is zeros. The motors' fields are left as their excess over the chosen command.
    """
    for field in range(len(record) - 1):
        at = position >> 3
        if data[at] >> (position & 7) & 1:
            position += 1
            continue
        bits, width = (data[at] | data[at + 1] << 8 | data[at + 2] << 16) >> (position & 7) | 1 << 16, 1
        while not bits >> width & 1:
            width += 1
        position += width + 1
        at = position >> 3
        number = (data[at] | data[at + 1] << 8 | data[at + 2] << 16) >> (position & 7) & (1 << width) - 1 | 1 << width
        record[field] = record[field] + (number >> 1 if number & 1 else -(number >> 1)) & 0xFFFF
        position += width
    at = position >> 3
    record[-1] = (data[at] | data[at + 1] << 8 | data[at + 2] << 16) >> (position & 7) & 0xFFFF
    return position + 16
