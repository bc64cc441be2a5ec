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
        self._draw = memory.core.draw

    def step(self, winner: int, by_person: int) -> None:
        if winner < 0:
            self.picks[0] = -1
            return
        pool, filled, sizes = self.pool, self.filled, self._sizes
        # The slots that no category is made to give up: more where there are few, and about half in all.
        floor = self.slots // (2 * max(4, self._categories[0]))
        slot = pool.duplicate(max(1, self.slots >> 4))
        if slot < 0:
            if filled[0] < self.slots:
                slot = filled[0]
                filled[0] = slot + 1
            elif sizes[winner] < floor or not self._draw(min(self._taught_steps[0] // self.slots, _REMEMBERED_POOLS)):
                slot = pool.nearest(self._donor(floor) + 1)
        if slot >= 0:
            evicted = pool.store(slot, winner + 1, self.row_at)
            if evicted:
                sizes[evicted - 1] -= 1
            sizes[winner] += 1
        pool.pick_uniformly()

    def _donor(self, floor: int) -> int:
        """The category of a slot drawn from those that can be spared."""
        spare = [max(0, size - floor) for size in self._sizes]
        if not any(spare):  # the categories have been found anew, and the old ones still hold slots
            spare = list(self._sizes)
        category, drawn = 0, self._draw(sum(spare))
        while drawn >= spare[category]:
            drawn -= spare[category]
            category += 1
        return category
