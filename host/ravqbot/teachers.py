"""The built-in teachers, and what each needs."""

from typing import NamedTuple


class TeacherKind(NamedTuple):
    module: str  # in `ravqbot_shared.teachers`; a modelled person has none
    needs: tuple[tuple[str, ...], ...] = ()  # a sonar in one of each of these lists of groups
    mirrored: bool = False
    laps: bool = False  # it goes round a room
    remembers: bool = False  # it goes on with a turn, which the ranges alone do not show
    controls: str = ""  # of a modelled person: keys or stick
    on_lines: bool = False


LINE_FOLLOW = "line-follow"
_FRONT, _AHEAD = ("front",), ("front", "front_left", "front_right")
TEACHERS = {
    "wall-follow": TeacherKind("wall_follow", (_FRONT, ("left", "front_left")), laps=True),
    "wall-follow-right": TeacherKind("wall_follow", (_FRONT, ("right", "front_right")), laps=True, mirrored=True),
    "avoid": TeacherKind("avoid", (_AHEAD,), remembers=True),
    "wander": TeacherKind("wander", (_AHEAD,)),
    "bounce": TeacherKind("bounce", (_FRONT,), remembers=True),
    LINE_FOLLOW: TeacherKind("line_follow", laps=True, on_lines=True),
    "person-keys": TeacherKind("", controls="keys"),
    "person-stick": TeacherKind("", controls="stick"),
}
CUSTOM, GIVEN = TeacherKind("custom"), TeacherKind("given")


def teacher_kind(name: str) -> TeacherKind:
    return TEACHERS.get(name.lower(), CUSTOM)


def script_of(teacher: str, usual: str) -> str:
    """The teacher. A modelled person takes the route of the robot's `usual` one, and teaches what was set up for it."""
    return teacher if teacher and not teacher_kind(teacher).controls else usual
