"""What the discovery algorithms drive, and a simulated body with many joints."""

from typing import Protocol

import numpy as np

JOINT_RATE = 0.7  # the share of the way to its command that a joint moves in a tick
TOUCH_ANGLE = 0.3
SENSOR_NOISE = 0.02
DRIFT_MEMORY = 0.95


class Body(Protocol):
    motor_names: list[str]
    sensor_names: list[str]

    def move(self, commands: np.ndarray) -> np.ndarray:
        """Apply one command in -1..1 per motor for a tick, stop, and read the sensors. NaN is no reading."""


def move_one(body: Body, motor: int | list[int], command: float | np.ndarray) -> np.ndarray:
    """One motor, or one group of them, with the others at rest."""
    commands = np.zeros(len(body.motor_names))
    commands[motor] = command
    return body.move(commands)


class JointedBody:
    """Servo joints, with an angle sensor on each and a tilt sensor that feels the first two.

    Every fourth joint has a touch pad that answers only when it is well bent, so a search has to find the
    posture too. The other sensors are decoys, which hiss or drift. 26 joints make 44 sensors, as on a NAO.
    """

    def __init__(self, joints: int, seed: int) -> None:
        touching = range(3, joints, 4)
        decoys = 3 * joints // 7
        self.motor_names = [f"joint_{joint}" for joint in range(joints)]
        self.sensor_names = [
            *(f"angle_{joint}" for joint in range(joints)),
            *(f"touch_{joint}" for joint in touching),
            "tilt",
            *(f"{'drift' if decoy % 2 else 'hiss'}_{decoy}" for decoy in range(decoys)),
        ]
        tilt = joints + len(touching)
        # The (motor, sensor) pairs that a search ought to find.
        self.couplings = {*enumerate(range(joints)), (0, tilt), (1, tilt)}
        self.couplings |= {(joint, joints + pad) for pad, joint in enumerate(touching)}
        self._angles = np.zeros(joints)
        self._decoys = np.zeros(decoys)
        self._memory = DRIFT_MEMORY * (np.arange(decoys) % 2)
        self._rng = np.random.default_rng(seed)

    def move(self, commands: np.ndarray) -> np.ndarray:
        angles = self._angles
        angles += JOINT_RATE * (commands - angles)
        self._decoys = self._memory * self._decoys + self._rng.normal(0, 0.1, len(self._decoys))
        touch = np.maximum(angles[3::4] - TOUCH_ANGLE, 0)
        readings = np.concatenate([angles, touch, angles[:1] - angles[1:2], self._decoys])
        return readings + self._rng.normal(0, SENSOR_NOISE, len(readings))
