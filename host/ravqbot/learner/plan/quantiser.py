"""Plan a quantiser: a RAVQ or a neural gas."""

import math
from fractions import Fraction

from ravqbot.errors import UsageError
from ravqbot.learner.plan.allocator import ONE, Allocator
from ravqbot.learner.settings import GAS_KINDS, ObserverSettings
from ravqbot_shared.config import Part, QuantiserPart

MAX_MASK_SUM = 127


def plan_quantiser(
    allocator: Allocator, name: str, settings: ObserverSettings, first_word: int, weights: list[float]
) -> QuantiserPart:
    """A quantiser of the `len(weights)` words from `first_word`. A mask in the settings replaces `weights`."""
    width = len(weights)
    if settings.mask is not None and len(settings.mask) != width:
        raise UsageError(
            f"The {name}'s mask has {len(settings.mask)} weights, but it sees {width} values. Give one for each."
        )
    mask, stretch = _whole_mask(name, settings.mask or weights)
    plan = _plan_gas if settings.kind in GAS_KINDS else _plan_ravq
    part = plan(allocator, name, settings, mask, stretch)
    part["at"]["row"] = [first_word, width]
    return QuantiserPart(**part, width=width, mask=mask)


def _plan_ravq(allocator: Allocator, name: str, settings: ObserverSettings, mask: list[int], stretch: float) -> Part:
    width = len(mask)
    epsilon, delta = settings.epsilon * stretch, settings.delta * stretch
    if max(epsilon, delta) > 7.5:
        raise UsageError(f"The {name}'s mask has fractions too fine for its epsilon and delta. Use whole numbers.")
    # Rounding makes each of the two distances in the viper kernel's shortcut short by at most this.
    slack = 8 * math.ceil(math.sqrt(sum(mask))) + 1
    regions = {
        "window": allocator.keep(settings.window * width),
        "sums": allocator.keep(width),
        "models": allocator.keep(settings.max_models * width),
        "fine": allocator.keep(settings.max_models * width),
        "wins": allocator.keep(settings.max_models),
        "mean": allocator.scratch(width),
    }
    status = {"count": 0, "winner": -1, "owner": -1, "refused": 0, "seen": 0, "head": 0}
    return allocator.part(
        "ravq",
        status | {"adding": int(settings.adding), "learning": int(settings.learning)},
        regions,
        window=settings.window,
        max_models=settings.max_models,
        epsilon=round(epsilon * ONE),
        delta=max(1, round(delta * ONE)),
        alpha=0 if settings.kind == "plain" else round(settings.alpha * ONE),
        latest_wins=int(settings.kind == "experimental"),
        adapt_square=round((epsilon / 2) ** 2 * 2**24),
        novel_square=-(-(max(1, round(delta * ONE)) ** 2) // 64),
        familiar_square=max(0, round(delta * ONE) - 2 * slack) ** 2 // 64,
    )


def _plan_gas(allocator: Allocator, name: str, settings: ObserverSettings, mask: list[int], stretch: float) -> Part:
    width, units = len(mask), settings.max_models
    if units < 2:
        raise UsageError(f"A neural gas starts with two units, but the {name} may have only one. Raise max_models.")
    leak = round((1 - settings.error_decay) * ONE)
    # A step adds at most sum(mask) to the errors, and `leak` of them drains away. Keep their sum within 2**30.
    error_shift = max(1, math.ceil(math.log2(sum(mask) * ONE / leak)) - 6)
    threshold = min(2**30 - 1, round(settings.threshold * stretch**2 * 2 ** (24 - error_shift)))
    regions = {
        "models": allocator.keep(units * width),
        "fine": allocator.keep(units * width),
        "wins": allocator.keep(units),
        "errors": allocator.keep(units),
        "degrees": allocator.keep(units),
        "edges": allocator.keep((units * units + 3) // 4),
    }
    status = {"count": 0, "winner": -1, "owner": -1, "refused": 0, "born": -1, "live": 0, "waited": 0}
    return allocator.part(
        "gng",
        status | {"adding": int(settings.adding), "learning": int(settings.learning)},
        regions,
        max_models=units,
        winner_rate=round(settings.winner_rate * ONE),
        neighbour_rate=round(settings.neighbour_rate * ONE),
        insert_every=settings.insert_every,
        max_age=settings.max_age,
        leak=leak,
        error_shift=error_shift,
        equilibrium=int(settings.kind == "equilibrium-gng"),
        threshold=threshold,
    )


def _whole_mask(name: str, weights: list[float]) -> tuple[list[int], float]:
    """The mask in the smallest whole numbers, and the factor by which that stretches every distance."""
    fractions = [Fraction(weight).limit_denominator(1000) for weight in weights]
    if not any(fractions):
        raise UsageError(f"The {name}'s mask is all zeros, so every row looks the same. Give some value a weight.")
    factor = Fraction(math.lcm(*(f.denominator for f in fractions)), math.gcd(*(f.numerator for f in fractions)))
    mask = [int(fraction * factor) for fraction in fractions]
    if sum(mask) > MAX_MASK_SUM:
        raise UsageError(
            f"In whole numbers the {name}'s mask adds up to {sum(mask)}, and above {MAX_MASK_SUM} a distance "
            "could overflow 32 bits. Use smaller or rounder weights."
        )
    return mask, math.sqrt(factor)
