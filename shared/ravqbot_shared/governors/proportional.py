"""`balanced` for numeric targets. They are judged on typical rows, so it keeps those, and a few of every kind."""

from ..memory import Memory
from . import GovernorBase

_REMEMBERED_POOLS = 32  # new rows always have this chance, in one, so the pool can follow a teacher who changes


class Governor(GovernorBase):
    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        self._sizes = memory.view("governor", "sizes")
        self._taught_steps = memory.view("core", "taught_steps")
        self._floor = self.slots // (2 * len(self._sizes))  # slots that no category is made to give up
        self._draw = memory.core.draw

    def step(self, winner: int, by_person: int) -> None:
        if winner < 0:
            self.picks[0] = -1
            return
        pool, filled, sizes = self.pool, self.filled, self._sizes
        slot = pool.duplicate(max(1, self.slots >> 4))
        if slot < 0:
            if filled[0] < self.slots:
                slot = filled[0]
                filled[0] = slot + 1
            elif sizes[winner] < self._floor or not self._draw(
                min(self._taught_steps[0] // self.slots, _REMEMBERED_POOLS)
            ):
                slot = pool.nearest(self._donor() + 1)
        if slot >= 0:
            evicted = pool.store(slot, winner + 1, self.row_at)
            if evicted:
                sizes[evicted - 1] -= 1
            sizes[winner] += 1
        pool.pick_uniformly()

    def _donor(self) -> int:
        """The category of a slot drawn from those that can be spared."""
        spare = [max(0, size - self._floor) for size in self._sizes]
        category, drawn = 0, self._draw(sum(spare))
        while drawn >= spare[category]:
            drawn -= spare[category]
            category += 1
        return category
