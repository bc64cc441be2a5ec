"""Governors decide what the network rehearses. Each module here holds one, as its class `Governor`."""

from ..memory import Memory


class GovernorBase:
    """A governor keeps samples in the pool's slots, and lists in `picks` the slots to train on.

    All that it remembers must live in `memory`, or it would be missing from a saved model.
    """

    def __init__(self, memory: Memory) -> None:
        plan = memory.plan["governor"]
        self.pool = memory.kernels("governor")
        self.slots = plan["slots"]
        self.picks = memory.view("governor", "picks")  # a -1 ends the list early
        self.filled = memory.view("governor", "filled")
        self.head = memory.view("governor", "head")  # where the next sample goes
        self.cursor = memory.view("governor", "cursor")  # what is rehearsed next
        self.previous = memory.view("governor", "previous")  # the last step's winner
        self.row_at = plan["at"]["row"][0]

    def step(self, winner: int, by_person: int) -> None:
        """Consider the current row, which the quantiser put in category `winner`, or -1 if it has none yet."""
        raise NotImplementedError

    def enqueue(self) -> None:
        """Store the current row in place of the oldest."""
        self.pool.store(self.head[0], 1, self.row_at)
        self.head[0] = (self.head[0] + 1) % self.slots
        if self.filled[0] < self.slots:
            self.filled[0] += 1
