"""Keep the rows at which the winner changed, and rehearse them in order."""

from . import GovernorBase


class Governor(GovernorBase):
    def step(self, winner: int, by_person: int) -> None:
        # As in Pyro, every step before the first model counts as a change.
        if winner < 0 or winner != self.previous[0]:
            self.enqueue()
        self.previous[0] = winner
        filled, cursor = self.filled[0], self.cursor
        oldest = self.head[0] - filled
        for index in range(len(self.picks)):
            self.picks[index] = (oldest + cursor[0]) % self.slots
            cursor[0] = (cursor[0] + 1) % filled
