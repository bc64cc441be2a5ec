"""A baseline: rehearse a uniform sample of every row ever taught."""

from ..memory import Memory
from . import GovernorBase


class Governor(GovernorBase):
    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        self._taught_steps = memory.view("core", "taught_steps")
        self._draw = memory.core.draw

    def step(self, winner: int, by_person: int) -> None:
        if self.filled[0] < self.slots:
            self.enqueue()
        else:
            slot = (self._draw(32768) << 15 | self._draw(32768)) % self._taught_steps[0]
            if slot < self.slots:
                self.pool.store(slot, 1, self.row_at)
        self.pool.pick_uniformly()
