"""The firmware's fault codes, in words. `{}` stands for the detail that follows a code."""

from pathlib import PurePosixPath

from ravqbot.progress import warn
from ravqbot_shared.behaviour import MIN_TAUGHT_STEPS
from ravqbot_shared.config import Fault
from ravqbot_shared.skills import MAX_NAME_BYTES, MAX_SKILLS

_KEPT = "Teach again, or push another; this one is kept"
WORDS: dict[Fault, str] = {
    "": "",
    "self-test": "the self-test failed: this board computes wrong results. Flash it again",
    "model-damaged": f"the saved model is damaged. {_KEPT}",
    "model-mismatched": f"the saved model is for other settings or sensors. {_KEPT}",
    "model-newer": f"the saved model is damaged or from a newer release. {_KEPT}",
    "untrained": f"the model is untrained. Teach it for at least {MIN_TAUGHT_STEPS} steps",
    "unsaved": "the model could not be saved, as the flash is full. Make room with `ravqbot pull --delete`",
    "bad-name": f"a skill's name has up to {MAX_NAME_BYTES} letters, digits, spaces, - and _, and is not `model`",
    "name-taken": "another skill has that name. Choose a different one",
    "too-many-skills": f"the robot has {MAX_SKILLS} skills, which is the most. Remove one first",
    "no-skill": "that skill has been removed",
    "skill-in-use": "that skill is in use. Change to another before removing it",
    "no-undo": "there is no lesson to undo",
    "late": "steps take {} ms. Lower loop.rate_hz, or lighten the teacher or the learner",
    "silent": "the link to the teacher went silent",
    "stuck": "sonar {} is stuck: its echo stays high. Power it off and on",
    "unplugged": "sonar {} does not answer. Check its power and wires",
    "exception": "{}",
    "slow": "{} took too long. Make it return sooner, or lower loop.rate_hz",
    "lost": "it lost the line, or was held up. Put it back on the line",
    "memory": "RAM ran out. If the teacher {} keeps anything from step to step, make it keep less",
}


def warn_of_cut_runs(markers: list[str]) -> None:
    if markers:
        numbers = ", ".join(sorted(PurePosixPath(marker).stem for marker in markers))
        warn(
            f"Run {numbers} was cut short, and up to 20 s of its log and teaching is lost. If nobody switched the "
            "robot off, its power dipped or code of yours hung: check the battery, teacher, drivers and hook."
        )
