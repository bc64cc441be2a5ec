"""`balanced` for numeric targets. They are judged on typical rows, so it keeps those, and a few of every kind."""

from ..memory import Memory
from . import GovernorBase

_REMEMBERED_POOLS = 32  # new rows always have this chance, in one, so the pool can follow a teacher who changes


class Governor(GovernorBase):
    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        self._sizes = memory.view("governor", "sizes")
        self._taught_steps = memory.view("core", "taught_steps")
        self._categories = memory.view("quantiser", "count")
        plan = memory.plan["governor"]
        self._words, self._stride = memory.view("governor", "pool"), plan["stride"]
        self._mark_at = plan["inputs"] + memory.plan["network"]["outputs"]
        self._draw = memory.core.draw

    def step(self, winner: int, by_person: int) -> None:
        if winner < 0:
            self.picks[0] = -1
            return
        pool, filled, sizes = self.pool, self.filled, self._sizes
        # The slots that no category is made to give up. Where there are many, most are rare commands or noise.
        floor = self.slots // max(8, self._categories[0] ** 2 // 2)
        slot = pool.duplicate(max(1, self.slots >> 4))
        if slot < 0:
            if filled[0] < self.slots:
                slot = filled[0]
                filled[0] = slot + 1
            elif sizes[winner] < floor or not self._draw(min(self._taught_steps[0] // self.slots, _REMEMBERED_POOLS)):
                slot = self._spare_slot(floor)
        if slot >= 0:
            evicted = pool.store(slot, winner + 1, self.row_at)
            if evicted:
                sizes[evicted - 1] -= 1
            sizes[winner] += 1
        pool.pick_uniformly()

    def _spare_slot(self, floor: int) -> int:
        """One drawn from those of the categories that have more than `floor`, or -1 if eight draws find none."""
        for _ in range(8):
            slot = self._draw(self.slots)
            at = slot * self._stride + self._mark_at
            if self._sizes[(self._words[at >> 2] >> 8 * (at & 3) & 255) - 1] > floor:
                return slot
        return -1
