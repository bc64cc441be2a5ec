"""Learn on a MicroPython board which of two inputs is the larger."""

import random

import ravqbot_learner as learner

random.seed(1)
for _ in range(200):
    a, b = random.random(), random.random()
    learner.learn([a, b], [a - b])

learner.save("difference.rvq")
learner.load("difference.rvq")  # as after a power cycle
print(learner.predict([0.2, 0.8]) + learner.predict([0.8, 0.2]))
