"""What the pilot, the log and the host may ask of any learner."""

from . import load_class
from .config import KernelLoader, Plan
from .memory import Memory

MIN_TAUGHT_STEPS = 100  # with fewer, a network's commands are still mostly its random start
MAX_COUNT = (1 << 30) - 1  # a larger integer would allocate on a board
_BEHAVIOURS = {"learner": "Imitator", "ico": "IcoAvoider"}  # each one's module and class


class Behaviour:
    """Fill `readings`, or fill `raw` and call `clean`. Then call `step`, which sets `forward` and `turn`."""

    needs_teacher = False
    exact_stops = 0
    least_steps = 0  # of teaching, before it may drive

    def __init__(self, plan: Plan, load_kernels: KernelLoader) -> None:
        self.memory = memory = Memory(plan, load_kernels)
        self.readings = memory.view("core", "readings")
        self.raw = memory.view("core", "raw")
        self.packed = memory.view("core", "packed")  # a block of the log
        self.lines = plan["core"]["lines"]  # how many of those, at their end, are line sensors'
        self.taught_steps = memory.view("core", "taught_steps")
        self._pings = memory.view("core", "pings")
        self._ping_steps = memory.view("core", "ping_steps")
        self.situation = self.category = -1
        self.forward = self.turn = 0
        self._observer_full = memory.view("observer", "refused")
        # Bound once: looking a method up on every step costs as much as a small kernel.
        self.digest = memory.core.digest
        self.clean = memory.core.clean
        self._scale = memory.core.scale
        self._observe = memory.kernels("observer").step

    def reset(self, seed: int) -> None:
        """Forget everything."""
        self.memory.clear(seed)

    def begin(self, ping_steps: int) -> None:
        """A run is about to start, perhaps somewhere else than the last one ended."""
        self._ping_steps[0] = ping_steps
        for index in range(len(self._pings)):
            self._pings[index] = 0

    def step(self, flags: int, forward: int, turn: int) -> int:
        """One step of a robot, given the teacher's command. Returns the flags that the learner raises."""
        raise NotImplementedError


def make_learner(plan: Plan, load_kernels: KernelLoader) -> Behaviour:
    module = plan["learner"]
    return load_class("ravqbot_shared", module, _BEHAVIOURS[module])(plan, load_kernels)
