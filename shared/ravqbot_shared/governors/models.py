"""Train on the quantiser's model vectors themselves, in turn."""

from ..memory import Memory
from . import GovernorBase


class Governor(GovernorBase):
    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        quantiser = memory.plan["quantiser"]
        self._models_at = quantiser["at"]["models"][0]
        self._width = quantiser["width"]
        self._models = memory.view("quantiser", "count")

    def step(self, winner: int, by_person: int) -> None:
        if winner < 0:
            self.picks[0] = -1
            return
        for index in range(len(self.picks)):
            model = self.cursor[0] % self._models[0]
            self.pool.store(index, model + 1, self._models_at + model * self._width)
            self.picks[index] = index
            self.cursor[0] = model + 1
        self.filled[0] = len(self.picks)
