"""The resource-allocating vector quantiser.

Rows, means and models are Q15 from 0 to 1; `fine` keeps each model with 8 more bits, so that small moves add
up. Squared distances are Q24, below 2**31. Distances are Q15, below 2**19, and a window has at most 64.
"""

import micropython

from . import after, at, inline, place_model, plan, ptr32, rounded, squared_distance, status, unroll


@inline
def root(square: int) -> int:
    """Q24 to Q15, rounded down. Newton's method from above, and then long division for the last three bits."""
    result = 46341 if square >> 24 else 4096 if square >> 21 else 1449
    while result:
        better = square // result + result >> 1
        if (better - result) >> 31 == 0:
            break
        result = better
    rest = square - result * result
    bits = 3
    while bits:
        rest <<= 2
        result <<= 1
        if (result + result - rest) >> 31:  # rest > 2 * result
            rest -= result + result + 1
            result += 1
        bits -= 1
    return result


@inline
def search(a: ptr32, guess: int, unbounded: int, end: int) -> int:
    """The squared distance from `a` to the nearest of `guess` and the models before the address `end`.

    That one is left in `status.winner`. A good `guess` lets most others be dropped after a few terms. The lowest
    index wins a tie.
    """
    found = at.models + 4 * plan.width * guess
    b = ptr32(found)
    best = squared_distance(a, b, unbounded)
    guessed = found
    b = ptr32(at.models)
    while int(b) != end:
        if int(b) - guessed:
            square = squared_distance(a, b, best + 1)
            if (square - best - 1) >> 31:  # square <= best
                if square < best or int(b) < found:
                    best = square
                    found = int(b)
        b = after(b, plan.width)
    status.winner = (found - at.models) // (4 * plan.width)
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
def is_novel(nearest: int, unbounded: int, end: int) -> int:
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
        novel = 1
        # The nearest model alone is often enough to describe it, and then no other need be tried.
        last = at.models
        while status.count:
            mismatch = 0
            a = ptr32(at.window)
            while int(a) < at.window + 4 * plan.width * plan.window:
                square = search(a, nearest, unbounded, last)
                distance = root(square)
                mismatch += distance
                a = after(a, plan.width)
            if mismatch - spread < plan.delta * plan.window:
                novel = 0
            if novel == 0 or last == end:
                break
            last = end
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
    end = at.models + 4 * plan.width * status.count
    if status.count:
        a = ptr32(at.mean)
        square = search(a, status.winner, unbounded, end)
    winner = status.winner

    born = -1
    status.refused = 0
    # By the triangle inequality, a mean within delta of a model cannot be novel. That is nearly every step.
    if status.adding and square >= plan.familiar_square:
        if plan.window == 1:  # then it is its own mean, and no root is needed
            novel = 1 if status.count == 0 or square >= plan.novel_square else 0
        else:
            novel = is_novel(winner, unbounded, end)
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
        square = search(a, winner, unbounded, at.models + 4 * plan.width * status.count)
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
