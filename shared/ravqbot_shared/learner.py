"""Imitation: observe the ranges, let the governor choose what to rehearse, train the network."""

from collections.abc import Sequence

from . import load_class
from .behaviour import MAX_COUNT, MIN_TAUGHT_STEPS, Behaviour
from .config import KernelLoader, Plan
from .records import FULL, LEARNED, MODELS_FULL, PERSON, TAUGHT

_SLOW = 3 * FULL // 4


class Imitator(Behaviour):
    """Fill `readings`, then call `observe`, which fills `outputs`. To teach, also call `learn`.

    Outputs and targets span 0-255. `step` does all of this for a robot, whose two outputs are a command.
    """

    needs_teacher = True
    least_steps = MIN_TAUGHT_STEPS

    def __init__(self, plan: Plan, load_kernels: KernelLoader) -> None:
        super().__init__(plan, load_kernels)
        memory = self.memory
        self.outputs = memory.view("network", "outputs")
        row = memory.view("core", "row")
        inputs = plan["network"]["inputs"]
        self._previous = row[plan["observer"]["width"] : inputs]
        self._targets = row[inputs:]
        self._coarse_previous = plan["core"]["coarse_previous"]
        # A quantiser that sees only the targets holds the commands that the teacher gave.
        self._snaps = self._coarse_previous and plan["quantiser"]["width"] == 2
        self._commands = memory.view("quantiser", "models")
        self._command_count = memory.view("quantiser", "count")
        self._weights = memory.view("network", "weights")
        self._driving = memory.view("network", "driving")
        self._incoming = plan["network"]["fan_in"] + 1
        self._start_steps = plan["network"]["start_steps"]
        self._person_steps = memory.view("core", "person_steps")
        self._quantiser_full = memory.view("quantiser", "refused")

        network = memory.kernels("network")
        self.governor = governor = load_class("ravqbot_shared.governors", plan["governor"]["kind"], "Governor")(memory)
        self._quantise = memory.kernels("quantiser").step
        self._govern = governor.step
        self.exact_stops = plan["governor"]["exact_stops"]
        self._predict = network.predict
        self._train = network.train

    def reset(self, seed: int) -> None:
        """Forget everything, and draw new weights."""
        self.memory.clear(seed)
        weights, driving, draw = self._weights, self._driving, self.memory.core.draw
        # A unit's row holds its incoming weights and bias, then its outgoing weights. Output biases are last.
        outputs = len(self.outputs)
        for index in range(len(weights)):
            if index >= len(weights) - outputs:
                layer = 2
            else:
                layer = 0 if index % (self._incoming + outputs) < self._incoming else 1
            weights[index] = driving[index] = (draw(2048) - 1024) * self._start_steps[layer]

    def observe(self) -> None:
        self._scale()
        self.situation = self._observe()
        self._predict()

    def learn(self, targets: Sequence[int], by_person: int = 0) -> None:
        """Take `targets` as the right outputs for the readings just observed."""
        for index in range(len(self._targets)):
            self._targets[index] = targets[index] << 7
        self._rehearse(by_person)
        if self._previous:
            self.remember(targets[0] - 128, targets[1] - 128)

    def remember(self, forward: int, turn: int) -> None:
        """Make a command the next step's "previous command" input, where the network has one."""
        previous = self._previous
        if not previous:
            return
        if self._coarse_previous:
            # Three levels only: given its own exact command, a network learns to echo it.
            previous[0] = 63 << 7 if forward > 32 else 0
            previous[1] = 63 << 7 if turn > 48 else 0 if turn < -48 else 32 << 7
        else:
            previous[0] = (forward + 128) << 7
            previous[1] = (turn + 128) << 7

    def step(self, flags: int, forward: int, turn: int) -> int:
        self.observe()
        outputs = self.outputs
        self.forward = outputs[0] - 128 if outputs[0] else -FULL
        self.turn = outputs[1] - 128 if outputs[1] else -FULL
        full = self._observer_full[0]
        if flags & LEARNED:
            targets = self._targets
            targets[0] = (forward + 128) << 7
            targets[1] = (turn + 128) << 7
            self._rehearse(flags & PERSON)
            full |= self._quantiser_full[0]
        else:
            self.category = -1
            # A network only comes near to zero, and would creep on from where it was taught to stop.
            if self.exact_stops and abs(self.forward) + abs(self.turn) < _SLOW:
                pool = self.governor.pool
                if pool.is_stop(pool.nearest(0)):
                    self.forward = self.turn = 0
        if self._previous:
            if not flags & TAUGHT:
                if self._snaps:
                    self._snap()
                forward, turn = self.forward, self.turn
            self.remember(forward, turn)
        return MODELS_FULL if full else 0

    def _snap(self) -> None:
        """Take the nearest taught command. A blend of "go" and "turn" creeps into walls; two turns cancel."""
        commands, forward, turn = self._commands, self.forward, self.turn
        least = MAX_COUNT
        for index in range(self._command_count[0]):
            taught_forward = (commands[2 * index] + 64 >> 7) - 128
            taught_turn = (commands[2 * index + 1] + 64 >> 7) - 128
            forward_gap, turn_gap = taught_forward - forward, taught_turn - turn
            square = forward_gap * forward_gap + turn_gap * turn_gap
            if square < least:
                least = square
                self.forward = taught_forward
                self.turn = taught_turn

    def _rehearse(self, by_person: int) -> None:
        self.category = category = self._quantise()
        self._govern(category, by_person)
        self._train()
        taught = self.taught_steps
        if taught[0] < MAX_COUNT:
            taught[0] += 1
            if by_person and self._person_steps:
                self._person_steps[0] += 1
