"""Keep the rows that led up to each change of winner, and rehearse each such episode in order."""

from ..memory import Memory
from . import GovernorBase

_FOLLOWS = 1
_OPENS = 2  # the network restores the context that was saved with a slot so marked


class Governor(GovernorBase):
    """The first `depth` slots are a ring of the latest rows. Whole episodes follow it."""

    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        self._depth = memory.plan["governor"]["depth"]
        self._recent = memory.view("governor", "recent")

    def step(self, winner: int, by_person: int) -> None:
        depth, recent, cursor = self._depth, self._recent, self.cursor
        self.pool.store(recent[0] % depth, _FOLLOWS, self.row_at)
        # Counts up to twice the depth, which tells both the ring's head and whether it is full.
        recent[0] = recent[0] + 1 if recent[0] + 1 < 2 * depth else depth
        if winner != self.previous[0] and recent[0] >= depth:
            self._keep_episode()
        self.previous[0] = winner

        if not self.filled[0]:
            self.picks[0] = -1
            return
        for index in range(len(self.picks)):
            self.picks[index] = depth + cursor[0]
            cursor[0] = (cursor[0] + 1) % self.filled[0]

    def _keep_episode(self) -> None:
        depth, start = self._depth, self.head[0]
        for age in range(depth):
            self.pool.copy(depth + start + age, (self._recent[0] + age) % depth, _FOLLOWS if age else _OPENS)
        if start <= self.cursor[0] < start + depth:
            self.cursor[0] = start  # the episode being rehearsed has just been replaced
        self.head[0] = (start + depth) % (self.slots - depth)
        self.filled[0] = max(self.filled[0], start + depth)
