"""No governor: train on the current row alone."""

from . import GovernorBase


class Governor(GovernorBase):
    def step(self, winner: int, by_person: int) -> None:
        newest = self.head[0]
        self.enqueue()  # a fitted scale needs samples, so there may be more slots than one
        for index in range(len(self.picks)):
            self.picks[index] = newest
