"""Keep the latest rows of each model, and rehearse the models in turn."""

from ..memory import Memory
from . import GovernorBase


class Governor(GovernorBase):
    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        self._depth = memory.plan["governor"]["depth"]
        self._sizes = memory.view("governor", "sizes")
        self._heads = memory.view("governor", "heads")
        self._models = memory.view("quantiser", "count")
        self._owner = memory.view("quantiser", "owner")

    def step(self, winner: int, by_person: int) -> None:
        if winner < 0:
            self.picks[0] = -1
            return
        depth, sizes, heads = self._depth, self._sizes, self._heads
        owner = self._owner[0]
        self.pool.store(owner * depth + heads[owner], owner + 1, self.row_at)
        heads[owner] = (heads[owner] + 1) % depth
        if sizes[owner] < depth:
            sizes[owner] += 1
            self.filled[0] += 1

        models, cursor = self._models[0], self.cursor
        for index in range(len(self.picks)):
            model = cursor[0] % models
            if not sizes[model]:
                model = owner  # a neural gas has units that have not won yet
            age = cursor[0] // models % sizes[model]
            self.picks[index] = model * depth + (heads[model] - sizes[model] + age) % depth
            cursor[0] = (cursor[0] + 1) % self.filled[0]
