"""A baseline: rehearse the most recent rows."""

from . import Base


class Governor(Base):
    def step(self, winner: int) -> None:
        self.enqueue()
        self.pool.pick_uniformly()
