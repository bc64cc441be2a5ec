"""Work out a learner's plan: its settings as integers, and where everything lives in its memory.

The host plans, as a linker would; a board only allocates and runs. Models and logs carry their plan, so they
do not depend on later defaults. Each part has a section with:

    kernel    the module that holds its kernels, in `ravqbot_firmware.kernels` and `ravqbot.reference`
    at        the first word and length of each region that it uses, by name
    status    the names of the single words in its `status` region
    ...       its constants
"""

import json
import math
from dataclasses import dataclass, field
from typing import Any

from ravqbot.errors import UsageError
from ravqbot.layout import ONE, Layout, Plan
from ravqbot.plan_ico import plan_avoidance
from ravqbot.plan_quantiser import plan_quantiser
from ravqbot.settings import Settings

MAX_OUTPUTS = 16
SIGMOID_TABLE = bytes(min(255, round(256 / (1 + math.exp(-(index - 511.5) / 64)))) for index in range(1024))


@dataclass(frozen=True)
class Shape:
    """What a learner takes in and gives out."""

    sonars: int
    outputs: int
    range: int = ONE  # the reading that means "nothing seen"
    headings_deg: tuple[int, ...] = ()  # in the plan, so that a model cannot drive another robot
    bumpers: bool = field(default=True, compare=False)


def encode(plan: Plan) -> bytes:
    return json.dumps(plan, separators=(",", ":"), sort_keys=True).encode()


def parts(plan: Plan) -> list[str]:
    return [name for name, section in plan.items() if isinstance(section, dict)]


def constants(plan: Plan, part: str) -> dict[str, Any]:
    """What a part's kernels know as `plan`."""
    values = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in plan[part].items()
        if name not in ("at", "status")
    }
    return values | {"state_words": plan["state_words"], "table": SIGMOID_TABLE if values.get("sigmoid") else b""}


def make_plan(settings: Settings, shape: Shape) -> Plan:
    return _plan_ico(settings, shape) if settings.behaviour.kind == "ico" else _plan_imitation(settings, shape)


def _plan_ico(settings: Settings, shape: Shape) -> Plan:
    if not (shape.bumpers and shape.headings_deg):
        raise UsageError(
            "ICO learns from a robot's bumpers, and there are none here. Use a profile with a [bumpers] section, "
            "such as pico-5, or another preset."
        )
    layout = Layout()
    core = plan_core(layout, shape, settings.inputs.knee, shape.sonars)
    observer = plan_quantiser(layout, "observer", settings.observer, core["at"]["row"][0], [1] * shape.sonars)
    return layout.finish(
        "ico", core=core, observer=observer, ico=plan_avoidance(layout, settings.ico, shape.headings_deg)
    )


def _plan_imitation(settings: Settings, shape: Shape) -> Plan:
    previous = settings.for_teacher("").inputs.previous_command
    if previous != "none" and shape.outputs != 2:
        raise UsageError(
            f"inputs.previous_command needs the two targets forward and turn, but there are {shape.outputs}. "
            "Set it to none."
        )
    inputs = shape.sonars + (0 if previous == "none" else 2)
    layout = Layout()
    core = plan_core(layout, shape, settings.inputs.knee, inputs + shape.outputs)
    core["coarse_previous"] = int(previous == "coarse")
    row = core["at"]["row"][0]

    observer = plan_quantiser(layout, "observer", settings.observer, row, [1] * shape.sonars)
    weights = [settings.quantiser.target_weight] * shape.outputs
    if settings.quantiser.sees == "all":
        quantiser = plan_quantiser(layout, "quantiser", settings.quantiser, row, [1] * inputs + weights)
    elif settings.governor.kind == "models":
        raise UsageError("The governor `models` needs models that include the inputs. Set quantiser.sees=all.")
    else:
        quantiser = plan_quantiser(layout, "quantiser", settings.quantiser, row + inputs, weights)
    governor = _plan_governor(layout, settings, core, inputs, shape.outputs)
    network = _plan_network(layout, settings, governor, shape.outputs)
    return layout.finish(
        "learner", core=core, observer=observer, quantiser=quantiser, governor=governor, network=network
    )


def plan_core(layout: Layout, shape: Shape, knee: float, row_words: int) -> Plan:
    regions = {
        "state": layout.state,
        "generator": layout.keep(1),
        "row": layout.keep(row_words),
        "readings": layout.scratch(shape.sonars),
    }
    return layout.part(
        "core",
        {"taught_steps": 0},
        regions,
        sonars=shape.sonars,
        range=shape.range,
        knee=math.ceil(knee * shape.range),
        headings_deg=shape.headings_deg,
    )


def _plan_governor(layout: Layout, settings: Settings, core: Plan, inputs: int, outputs: int) -> Plan:
    governor, models = settings.governor, settings.quantiser.max_models
    depth = governor.episode_steps if governor.kind == "episodes" else governor.history
    slots = {
        "none": 1,
        "models": governor.updates,
        "histories": models * depth,
        "episodes": depth * (1 + max(1, governor.slots // depth)),
    }.get(governor.kind, governor.slots)
    context = settings.network.hidden if governor.kind == "episodes" and settings.network.recurrent else 0
    stride_words = (inputs + outputs + 1 + 3) // 4 + context
    regions = {name: core["at"][name] for name in ("state", "row", "generator")} | {
        "pool": layout.keep(slots * stride_words),
        "sizes": layout.keep(models),
        "heads": layout.keep(models if governor.kind == "histories" else 0),
        "live_context": layout.keep(context),
        "picks": layout.scratch(governor.updates),
        "probe": layout.scratch((inputs + 3) // 4),
        "members": layout.scratch((slots + 1) // 2),
    }
    return layout.part(
        "pool",
        {"filled": 0, "head": 0, "cursor": 0, "previous": -1, "recent": 0},
        regions,
        kind=governor.kind,
        slots=slots,
        depth=depth,
        updates=governor.updates,
        inputs=inputs,
        width=inputs + outputs,
        stride=4 * stride_words,
        context=context,
        duplicate=3 * inputs // 2,
    )


def _plan_network(layout: Layout, settings: Settings, governor: Plan, outputs: int) -> Plan:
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
        rate = round((network.rate or 1 / 16) * 4096)
        max_step = 255 * friction // 1024
        start_steps = [round(0.5 * math.sqrt(3 / (n + 1)) * 2**20 / 1024) for n in (fan_in, network.hidden)] + [0]

    count = network.hidden * (fan_in + 1 + outputs) + outputs
    context_start = min(255, round(256 * network.context_start)) if sigmoid and network.recurrent else 0
    weights = layout.keep(count)
    regions = {name: governor["at"][name] for name in ("row", "pool", "picks", "live_context")} | {
        "weights": weights,
        "driving": layout.keep(count) if network.average else weights,
        "velocity": layout.keep(count if network.momentum else 0),
        "mean": layout.keep(inputs, 128 << 16),
        "hidden": layout.keep(network.hidden, context_start),
        "live_hidden": layout.keep(network.hidden, context_start),
        "x": layout.scratch(fan_in + 1 + outputs),
        "outputs": layout.scratch(outputs),
    }
    return layout.part(
        "network",
        {"updates": 0, "mean_shift": 1},
        regions,
        inputs=inputs,
        fan_in=fan_in,
        hidden=network.hidden,
        outputs=outputs,
        sigmoid=int(sigmoid),
        recurrent=int(network.recurrent),
        rate=rate,
        momentum=int(network.momentum > 0),
        friction=friction,
        offset=round(network.prime_offset * 65536),
        max_step=max_step,
        max_weight=16 << 24 if sigmoid else 4 << 20,
        # Weights that only carry a memory get a faint gradient, which the stronger decay would drown.
        decay_bits=(11 if network.recurrent else 9) if network.decay else 0,
        average=int(network.average),
        start_steps=start_steps,
        **{name: governor[name] for name in ("updates", "stride", "context")},
    )
