"""No governor: train on the current row alone."""

from . import GovernorBase


class Governor(GovernorBase):
    def step(self, winner: int, by_person: int) -> None:
        self.enqueue()
        for index in range(len(self.picks)):
            self.picks[index] = 0
