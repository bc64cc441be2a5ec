"""The known-answer test, which a board passes before it drives."""

from .behaviour import Behaviour
from .records import BUMP_LEFT, DARK, LEARNED, TAUGHT

_STEPS = 24


def known_answer(learner: Behaviour) -> int:
    """Teach a fresh learner a fixed pseudo-random lesson, and return its digest. Its model is lost."""
    learner.reset(1)
    draw = learner.memory.core.draw
    readings = learner.raw
    for step in range(_STEPS):
        # Hold the readings for a while, or no window would be steady enough to make a model.
        if step % 8 == 0:
            for index in range(len(readings)):
                readings[index] = draw(1500 if index < len(readings) - learner.lines else DARK)
        learner.clean()
        bump = BUMP_LEFT if step % 8 == 6 else 0
        learner.step(TAUGHT | LEARNED | bump, draw(255) - 127, draw(255) - 127)
    learner.situation = learner.category = -1
    learner.forward = learner.turn = 0
    return int(learner.digest())
