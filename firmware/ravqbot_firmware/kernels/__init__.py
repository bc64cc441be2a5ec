"""The viper kernels.

Each module here is a template. When a board is flashed, the host writes the sizes and addresses of the plan
into it, unrolls the marked loops and pastes in the `inline` functions (`ravqbot.compiler.specialise`). A call
from one viper function to another costs 1260 cycles, which is why helpers are pasted in.

    plan.width       a constant of this part's plan; conditions on constants cost nothing
    at.models        the address of one of this part's regions of memory
    status.count     one of this part's status words
    unroll(n)        a `range` whose loop, or `sum`, is written out
    a: ptr32         at the top of a kernel, keeps `a` in one of the two registers that viper has for locals;
                     an inline function that names `a` uses that same variable

Write `0 - x` for `-x`, keep literals within 31 bits, and remember that nothing here checks bounds.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])

# These exist for readers and type checkers. None of them reaches a board.
plan: Any = None
at: Any = None
status: Any = None
unroll = range


class Pointer:
    def __init__(self, address: object) -> None: ...
    def __getitem__(self, index: int) -> int:
        raise NotImplementedError

    def __setitem__(self, index: int, value: int) -> None: ...
    def __int__(self) -> int:
        raise NotImplementedError


ptr8: TypeAlias = Pointer
ptr16: TypeAlias = Pointer
ptr32: TypeAlias = Pointer


def inline(function: _Function) -> _Function:
    return function


@inline
def after(pointer: ptr32, words: int) -> ptr32:
    return ptr32(int(pointer) + 4 * words)


@inline
def rounded(value: int, bits: int) -> int:
    """Drop `bits` to the nearest. A bare shift rounds down, and a learner would add up that bias."""
    return (value + (1 << bits - 1)) >> bits


@inline
def clipped(value: int, low: int, high: int) -> int:
    if value > high:
        value = high
    elif value < low:
        value = low
    return value


@inline
def limited(value: int, limit: int) -> int:
    """Clip to a constant +-`limit`. One shift clears most values, at a third of the cost of two comparisons."""
    if (value + (1 << int.bit_length(limit) - 1)) >> int.bit_length(limit):
        value = clipped(value, 0 - limit, limit)
    return value


@inline
def as_byte(value: int) -> int:
    """Q15 from 0 to 1, as 0-255."""
    value = (value + 64) >> 7
    return value - (value >> 8)


@inline
def random_below(bound: int) -> int:
    """The top 16 bits of a 32-bit congruential generator, which wraps by design. `bound` is at most 2**15."""
    generator = ptr32(at.generator)
    generator[0] = generator[0] * 1664525 + 1013904223
    return (generator[0] >> 16 & 0xFFFF) * bound >> 16


@inline
def squared_distance(a: ptr32, b: ptr32, bound: int) -> int:
    """The masked squared distance of two Q15 vectors, in Q24; or a part of it that has reached `bound`.

    Each square is at most 2**30, or 2**24 once shifted, and the mask adds up to less than 2**7.
    """
    total = 0
    for group in unroll(plan.groups):
        if group == 0 or (total - bound) >> 31:  # total < bound, but quicker
            total += sum(
                ((gap := a[plan.heaviest[term]] - b[plan.heaviest[term]]) * gap >> 6) * plan.mask[plan.heaviest[term]]
                for term in unroll(plan.group_ends[group - 1] if group else 0, plan.group_ends[group])
            )
    return total


@inline
def place_model(source_at: int) -> None:
    """Copy a Q15 vector into a quantiser's next free model, and into its Q23 twin."""
    a = ptr32(at.models + 4 * plan.width * status.count)
    b = ptr32(at.fine + 4 * plan.width * status.count)
    source = ptr32(source_at)
    i = 0
    while i < plan.width:
        a[i] = source[i]
        b[i] = source[i] << 8
        i += 1
