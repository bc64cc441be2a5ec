"""The default governor: one pool, shared evenly among the categories, with few near-duplicates."""

from ..memory import Memory
from . import GovernorBase


class Governor(GovernorBase):
    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        self._sizes = memory.view("governor", "sizes")  # slots held by each category
        self._repeats = memory.view("governor", "recent")  # of a person's command
        plan = memory.plan["governor"]
        self._keep_rare = plan["keep_rare"]
        self._person_copies, self._patience = plan["person_copies"], plan["person_patience"]
        self._draw = memory.core.draw

    def step(self, winner: int, by_person: int) -> None:
        repeats = self._repeats
        repeats[0] = min(repeats[0] + 1, self._patience) if by_person and winner == self.previous[0] else 0
        # A person who has given one command for that long has stopped teaching, and more rehearsal would overfit.
        if winner < 0 or (by_person and repeats[0] == self._patience):
            self.picks[0] = -1
            return
        pool = self.pool
        filled = self.filled
        # Overwriting a near-duplicate lets a teacher change their mind, and keeps a parked robot to a few slots.
        # A person's command for the same ranges varies, so it takes many samples to show what they mean.
        slot = pool.duplicate(self._person_copies if by_person else 1)
        if slot < 0:
            if filled[0] < self.slots:
                slot = filled[0]
                filled[0] = slot + 1
            elif (self._keep_rare and self._sizes[winner] < self.slots >> 4) or (
                winner == self.previous[0] and self._draw(2)
            ):
                # A command held for just one step is often a slip, so unless it is a rare one, it evicts nothing.
                slot = pool.nearest(self._donor(winner) + 1)
        if slot >= 0:
            evicted = pool.store(slot, winner + 1, self.row_at)
            if evicted:
                self._sizes[evicted - 1] -= 1
            self._sizes[winner] += 1
        self.previous[0] = winner
        pool.pick_uniformly()

    def _donor(self, winner: int) -> int:
        """The category that gives up a slot: the winner, unless it holds less than its share."""
        sizes = self._sizes
        most = max(sizes)
        if sizes[winner] and sizes[winner] + 2 > most:
            return winner
        largest = 0
        while sizes[largest] != most:
            largest += 1
        return largest
