"""Work out a learner's plan: its settings as integers, and where everything lives in its memory.

The host plans, as a linker would; a board only allocates and runs. `ravqbot_shared.config` has a plan's types.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, cast

from ravqbot.errors import UsageError
from ravqbot.learner.plan.allocator import ONE, Allocator
from ravqbot.learner.plan.ico import plan_avoidance
from ravqbot.learner.plan.quantiser import plan_quantiser
from ravqbot.learner.settings import Settings, load_settings
from ravqbot_shared.config import CorePart, GovernorPart, NetworkPart, Part, Parts, Plan
from ravqbot_shared.records import BLOCK_BYTES, FIELD_COUNT
from ravqbot_shared.scaling import KINDS, SAMPLE_ROWS, SCALE_WORDS

MAX_OUTPUTS = 16
KEEP_LESSON = ("balanced", "reservoir", "fifo")  # governors whose pool is a fair record of what was taught where
LINEAR = load_settings(assignments=["inputs.knee=0", "behaviour.count_person=false"]).decided()
SIGMOID_TABLE = bytes(min(255, round(256 / (1 + math.exp(-(index - 511.5) / 64)))) for index in range(1024))


@dataclass(frozen=True)
class Shape:
    """What a learner takes in and gives out."""

    sonars: int
    outputs: int
    range: int = ONE  # the reading that means "nothing seen"
    headings_deg: tuple[int, ...] = ()  # in the plan, so that a model cannot drive another robot
    bumpers: bool = field(default=True, compare=False)
    millimetres: bool = False  # the readings are a robot's
    lines: int = 0  # line sensors, whose readings follow the sonars'


def encode(plan: Plan) -> bytes:
    return json.dumps(plan, separators=(",", ":"), sort_keys=True).encode()


def parts(plan: Plan) -> dict[str, Part]:
    return {name: cast(Part, section) for name, section in plan.items() if isinstance(section, dict)}


def differences(stored: Any, plan: Plan) -> list[str]:
    """What a file's plan holds that today's lacks. Later settings may add to a plan, and scratch may move."""

    def kept(values: Any, path: str) -> Iterator[tuple[str, Any]]:
        for name, value in values.items():
            if isinstance(value, dict):
                yield from kept(value, f"{path}{name}.")
            elif not (path.endswith(".at.") and value[0] >= stored["state_words"]) and name != "words":
                yield path + name, value

    ours = dict(kept(plan, ""))
    return [name for name, value in kept(stored, "") if ours.get(name) != value]


def constants(plan: Plan, part: str) -> dict[str, Any]:
    """What a part's kernels know as `plan`."""
    found = {name: value for name, value in parts(plan)[part].items() if name not in ("at", "status")}
    values: dict[str, Any] = {name: tuple(value) if isinstance(value, list) else value for name, value in found.items()}
    if mask := values.get("mask"):  # a distance takes its heaviest terms first, and looks at its bound after each group
        heaviest = tuple(sorted((i for i, weight in enumerate(mask) if weight), key=lambda i: -mask[i]))
        ends = (*range(2, len(heaviest) - 1, 4), len(heaviest))
        values |= {"heaviest": heaviest, "group_ends": ends, "groups": len(ends)}
    return values | {"state_words": plan["state_words"], "table": SIGMOID_TABLE if values.get("sigmoid") else b""}


def make_plan(settings: Settings, shape: Shape) -> Plan:
    settings = settings.decided()
    return _plan_ico(settings, shape) if settings.behaviour.kind == "ico" else _plan_imitation(settings, shape)


def _plan_ico(settings: Settings, shape: Shape) -> Plan:
    if not (shape.bumpers and shape.headings_deg):
        raise UsageError(
            "ICO learns from a robot's bumpers, and there are none here. Use a profile with a [bumpers] section, "
            "such as pico-5, or another preset."
        )
    allocator = Allocator()
    if shape.lines:
        raise UsageError("ICO learns from ranges alone. Use it with another teacher than line-follow.")
    core = plan_core(allocator, shape, shape.sonars, settings)
    observer = plan_quantiser(allocator, "observer", settings.observer, core["at"]["row"][0], [1] * shape.sonars)
    ico = plan_avoidance(allocator, settings.ico, shape.headings_deg)
    return allocator.finish("ico", Parts(core=core, observer=observer, ico=ico))


def _plan_imitation(settings: Settings, shape: Shape) -> Plan:
    previous = settings.inputs.previous_command
    if previous != "none" and shape.outputs != 2:
        raise UsageError(
            f"inputs.previous_command needs the two targets forward and turn, but there are {shape.outputs}. "
            "Set it to none."
        )
    sensed = _ranges_used(settings, shape) + shape.lines
    inputs = sensed + (0 if previous == "none" else 2)
    allocator = Allocator()
    core = plan_core(allocator, shape, inputs + shape.outputs, settings)
    core["coarse_previous"] = int(previous == "coarse")
    row = core["at"]["row"][0]
    if settings.inputs.knee == "fitted":
        _plan_scales(allocator, settings, core, shape)

    observer = plan_quantiser(allocator, "observer", settings.observer, row, [1] * sensed)
    weights = [settings.quantiser.target_weight] * shape.outputs
    if settings.quantiser.sees == "all":
        quantiser = plan_quantiser(allocator, "quantiser", settings.quantiser, row, [1] * inputs + weights)
    elif settings.governor.kind == "models":
        raise UsageError("The governor `models` needs models that include the inputs. Set quantiser.sees=all.")
    else:
        quantiser = plan_quantiser(allocator, "quantiser", settings.quantiser, row + inputs, weights)
    governor = _plan_governor(allocator, settings, core, inputs, shape)
    network = _plan_network(allocator, settings, governor, shape.outputs)
    found = Parts(core=core, observer=observer, quantiser=quantiser, governor=governor, network=network)
    return allocator.finish("learner", found)


def _plan_scales(allocator: Allocator, settings: Settings, core: CorePart, shape: Shape) -> None:
    if shape.millimetres or settings.quantiser.sees == "all" or settings.inputs.previous_command != "none":
        raise UsageError(
            "inputs.knee=fitted does not go with a robot, quantiser.sees=all or a previous command. Give a number."
        )
    columns = shape.sonars + shape.outputs
    core["fitted"] = 1
    core["at"] |= {
        "scales": allocator.keep(SCALE_WORDS * columns + SAMPLE_ROWS * shape.sonars),
        "tally": allocator.keep(2 * KINDS + SAMPLE_ROWS),
        "admitted": allocator.keep(1),
        "values": allocator.scratch(columns),
        "levels": allocator.scratch(shape.outputs),
        "table": allocator.scratch(256),
    }


def _ranges_used(settings: Settings, shape: Shape) -> int:
    if settings.inputs.sensors != "ranges" and not shape.lines:
        raise UsageError(
            f"There are no line sensors here, and inputs.sensors is {settings.inputs.sensors}. Use a robot "
            "that has them, such as xrp, or a teacher of sonars."
        )
    return 0 if settings.inputs.sensors == "lines" else shape.sonars


def plan_core(allocator: Allocator, shape: Shape, row_words: int, settings: Settings = LINEAR) -> CorePart:
    inputs, fields = settings.inputs, FIELD_COUNT - 1 if shape.headings_deg else 0  # only a robot keeps a log
    regions = {
        "state": allocator.state,
        "generator": allocator.keep(1),
        "row": allocator.keep(row_words),
        "person_steps": allocator.keep(int(settings.behaviour.count_person)),
        "readings": allocator.scratch(shape.sonars + shape.lines),
        "raw": allocator.scratch(shape.sonars + shape.lines),
        "fields": allocator.scratch(fields),
        "last": allocator.scratch(fields and shape.sonars + shape.lines + fields),
        "packed": allocator.scratch(fields and BLOCK_BYTES // 4),
        "pings": allocator.scratch(3 * shape.sonars),
        "ping_steps": allocator.scratch(1),
    }
    part = allocator.part(
        "core",
        {"taught_steps": 0},
        regions,
        sonars=shape.sonars,
        ranges_used=_ranges_used(settings, shape),
        headings_deg=shape.headings_deg,
        packed_words=regions["packed"][1],
        cleans=int(inputs.clean and shape.millimetres),
        knee=0 if inputs.knee == "fitted" else math.ceil(float(inputs.knee) * shape.range),
        horizon=min(shape.range, round(1000 * float(inputs.horizon_m))) if shape.millimetres else shape.range,
    )
    return CorePart(**part, range=shape.range, lines=shape.lines)


def _plan_governor(allocator: Allocator, settings: Settings, core: Part, inputs: int, shape: Shape) -> GovernorPart:
    governor, models, outputs = settings.governor, settings.quantiser.max_models, shape.outputs
    depth = governor.episode_steps if governor.kind == "episodes" else governor.history
    slots = {
        "none": governor.slots if settings.inputs.knee == "fitted" else 1,
        "models": governor.updates,
        "histories": models * depth,
        "episodes": depth * (1 + max(1, governor.slots // depth)),
    }.get(governor.kind, governor.slots)
    context = settings.network.hidden if governor.kind == "episodes" and settings.network.recurrent else 0
    stride_words = (inputs + outputs + 1 + 3) // 4 + context
    regions = {name: core["at"][name] for name in ("state", "row", "generator")} | {
        "pool": allocator.keep(slots * stride_words),
        "sizes": allocator.keep(models),
        "heads": allocator.keep(models if governor.kind == "histories" else 0),
        "live_context": allocator.keep(context),
        "picks": allocator.scratch(governor.updates),
        "probe": allocator.scratch((inputs + 3) // 4),
        "members": allocator.scratch((slots + 1) // 2),
    }
    status = {"filled": 0, "head": 0, "cursor": 0, "previous": -1, "recent": 0}
    return GovernorPart(
        **allocator.part("pool", status, regions, width=inputs + outputs, duplicate=3 * inputs // 2),
        person_copies=min(governor.person_copies, max(1, slots // 8)),
        exact_stops=int(settings.network.exact_stops and shape.millimetres and governor.kind in KEEP_LESSON),
        person_patience=governor.person_patience,
        keep_rare=int(governor.keep_rare),
        kind="proportional" if (governor.kind, governor.shares) == ("balanced", "proportional") else governor.kind,
        slots=slots,
        depth=depth,
        updates=governor.updates,
        inputs=inputs,
        stride=4 * stride_words,
        context=context,
    )


def _plan_network(allocator: Allocator, settings: Settings, governor: GovernorPart, outputs: int) -> NetworkPart:
    network, inputs = settings.network, governor["inputs"]
    sigmoid = network.units == "sigmoid"
    fan_in = inputs + (network.hidden if network.recurrent else 0)
    max_fan_in = 127 if sigmoid else 63
    if fan_in > max_fan_in:
        raise UsageError(
            f"Each hidden unit would have {fan_in} inputs, and above {max_fan_in} its sum could overflow 32 bits. "
            f"Set network.hidden to {max(1, max_fan_in - inputs)} or less, or use fewer sensors."
        )
    if outputs > MAX_OUTPUTS:
        raise UsageError(f"There are {outputs} targets or labels, and the limit is {MAX_OUTPUTS}. Merge some.")
    friction = round((1 - network.momentum) * 1024)
    if sigmoid:
        rate = round((network.rate or 0.2) * 4096)
        max_step = min(63 * friction, 8191 * 8 // max(8, outputs))
        start_steps = [round(0.1 * 2**24 / 1024)] * 3
    else:
        # A low limit on each step makes a large error count no more than a middling one.
        usual_rate, limit = (3 / 16, 63) if network.loss == "robust" else (1 / 16, 255)
        rate = round((network.rate or usual_rate) * 4096)
        max_step = limit * friction // 1024
        start_steps = [round(0.5 * math.sqrt(3 / (n + 1)) * 2**20 / 1024) for n in (fan_in, network.hidden)] + [0]

    count = network.hidden * (fan_in + 1 + outputs) + outputs
    context_start = min(255, round(256 * network.context_start)) if sigmoid and network.recurrent else 0
    weights = allocator.keep(count)
    regions = {name: governor["at"][name] for name in ("row", "pool", "picks", "live_context")} | {
        "weights": weights,
        "driving": allocator.keep(count) if network.average else weights,
        "velocity": allocator.keep(count if network.momentum else 0),
        "mean": allocator.keep(inputs, 128 << 16),
        "hidden": allocator.keep(network.hidden, context_start),
        "live_hidden": allocator.keep(network.hidden, context_start),
        "x": allocator.scratch(fan_in + 1 + outputs),
        "outputs": allocator.scratch(outputs),
    }
    part = allocator.part(
        "network",
        {"updates": 0, "mean_shift": 1},
        regions,
        sigmoid=int(sigmoid),
        recurrent=int(network.recurrent),
        rate=rate,
        momentum=int(network.momentum > 0),
        friction=friction,
        offset=round(network.prime_offset * 65536),
        max_step=max_step,
        # Weights that only carry a memory get a faint gradient, which the stronger decay would drown.
        decay_bits=(11 if network.recurrent else 9) if network.decay else 0,
        average=int(network.average),
        quick_start=int(network.quick_start is True and not sigmoid),
        updates=governor["updates"],
        stride=governor["stride"],
        context=governor["context"],
    )
    return NetworkPart(
        **part,
        inputs=inputs,
        fan_in=fan_in,
        hidden=network.hidden,
        outputs=outputs,
        max_weight=16 << 24 if sigmoid else 4 << 20,
        start_steps=start_steps,
    )
