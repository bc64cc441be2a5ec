"""Learn a rare case early in a stream, and still know it at the end."""

import numpy as np

from ravqbot import Learner

rng = np.random.default_rng(1)
learner = Learner(inputs=2, outputs=1)

mixed = rng.uniform(0, 1, (500, 2))
learner.fit(mixed, np.where(mixed[:, 0] < 0.3, -1, 1))  # -1 when the first input is low
dull = rng.uniform(0.6, 1, (5000, 2))
learner.fit(dull, np.ones(5000))  # and then it is never low again

learner.save("stream.rvq")
print(Learner.load("stream.rvq").predict([[0.1, 0.5], [0.9, 0.5]]).ravel().tolist())
