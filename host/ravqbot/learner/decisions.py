"""Put decisions made on the host in place of a learner's governor: a user's code's, or those that a log holds.

They keep the pool as `balanced` does, so the model is an ordinary one, and a board needs nothing new to take it.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ravqbot.errors import UsageError
from ravqbot_shared.behaviour import Behaviour
from ravqbot_shared.learner import Imitator

NO_SLOT, AT_RANDOM = -1, -2  # the second is in place of the first pick


def imitator_to_govern(learner: Behaviour) -> Imitator:
    if not isinstance(learner, Imitator):
        raise UsageError("This learner has no teacher or network, and so no governor. Leave out yours, or the preset.")
    if (kind := learner.memory.plan["governor"]["kind"]) not in ("balanced", "proportional"):
        raise UsageError(
            f"A governor of your own takes the place of balanced, and this model has governor.kind={kind}. "
            "Start one with governor.kind=balanced."
        )
    return learner


def follow(learner: Imitator, keep: Callable[[int, int], int], rehearse: Callable[[], Sequence[int]]) -> None:
    """For each taught row, `keep` gives a slot from its category and whether a person taught it.

    Then `rehearse` gives a slot for each update. NO_SLOT drops the row, or ends the updates early.
    """
    base, sizes = learner.governor, learner.memory.view("governor", "sizes")
    pool, picks, filled = base.pool, base.picks, base.filled

    def govern(winner: int, by_person: int) -> None:
        # The kernels check no bounds, and a log's decisions no longer fit the pool once a block is lost.
        slot = keep(winner, by_person)
        if slot >= 0 and winner >= 0:
            slot = min(slot, filled[0], base.slots - 1)
            filled[0] = max(filled[0], slot + 1)
            if evicted := pool.store(slot, winner + 1, base.row_at):
                sizes[evicted - 1] -= 1
            sizes[winner] += 1
        chosen = rehearse()
        if filled[0] and chosen[0] == AT_RANDOM:
            pool.pick_uniformly()
        else:
            for index, pick in enumerate(chosen):
                picks[index] = max(NO_SLOT, min(pick, filled[0] - 1))

    learner._govern = govern  # a method for this would cost every board RAM


def follow_logged(learner: Behaviour, decisions: np.ndarray) -> None:
    """`decisions` are a log's, end to end."""
    imitator = imitator_to_govern(learner)
    slots, updates = map(int, decisions), range(len(imitator.governor.picks))
    follow(imitator, lambda winner, by_person: next(slots, NO_SLOT), lambda: [next(slots, NO_SLOT) for _ in updates])
