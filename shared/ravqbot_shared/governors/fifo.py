"""A baseline: rehearse the most recent rows."""

from . import GovernorBase


class Governor(GovernorBase):
    def step(self, winner: int, by_person: int) -> None:
        self.enqueue()
        self.pool.pick_uniformly()
