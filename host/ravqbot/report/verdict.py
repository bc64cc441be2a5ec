"""Is the model ready to drive? docs/report.md says how the thresholds were chosen, and how often they are right."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import fmean, median
from typing import Literal, NamedTuple

import numpy as np

from ravqbot.report.driving import STILL, Driving, measure
from ravqbot.report.scene import Category, Scene
from ravqbot.report.trial import trial_drives
from ravqbot.sim.body import STUCK_S

Level = Literal["ready", "doubtful", "not-ready", "unknown"]

HEADLINES: dict[Level, str] = {
    "ready": "Ready to drive",
    "doubtful": "Not sure yet",
    "not-ready": "Not ready to drive",
    "unknown": "Too little evidence for a verdict",
}
# Each pair is the worst value that passes, and the worst that is only doubtful.
MIN_LIFETIME_STEPS = (500, 250)
MIN_SPEED = (0.3, 0.15)  # of top speed, where the teacher's is unknown
MAX_COLLISIONS_IN_1000 = (0, 0.5)
MAX_HELP = (0.08, 0.15)  # the guard's share of the time, however much the teacher needed
WORST_PACE, WORST_EXTRA_HELP = 0.7, 0.06


class Limits(NamedTuple):
    pace: float  # of the teacher's speed
    extra_help: float
    excused_help: float = 0.75  # of the teacher's, which one lesson gives only roughly
    typical: Callable[[list[float]], float] | None = None  # of several drives, which otherwise count by their worst


IN_ITS_OWN_WORLD = Limits(0.9, 0.02)
BACKED_BY_TRIALS = Limits(0.75, 0.05)  # a short drive may have met only the hard part of its world
DRIVING_ALONE = Limits(0.92, 0.01)
IN_PRACTICE_ROOM = Limits(0.88, 0.007, 0, fmean)
ON_PRACTICE_TRACK = IN_PRACTICE_ROOM._replace(typical=median)  # unlucky wheels lose the line for the whole drive

MIN_LESSON_STEPS = 100  # to compare with
MIN_DRIVEN_STEPS = 300  # to judge its driving by
PROVING_STEPS = 1500  # about a lap
NEAR_MISS_M = 0.01
DITHER_S = 7  # a robot that stays so long in one place of a plain room goes on to hit furniture
SAME_PLACE_M = 0.4
POOR_ERROR = 0.3  # a good copy of a bang-bang teacher is still about 0.25 off
FAMILIAR_STEPS = 30
STOP_STEPS, STOP_SHARE = 100, 0.9  # at the end of a lesson, and how many of them the network must stand still for
MAX_ADVICE = 4


@dataclass(frozen=True)
class Finding:
    level: Level
    text: str
    advice: str = ""


@dataclass(frozen=True)
class Verdict:
    level: Level
    findings: list[Finding]
    advice: list[str] = field(default_factory=list)
    unknowns: list[str] = field(default_factory=list)

    @property
    def headline(self) -> str:
        return HEADLINES[self.level]


def judge(scene: Scene) -> Verdict:
    """The worst of the findings decides."""
    log, rebuilt = scene.log, scene.rebuilt
    if rebuilt is None:
        return Verdict("unknown", [Finding("unknown", "The log's header is lost, and with it the model.")])
    steps, least = rebuilt.model.taught_steps, rebuilt.model.learner().least_steps
    if steps < least:
        text = f"It has been taught {steps:,} steps, and will not drive before {least:,}."
        return Verdict("not-ready", [Finding("not-ready", text)], _advice(scene))

    lesson = measure(log, scene.taught) if scene.taught.sum() >= MIN_LESSON_STEPS else None
    if lesson and lesson.monotonous and not log.model.taught_steps:
        text = "The teacher gave one command for the whole lesson, so there was nothing to react to."
        advice = "Teach it where it has to turn, such as near walls and in corners. Steer before the guard does."
        return Verdict("not-ready", [Finding("not-ready", text)], [advice])

    alone, findings = _alone(scene), []
    if alone.sum() >= MIN_DRIVEN_STEPS:
        backed = log.world or (log.model.info.profile and alone.sum() < PROVING_STEPS)
        checks = _checks(scene, [measure(log, alone)], lesson, BACKED_BY_TRIALS if backed else DRIVING_ALONE)
        findings += _told(f"Driving alone for {alone.sum():,} steps", checks)
    if scene.has_network:
        findings += _forecast(scene, lesson, int(alone.sum()))
        if steps < MIN_LIFETIME_STEPS[0] and not scene.line_sensors:  # a line has few situations to meet
            text = f"it has been taught only {steps:,} steps"
            findings += _told("So far", [_graded(steps, MIN_LIFETIME_STEPS, text, "it needs {}")])
    if not findings:
        return Verdict("unknown", [Finding("unknown", "The log needs more steps of driving alone.")])

    level = _worst(findings)
    advice_lines = list(dict.fromkeys(each.advice for each in findings if each.advice and each.level != "ready"))
    return Verdict(level, findings, advice_lines + _advice(scene) * (level != "ready"), _unknowns(scene, alone))


def _worst(findings: list[Finding]) -> Level:
    return max((finding.level for finding in findings), key=list(HEADLINES).index)


def _graded(value: float, limits: tuple[float, float], text: str, aim: str, advice: str = "") -> Finding:
    good, tolerable = limits
    sign = 1 if good > tolerable else -1
    if sign * (value - good) >= 0:
        return Finding("ready", text)
    return Finding(
        "doubtful" if sign * (value - tolerable) >= 0 else "not-ready", f"{text} ({aim.format(good)})", advice
    )


def _alone(scene: Scene) -> np.ndarray:
    """The steps that show how the final model drives."""
    # With no teacher it learns from its bumps, so the early ones are no fault.
    first = np.flatnonzero(scene.taught).max(initial=-1) + 1 if scene.has_network else len(scene.log) // 2
    return np.asarray(np.arange(len(scene.log)) >= first)


def _forecast(scene: Scene, lesson: Driving | None, driven_steps: int) -> list[Finding]:
    """What the log does not show: test drives. In a world that is not its own, they can only raise doubts."""
    assert scene.rebuilt
    logs = trial_drives(scene.log, scene.rebuilt.model)
    drives = [measure(log, np.ones(len(log), bool)) for log in logs]
    world = logs[0].world if logs else None
    setting = f"In {len(drives)} simulated test drives ({world.name if world else ''})"
    if not drives:
        return []
    if scene.log.world:
        return _told(setting, _checks(scene, drives, lesson, IN_ITS_OWN_WORLD))
    stops, proven = lesson is not None and lesson.ends_at_rest, driven_steps >= PROVING_STEPS
    if proven or stops:  # its own driving says more, and a strange room has no place to stop
        failed = [drive for drive in drives if drive.collisions or (drive.confined_s >= STUCK_S and not stops)]
        often = len(failed) > (len(drives) // 2 if proven else 1)
        checks = [_collisions(scene, drives), *_stuck(drives) * (not stops)] * often
    else:
        checks = _checks(scene, drives, lesson, ON_PRACTICE_TRACK if scene.line_sensors else IN_PRACTICE_ROOM)
    stay_s = fmean(drive.confined_s for drive in drives)
    if stay_s >= DITHER_S and not (stops or scene.line_sensors):
        checks.append(Finding("doubtful", f"it dithered in corners, for about {stay_s:.0f} s at worst"))
    findings = _told(setting, checks, at_worst="doubtful")
    if len(scene.sonars) == 1 and not (scene.line_sensors or _feels(scene)):
        findings.append(Finding("doubtful", "One sonar misses walls at a slant, and the log could not show that."))
    return findings + ([_stop_learned(scene)] if stops and driven_steps < MIN_DRIVEN_STEPS else [])


def _feels(scene: Scene) -> bool:
    profile = scene.log.model.info.profile
    return bool(profile and (profile.bumpers or profile.encoders))


def _stop_learned(scene: Scene) -> Finding:
    assert scene.rebuilt
    if (~scene.rebuilt.answers[-STOP_STEPS:].any(axis=1)).mean() > STOP_SHARE:
        return Finding("ready", "Shown the end of its lesson again, it stands still where the teacher did.")
    advice = "Let it drive up to that place, and watch that it stays there."
    return Finding("doubtful", "It was taught to stop somewhere, and may creep on from there.", advice)


def _told(setting: str, checks: list[Finding], at_worst: Level = "not-ready") -> list[Finding]:
    """One sentence for all that went well, and one for each thing that did not."""
    passed = [check.text for check in checks if check.level == "ready"]
    listed = " and ".join(filter(None, [", ".join(passed[:-1]), *passed[-1:]]))
    return [
        *(
            Finding(min(check.level, at_worst, key=list(HEADLINES).index), f"{setting}, {check.text}.", check.advice)
            for check in checks
            if check.level != "ready"
        ),
        *[Finding("ready", f"{setting}, {listed}.")] * bool(passed),
    ]


def _checks(scene: Scene, drives: list[Driving], lesson: Driving | None, limits: Limits) -> list[Finding]:
    checks = [_collisions(scene, drives)]
    if not scene.has_network:
        return checks + _stuck(drives)
    checks.append(_help(scene, drives, lesson, limits))
    if lesson and lesson.ends_at_rest:
        return checks + _stopping(drives, lesson)
    return checks + (_stuck(drives) or _progress(scene, drives, lesson, limits))


def _collisions(scene: Scene, drives: list[Driving]) -> Finding:
    count, steps = sum(drive.collisions for drive in drives), sum(drive.steps for drive in drives)
    if not count and scene.log.world and min(drive.clearance_m for drive in drives) < NEAR_MISS_M:
        return Finding("doubtful", f"it came within {100 * NEAR_MISS_M:.0f} cm of hitting something")
    if not count:
        return Finding("ready", "it hit nothing" if drives[0].places is not None else "it felt no bump")
    advice = "One sonar misses a wall that it meets at a slant, and teaching cannot mend that. Add sonars at the sides."
    text = f"it hit something {'once' if count == 1 else f'{count:,} times'}"
    return _graded(
        1000 * count / steps, MAX_COLLISIONS_IN_1000, text, "it should not", advice * (len(scene.sonars) == 1)
    )


def _help(scene: Scene, drives: list[Driving], lesson: Driving | None, limits: Limits) -> Finding:
    """The network is not to blame for the help that its teacher needed too, unless the guard does the driving."""
    shares, teachers = [drive.helped for drive in drives], lesson.helped if lesson else 0
    share, most = (limits.typical or max)(shares), "up to " * (len(drives) > 1 and not limits.typical)
    good = min(MAX_HELP[0], limits.excused_help * teachers + limits.extra_help)
    tolerable = min(MAX_HELP[1], teachers + WORST_EXTRA_HELP)
    what = "lost its way" if scene.line_sensors else "needed the guard"
    text = f"it {what} {most}{max(share, 0.001):.1%} of the time" if share else f"it never {what}"
    advice = "The teacher leaned on the guard too. Turn away from walls earlier." * (teachers > MAX_HELP[0])
    return _graded(share, (good, tolerable), text, "the limit is {:.1%}", advice * (not scene.line_sensors))


def _stopping(drives: list[Driving], lesson: Driving) -> list[Finding]:
    """For a lesson that ends with the robot standing still."""
    advice = "Teach it again to come up to that place and stop, from a few different starts."
    if not all(drive.ends_at_rest for drive in drives):
        return [Finding("not-ready", "it drove on, though the teacher came to a stop", advice)]
    ends = [drive.places[-1] for drive in drives if drive.places is not None]
    off_m = 0 if lesson.places is None else max((math.dist(end, lesson.places[-1]) for end in ends), default=0)
    if off_m > SAME_PLACE_M:
        return [Finding("doubtful", f"it stopped {off_m:.1f} m from where the teacher did", advice)]
    return [Finding("ready", "it stopped where the teacher did" if ends else "it came to a stop")]


def _stuck(drives: list[Driving]) -> list[Finding]:
    stay_s = max(drive.confined_s for drive in drives)
    return [Finding("not-ready", f"it was stuck in one place for {stay_s:.0f} s")] * (stay_s >= STUCK_S)


def _progress(scene: Scene, drives: list[Driving], lesson: Driving | None, limits: Limits) -> list[Finding]:
    speeds = [max(0, drive.speed) for drive in drives]
    speed, checks = (limits.typical or min)(speeds), []
    if lesson and lesson.speed > STILL:
        pace = speed / lesson.speed
        checks.append(
            _graded(pace, (limits.pace, WORST_PACE), f"it kept up {pace:.0%} of the teacher's speed", "it needs {:.0%}")
        )
    else:
        checks.append(_graded(speed, MIN_SPEED, f"it averaged {speed:.0%} of top speed", "it needs {:.0%}"))
    if any(drive.monotonous and drive.steps >= PROVING_STEPS for drive in drives) and not scene.line_sensors:
        checks.append(Finding("not-ready", "it gave one command throughout, so it only circles or goes straight"))
    return checks


def _unknowns(scene: Scene, alone: np.ndarray) -> list[str]:
    if scene.log.world:
        return ["This is a simulated robot in one world. It may do worse in another, or on a real floor."]
    unknowns = []
    if alone.sum() < PROVING_STEPS and scene.has_network:
        unknowns.append(
            f"The log has no map, so the test drives were not in your room. For a surer verdict, let it drive alone "
            f"for {PROVING_STEPS:,} steps, and report again."
        )
    if not _feels(scene):
        unknowns.append("With no bumpers or wheel encoders, this robot cannot feel a collision. Watch for them.")
    return unknowns or ["The log has no map, so it cannot show whether the robot went where you meant it to."]


def _advice(scene: Scene) -> list[str]:
    if not scene.has_network:
        return ["Let it run for longer: it learns from each bump."]
    assert scene.rebuilt
    advice = []
    for situation in sorted(scene.situations, key=lambda s: (-s.helped_steps, -s.driven_steps)):
        where = f"Teach more in situation {situation.number}, “{situation.name}”"
        if situation.helped_steps >= FAMILIAR_STEPS:
            advice.append(f"{where}: the guard took over there for {situation.helped_steps:,} steps.")
        elif len(scene.rebuilt.lesson) and situation.taught_steps < FAMILIAR_STEPS <= situation.driven_steps:
            counts = f"for {situation.driven_steps:,} steps, and was taught there for {situation.taught_steps}"
            advice.append(f"{where}: it drove there {counts}.")
    advice = advice[: MAX_ADVICE // 2]
    for kind in sorted(filter(_is_poor, scene.kinds), key=lambda kind: -(kind.error or 0))[: MAX_ADVICE // 2]:
        advice.append(
            f"Teach more of {kind.name}: shown for {kind.taught_steps:,} steps, with an error of {kind.error:.2f}."
        )

    governor = scene.rebuilt.model.info.settings.governor.kind
    if scene.rebuilt.model.taught_steps < 2 * MIN_LIFETIME_STEPS[0]:
        advice.append("Teach for longer: a whole lap, or about 1,500 steps.")
    elif governor != "balanced":
        advice.append(f"The governor `{governor}` may be letting it forget. Replay with --set governor.kind=balanced.")
    else:
        advice.append("If more teaching does not help, check that the teacher acts only on what the sonars can see.")
    return advice


def _is_poor(kind: Category) -> bool:
    return kind.error is not None and kind.error > POOR_ERROR
