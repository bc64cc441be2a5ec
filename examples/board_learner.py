"""Learn on a MicroPython board which of two inputs is the larger."""

import random

import ravqbot_learner as learner

random.seed(1)
for _ in range(100):
    a, b = random.random(), random.random()
    learner.learn([a, b], [1 if a > b else -1])

learner.save("larger.rvq")
learner.load("larger.rvq")  # as after a power cycle
print(learner.predict([0.2, 0.8]) + learner.predict([0.8, 0.2]))
