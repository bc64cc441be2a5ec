"""The growing neural gas, and its equilibrium form, which grows only while the mean error is above a threshold.

Rows and models are Q15 from 0 to 1, and `fine` keeps each model with 8 more bits. Errors are squared distances,
Q24 less `error_shift` bits, and add up to about 2**30 at most. `edges` is a symmetric table of bytes: an edge's
age plus 1, or 0 for none.

A unit keeps its index for life. One that loses its last edge leaves a vacancy, of degree 0, which the next new
unit fills. `count` includes the vacancies, which keep their last vector, and `live` does not.
"""

import micropython

from . import after, at, inline, place_model, plan, ptr8, ptr32, rounded, squared_distance, status, unroll


@inline
def set_age(one: int, other: int, value: int) -> None:
    edges = ptr8(at.edges)
    edges[one * plan.max_models + other] = value
    edges[other * plan.max_models + one] = value


@inline
def connect(one: int, other: int) -> None:
    """Make an edge, or make it young again."""
    if ptr8(at.edges)[one * plan.max_models + other] == 0:
        degrees = ptr32(at.degrees)
        degrees[one] += 1
        degrees[other] += 1
    set_age(one, other, 1)


@inline
def disconnect(one: int, other: int) -> None:
    degrees = ptr32(at.degrees)
    degrees[one] -= 1
    degrees[other] -= 1
    set_age(one, other, 0)


@inline
def start_unit() -> None:
    """The first two rows become the first two units."""
    place_model(at.row)
    status.born = status.count
    status.count += 1
    status.live += 1
    if status.count == 2:
        connect(0, 1)


@inline
def compete() -> int:
    """Charge the nearest unit with its error and leave it in `status.winner`. Returns the runner-up."""
    least = 0x3FFFFFFF
    least += least + 1  # 2**31 - 1 is too large for a literal
    next_least = least
    winner = 0
    runner_up = 0
    a = ptr32(at.row)
    b = ptr32(at.models)
    degrees = ptr32(at.degrees)
    unit = 0
    while unit < status.count:
        if degrees[unit]:
            square = squared_distance(a, b, next_least)
            if square < least:
                next_least = least
                runner_up = winner
                least = square
                winner = unit
            elif square < next_least:
                next_least = square
                runner_up = unit
        b = after(b, plan.width)
        unit += 1
    a = ptr32(at.errors)
    a[winner] += rounded(least, plan.error_shift)
    status.winner = winner
    return runner_up


@inline
def adapt(winner: int, runner_up: int) -> None:
    """Move the winner and its neighbours toward the row, and age its edges."""
    ages = ptr8(at.edges + plan.max_models * winner)
    row = ptr32(at.row)
    unit = 0
    while unit < status.count:
        age = ages[unit]
        if age or unit == winner:
            rate = plan.neighbour_rate if age else plan.winner_rate
            a = ptr32(at.models + 4 * plan.width * unit)
            b = ptr32(at.fine + 4 * plan.width * unit)
            for i in unroll(plan.width):
                b[i] += rounded((row[i] - a[i]) * rate, 7)
                a[i] = rounded(b[i], 8)
            if age > plan.max_age and unit != runner_up:
                disconnect(winner, unit)
                if ptr32(at.degrees)[unit] == 0:
                    ptr32(at.errors)[unit] = 0
                    ptr32(at.wins)[unit] = 0
                    status.live -= 1
            elif age:
                set_age(winner, unit, age + 1)
        unit += 1
    connect(winner, runner_up)


@inline
def worst(eligible: ptr8 | ptr32) -> int:
    """The first of the eligible units that has the largest error."""
    a = ptr32(at.errors)
    largest = -1
    found = 0
    unit = 0
    while unit < status.count:
        if eligible[unit] and a[unit] > largest:
            largest = a[unit]
            found = unit
        unit += 1
    return found


@inline
def insert() -> None:
    """Put a unit midway between the one with the largest error and its worst neighbour."""
    first = worst(ptr32(at.degrees))
    second = worst(ptr8(at.edges + plan.max_models * first))
    born = 0
    while ptr32(at.degrees)[born]:
        born += 1
    a = ptr32(at.models + 4 * plan.width * born)
    b = ptr32(at.fine)
    i = 0
    while i < plan.width:
        middle = (b[first * plan.width + i] + b[second * plan.width + i]) >> 1
        b[born * plan.width + i] = middle
        a[i] = rounded(middle, 8)
        i += 1
    disconnect(first, second)
    connect(first, born)
    connect(second, born)
    a = ptr32(at.errors)
    a[first] >>= 1
    a[second] >>= 1
    a[born] = a[first]
    if born == status.count:
        status.count += 1
    status.live += 1
    status.born = born
    status.waited = 0


@inline
def mean_error() -> int:
    total = 0
    a = ptr32(at.errors)
    b = after(a, status.count)
    while int(a) < int(b):
        total += a[0]
        a = after(a, 1)
    return total // status.live


@inline
def decay() -> None:
    """Each error loses `leak`, a Q15 share, rounded up so that it can reach 0. The product is taken in halves."""
    a = ptr32(at.errors)
    b = after(a, status.count)
    while int(a) < int(b):
        error = a[0]
        a[0] = error - (error >> 15) * plan.leak - ((error & 32767) * plan.leak + 32767 >> 15)
        a = after(a, 1)


@micropython.viper
def step() -> int:
    """Take in the current row, and return the winning unit, or -1 while there is none."""
    a: ptr32  # noqa: F842 - the inline functions use it
    b: ptr32
    status.born = -1
    status.refused = 0
    if status.count < 2:
        if status.adding:
            start_unit()
        if status.count == 0:
            return -1
        status.winner = status.count - 1
    else:
        runner_up = compete()
        if status.learning:
            winner = status.winner
            adapt(winner, runner_up)
        if status.waited < plan.insert_every:
            status.waited += 1
        if status.adding and status.waited == plan.insert_every:
            error = 0
            if plan.equilibrium:
                error = mean_error()
            if plan.equilibrium == 0 or error > plan.threshold:
                if status.live < plan.max_models:
                    insert()
                else:
                    status.refused = plan.equilibrium  # reaching the cap is how the standard gas ends
        decay()
    status.owner = status.winner
    b = ptr32(at.wins)
    b[status.winner] += 1
    return status.winner
