"""The resource-allocating vector quantiser.

Rows, means and models are Q15 from 0 to 1; `fine` keeps each model with 8 more bits, so that small moves add
up. Squared distances are Q24, below 2**31. Distances are Q15, below 2**19, and a window has at most 64.
"""

import micropython

from . import after, at, inline, place_model, plan, ptr32, rounded, squared_distance, status, unroll


@inline
def root(square: int) -> int:
    """Q24 to Q15, rounded down. Long division, two bits at a time, with six zero bits appended."""
    result = 0
    rest = 0
    shift = 30
    while shift > -8:
        rest <<= 2
        if shift >= 0:
            rest += square >> shift & 3
        result <<= 1
        if rest > result * 2:
            rest -= result * 2 + 1
            result += 1
        shift -= 2
    return result


@inline
def search(a: ptr32, guess: int, unbounded: int) -> int:
    """The squared distance from `a` to the nearest model, whose index is left in `status.winner`.

    A good `guess` lets most other models be dropped after a few terms. The lowest index wins a tie.
    """
    b = ptr32(at.models + 4 * plan.width * guess)
    best = squared_distance(a, b, unbounded)
    best += 1
    b = ptr32(at.models)
    model = 0
    while model != status.count:
        square = squared_distance(a, b, best)
        if (square - best) >> 31:  # square < best
            best = square
            status.winner = model
        b = after(b, plan.width)
        model += 1
    return best


@inline
def slide_window() -> None:
    a = ptr32(at.row)
    b = ptr32(at.window + 4 * plan.width * status.head)
    mean = ptr32(at.mean)
    sums = ptr32(at.sums)
    for i in unroll(plan.width):
        if plan.window == 1:
            mean[i] = a[i]
        else:
            sums[i] += a[i] - b[i]
            mean[i] = (sums[i] + plan.window // 2) // plan.window
        b[i] = a[i]
    status.head += 1
    if status.head == plan.window:
        status.head = 0


@inline
def is_novel(nearest: int, unbounded: int) -> int:
    """Whether the window is steady around its mean, and the models describe it worse by at least delta."""
    novel = 0
    spread = 0
    a = ptr32(at.mean)
    b = ptr32(at.window)
    while int(b) < at.window + 4 * plan.width * plan.window and spread <= plan.epsilon * plan.window:
        square = squared_distance(a, b, unbounded)
        distance = root(square)
        spread += distance
        b = after(b, plan.width)
    if spread <= plan.epsilon * plan.window:
        mismatch = 0
        a = ptr32(at.window)
        while status.count and int(a) < at.window + 4 * plan.width * plan.window:
            square = search(a, nearest, unbounded)
            distance = root(square)
            mismatch += distance
            a = after(a, plan.width)
        if status.count == 0 or mismatch - spread >= plan.delta * plan.window:
            novel = 1
    return novel


@inline
def adapt(winner: int) -> None:
    """Move the winner toward the mean. The difference and alpha are each at most 2**15."""
    a = ptr32(at.models + 4 * plan.width * winner)
    b = ptr32(at.fine + 4 * plan.width * winner)
    mean = ptr32(at.mean)
    for i in unroll(plan.width):
        b[i] += rounded((mean[i] - a[i]) * plan.alpha, 7)
        a[i] = rounded(b[i], 8)


@micropython.viper
def step() -> int:
    """Take in the current row, and return the winning model, or -1 while there is none."""
    a: ptr32
    b: ptr32
    slide_window()
    if status.seen < plan.window:
        status.seen += 1
        return -1

    unbounded = 0x3FFFFFFF
    unbounded += unbounded + 1  # 2**31 - 1 is too large for a literal
    square = unbounded
    if status.count:
        a = ptr32(at.mean)
        square = search(a, status.winner, unbounded)
    winner = status.winner

    born = -1
    status.refused = 0
    # By the triangle inequality, a mean within delta of a model cannot be novel. That is nearly every step.
    if status.adding and square >= plan.familiar_square:
        novel = is_novel(winner, unbounded)
        if novel and status.count == plan.max_models:
            status.refused = 1
        elif novel:
            born = status.count
            place_model(at.mean)
            status.count += 1
            if square:
                winner = born
                square = 0
    if status.count == 0:
        return -1

    if plan.latest_wins:
        a = ptr32(at.row)
        square = search(a, winner, unbounded)
        winner = status.winner
        a = ptr32(at.mean)
        b = ptr32(at.models + 4 * plan.width * winner)
        square = squared_distance(a, b, unbounded)
    status.winner = winner
    status.owner = born if born >= 0 else winner
    wins = ptr32(at.wins)
    wins[winner] += 1
    if plan.alpha and status.learning and square < plan.adapt_square:
        adapt(winner)
    return winner
