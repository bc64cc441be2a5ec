"""What one step leaves in the log.

A record is 16-bit words: a reading for each sensor in use, then `FIELDS`. Commands span -FULL to FULL, and positive
turns are to the left.
"""

from array import array
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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
    ("digest_low", 2),
    ("digest_high", 1),
    ("busy_100us", 1),
)
FIELD_WORDS = 8
BLOCK_BYTES = 4080  # with its framing, one flash sector
BLOCK_MS = 18000  # a power cut loses at most the block being filled


class Block:
    """Records that wait in RAM for the next write."""

    def __init__(self, sonars: int, period_ms: int) -> None:
        self.record_words = sonars + FIELD_WORDS
        self.capacity = min(BLOCK_BYTES // (2 * self.record_words), BLOCK_MS // period_ms)
        self.words = array("H", range(self.capacity * self.record_words))
        self.first_step = 0
        self.count = 0

    def add(self, pilot: "Pilot", interval_ms: int, busy_us: int) -> bool:
        """Record the step that `pilot` has just made. True if that fills the block."""
        words = self.words
        at = self.count * self.record_words
        learner = pilot.learner
        for reading in learner.raw:
            words[at] = reading
            at += 1
        digest = learner.digest()
        guard = pilot.guard
        words[at] = pilot.teacher_forward + (pilot.teacher_turn << 8) + 0x8080
        words[at + 1] = learner.forward + (learner.turn << 8) + 0x8080
        words[at + 2] = guard.forward + (guard.turn << 8) + 0x8080
        words[at + 3] = pilot.flags
        words[at + 4] = learner.situation + (learner.category << 8) + 0x0101
        words[at + 5] = interval_ms if interval_ms < 0xFFFF else 0xFFFF
        words[at + 6] = digest & 0xFFFF
        words[at + 7] = digest >> 16 | (busy_us // 100 if busy_us < 25500 else 255) << 8
        self.count += 1
        return self.count == self.capacity

    def advance(self) -> None:
        """Begin the next block, once this one has been written."""
        self.first_step += self.count
        self.count = 0
