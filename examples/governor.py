"""A governor of your own: every category gets an equal share of the slots, and of the rehearsal.

ravqbot compare --governors examples/governor.py,balanced,fifo --scenarios plain,parked:5000
"""

import numpy as np

from ravqbot import Pool, Row


def keep(row: Row, pool: Pool) -> int | None:
    """The slot that this row overwrites, or None to drop it."""
    if pool.filled < pool.slots:
        return pool.filled
    categories = pool.categories
    largest = np.flatnonzero(categories == np.bincount(categories).argmax())
    return largest[np.abs(pool.inputs[largest] - row.inputs).sum(axis=1).argmin()]


def rehearse(pool: Pool) -> np.ndarray:
    """The slots to train on in this step."""
    categories = pool.categories
    rarity = 1 / np.bincount(categories)[categories]
    return pool.rng.choice(pool.filled, pool.updates, p=rarity / rarity.sum())
