"""The loops that run once for each shuffle, compiled by Numba and kept in its cache.

A session can need a hundred million posteriors. Here each stays in the processor's cache from its first
spike to its score, and no loop holds the interpreter's lock, so that events are scored on all cores.

``rows`` has a row for each shuffle, and in it the cell of each spike. ``bounds`` cuts the spikes into
windows, and ``base`` is what each window's log posterior holds besides its cells' log rates.
"""

from typing import Any

import numpy as np
from numba import njit

from neuromodel._util.arrays import Floats, Ints

OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "fastmath": True, "error_model": "numpy"}
compiled = njit(**OPTIONS)
# For loops that make no array. Counting the references to each row would take a third of their time.
bare = njit(**OPTIONS, _nrt=False)  # type: ignore[call-overload]
inlined = njit(inline="always")
single = np.float32
STEPS = 256
"""Logarithms are whole numbers, with this many steps to a factor of two."""
LIMIT = 4095
"""Steps that a log rate may have, so that eight add up in 16 bits."""
IMPOSSIBLE = -(2**28)
"""The log posterior, in steps, of a column that stands for no place."""


@compiled
def shifted(own: Ints, active: Ints, turns: Floats, precedence: Ints) -> Ints:
    """The spikes in their order after each active cell's have gone round the burst by its share of a turn.

    It is a counting sort. Spikes that land on one rank come in the order of ``precedence``.
    """
    count = len(own)
    rows, ranks = np.empty((len(turns), count), np.intp), np.empty(count, np.uintp)
    starts, one = np.empty(count + 1, np.uintp), np.uintp(1)
    for shuffle in range(len(turns)):
        for rank in range(count + 1):
            starts[rank] = 0
        for spike in range(count):
            rank = spike + int(count * np.float64(turns[shuffle, np.uintp(own[spike])]))
            ranks[spike] = landed = np.uintp(rank - count * (rank >= count))
            starts[landed + one] += one
        for rank in range(count):
            starts[rank + 1] += starts[rank]
        for turn in range(count):
            which = np.uintp(precedence[turn])
            rows[shuffle, starts[ranks[which]]] = active[np.uintp(own[which])]
            starts[ranks[which]] += one
    return rows


@compiled
def dealt(own: Ints, pool: Ints, draws: Floats) -> Ints:
    """Each active cell's spikes go to another cell of the pool, with no cell drawn twice (Fisher-Yates)."""
    rows, pool = np.empty((len(draws), len(own)), np.intp), pool.copy()
    for shuffle in range(len(draws)):
        for cell in range(draws.shape[1]):
            other = cell + int(np.float64(draws[shuffle, cell]) * (len(pool) - cell))
            pool[cell], pool[other] = pool[other], pool[cell]
        for spike in range(len(own)):
            rows[shuffle, spike] = pool[own[spike]]
    return rows


def in_steps(logs: Floats) -> Ints:
    """Natural logarithms as whole steps."""
    return np.rint(logs * single(STEPS / np.log(2))).astype(np.int32)


@inlined
def _four(cells: Ints, spike: int, after: int, table: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """The log rates of four spikes' cells, with zeros for those past the window's end."""
    return (
        table[cells[spike] if spike < after else -1],
        table[cells[spike + 1] if spike + 1 < after else -1],
        table[cells[spike + 2] if spike + 2 < after else -1],
        table[cells[spike + 3] if spike + 3 < after else -1],
    )


@bare
def _score(cells: Ints, first: int, after: int, table: Ints, base: Ints, scores: Ints) -> np.int32:
    """Write one window's log posterior into ``scores``, and return its peak.

    Several spikes are added at once, to pass over the scores less often.
    """
    a, b, c, d = _four(cells, first, after, table)
    e, f, g, h = _four(cells, first + 4, after, table)
    top = np.int32(IMPOSSIBLE)
    for x in range(len(scores)):
        scores[x] = score = np.int32(
            base[x] + np.int16(a[x] + b[x] + c[x] + d[x] + e[x] + f[x] + g[x] + h[x])
        )
        top = max(top, score)
    for spike in range(first + 8, after, 4):
        a, b, c, d = _four(cells, spike, after, table)
        top = np.int32(IMPOSSIBLE)
        for x in range(len(scores)):
            scores[x] = score = np.int32(scores[x] + np.int16(a[x] + b[x] + c[x] + d[x]))
            top = max(top, score)
    return top


@inlined
def _weight(score: int, top: np.int32) -> np.float32:
    """2 to the power of a score less the peak, to 0.3%, in a form that the compiler can vectorise.

    The whole power is written as a number's bits, and a parabola gives the rest.
    """
    steps = max(np.int32(score - top), np.int32(-80 * STEPS))
    rest = single(np.int32(steps & (STEPS - 1))) * single(1 / STEPS)
    whole = np.int32((steps // STEPS + 127) << 23).view(np.float32)
    return whole * (single(1) + rest * (single(0.6602) + single(0.3398) * rest))


@bare
def _decode(cells: Ints, bounds: Ints, table: Ints, base: Ints, scores: Ints, result: Floats) -> None:
    for window in range(len(base)):
        top = _score(cells, bounds[window], bounds[window + 1], table, base[window], scores)
        weights, total = result[window], single(0)
        for point in range(len(weights)):
            weights[point] = weight = _weight(scores[point], top)
            total += weight
        for point in range(len(weights)):
            weights[point] *= single(1) / total


@compiled
def posterior(cells: Ints, bounds: Ints, table: Ints, base: Ints) -> Floats:
    """Shape (windows, points), for one row of cells."""
    result = np.empty(base.shape, np.float32)
    _decode(cells, bounds, table, base, np.empty(base.shape[1], np.int32), result)
    return result


@compiled
def most_probable(
    own: Ints, spans: Ints, log_rates: Floats, active: Ints, prior: Floats, total: Floats
) -> Ints:
    """The best point for each span of spikes, given how many they are. ``total`` is the log total rate."""
    scale, size = single(STEPS / np.log(2)), len(prior)
    table = np.zeros((len(active) + 1, size), np.int16)
    for cell in range(len(active)):
        logs, steps = log_rates[active[cell]], table[cell]
        for point in range(size):
            steps[point] = np.int16(min(max(logs[point] * scale, single(-LIMIT)), single(LIMIT)))
    best, base, scores = np.zeros(len(spans), np.intp), np.empty(size, np.int32), np.empty(size, np.int32)
    for window in range(len(spans)):
        first, after = spans[window, 0], spans[window, 1]
        for point in range(size):
            base[point] = np.int32(scale * (prior[point] - single(after - first) * total[point]))
        top, found = _score(own, first, after, table, base, scores), np.int32(0)
        for point in range(size):
            found = max(found, np.int32(point if scores[point] == top else 0))
        best[window] = found
    return best


@compiled
def longest_chain(positions: Floats, jump: float, skip: int) -> Ints:
    """The most positions that each lie within ``jump`` of the last, with at most ``skip`` others between."""
    lengths, before = np.ones(len(positions), np.intp), np.full(len(positions), -1)
    for step in range(len(positions)):
        for earlier in range(max(step - skip - 1, 0), step):
            x, y = positions[step, 0] - positions[earlier, 0], positions[step, 1] - positions[earlier, 1]
            if x * x + y * y < jump * jump and lengths[earlier] + 1 >= lengths[step]:
                lengths[step], before[step] = lengths[earlier] + 1, earlier
    chain = np.full(lengths.max(), lengths.argmax())
    for link in range(len(chain) - 1, 0, -1):
        chain[link - 1] = before[chain[link]]
    return chain


@bare
def moments(
    rows: Ints, bounds: Ints, table: Ints, base: Ints, values: Floats, scores: Ints, result: Floats
) -> None:
    """Write the posterior means of three rows of ``values`` into ``result``, shape (3, windows, shuffles)."""
    xs, ys, squares = values[0], values[1], values[2]
    for shuffle in range(len(rows)):
        for window in range(len(base)):
            top = _score(rows[shuffle], bounds[window], bounds[window + 1], table, base[window], scores)
            total = x = y = square = single(0)
            for point in range(len(scores)):
                weight = _weight(scores[point], top)
                total += weight
                x += weight * xs[point]
                y += weight * ys[point]
                square += weight * squares[point]
            result[0, window, shuffle] = x / total
            result[1, window, shuffle] = y / total
            result[2, window, shuffle] = square / total


@compiled
def curves(moments: Floats, phases: Floats, blur: float) -> tuple[Floats, Floats]:
    """Fit a quadratic in time to each shuffle's means of x, y and x² + y²; a line to three windows.

    The first result holds the multiple correlation, the RMS residual and the fit's SD, and the second the
    fit, with shape (2, windows, shuffles). Least squares is done in orthogonal polynomials.
    """
    _, windows, shuffles = moments.shape
    result, paths = np.empty((3, shuffles)), np.zeros((2, windows, shuffles))
    weights, terms = np.empty(windows), np.empty((3, windows))
    for shuffle in range(shuffles):
        total = square = 0.0
        for window in range(windows):
            x, y, both = moments[0, window, shuffle], moments[1, window, shuffle], moments[2, window, shuffle]
            weights[window] = weight = 1 / (both - x * x - y * y + blur * blur)
            total += weight
            square += weight * both
            terms[0, window], terms[1, window], terms[2, window] = 1, phases[window], phases[window] ** 2
        variance, explained, degrees = square / total, 0.0, min(3, windows - 1)
        for degree in range(degrees):
            norm, x, y = 1e-12 * total, 0.0, 0.0  # Coarse clocks can give windows the same time.
            for window in range(windows):
                weight = weights[window] * terms[degree, window]
                norm += weight * terms[degree, window]
                x += weight * moments[0, window, shuffle]
                y += weight * moments[1, window, shuffle]
            for window in range(windows):
                paths[0, window, shuffle] += terms[degree, window] * x / norm
                paths[1, window, shuffle] += terms[degree, window] * y / norm
            for later in range(degree + 1, degrees):
                shared = 0.0
                for window in range(windows):
                    shared += weights[window] * terms[degree, window] * terms[later, window]
                for window in range(windows):
                    terms[later, window] -= terms[degree, window] * shared / norm
            if degree:
                explained += (x * x + y * y) / norm / total
            else:
                variance -= (x * x + y * y) / norm / total
        # The floor, of 1 mm², keeps rounding from passing for motion where every posterior is one bin.
        variance = max(variance, 1e-6)
        result[0, shuffle], result[2, shuffle] = np.sqrt(explained / variance), np.sqrt(explained)
        result[1, shuffle] = np.sqrt(abs(variance - explained))
    return result, paths


@bare
def correlate(sums: Floats, bins: Ints, starts: Ints, along: Floats, result: Floats) -> int:
    """Write each route's weighted correlation of time with distance into ``result``, and return the route
    where that times the posterior on it is greatest.

    ``sums`` holds each bin's posterior summed over windows, plain and times t and t². ``starts`` cuts
    ``bins`` and their distances ``along`` into routes.
    """
    best, highest = 0, -1.0
    for route in range(len(starts) - 1):
        mass, t, tt, x, xx, xt = 1e-30, 0.0, 0.0, 0.0, 0.0, 0.0
        for step in range(starts[route], starts[route + 1]):
            own, distance = np.uintp(bins[step]), along[step]
            mass += sums[0, own]
            t += sums[1, own]
            tt += sums[2, own]
            x += sums[0, own] * distance
            xx += sums[0, own] * distance * distance
            xt += sums[1, own] * distance
        # The floors keep rounding from passing for motion where the posterior is one bin, or one window.
        spreads = max(tt / mass - (t / mass) ** 2, 1e-4) * max(xx / mass - (x / mass) ** 2, 1e-4)
        result[route] = abs(xt / mass - x * t / mass**2) / np.sqrt(spreads)
        if result[route] * mass > highest:
            best, highest = route, result[route] * mass
    return best


@bare
def _fold(both: Floats, phases: Floats, either: Floats, sums: Floats) -> None:
    """Add up the two directions, and then the windows: plain, and times t and t²."""
    size, plain, once, twice = either.shape[1], sums[0], sums[1], sums[2]
    for point in range(size):
        plain[point] = once[point] = twice[point] = 0
    for window in range(len(both)):
        t, up, down, own = single(phases[window]), both[window, :size], both[window, size:], either[window]
        for point in range(size):
            own[point] = mass = up[point] + down[point]
            plain[point] += mass
            once[point] += mass * t
            twice[point] += mass * t * t


@compiled
def on_routes(
    rows: Ints,
    bounds: Ints,
    table: Ints,
    base: Ints,
    phases: Floats,
    bins: Ints,
    starts: Ints,
    along: Floats,
    reaches: Ints,
) -> tuple[Floats, Ints, Floats]:
    """For each shuffle: the correlation on its best route, that route, and the posterior near its marks.

    The points are a track's bins in one direction, and then in the other. ``reaches`` gives the first bin
    near each mark of each route, and the one after the last. The last result has shape (windows, marks,
    shuffles).
    """
    windows, size = len(base), base.shape[1] // 2
    scores, routes = np.empty(len(rows)), np.empty(len(rows), np.intp)
    near = np.empty((windows, reaches.shape[1], len(rows)), np.float32)
    sums, either = np.empty((3, size), np.float32), np.empty((windows, size), np.float32)
    work, both = np.empty(2 * size, np.int32), np.empty(base.shape, np.float32)
    behind, found = np.zeros((windows, size + 1), np.float32), np.empty(len(starts) - 1)
    for shuffle in range(len(rows)):
        _decode(rows[shuffle], bounds, table, base, work, both)
        _fold(both, phases, either, sums)
        routes[shuffle] = route = correlate(sums, bins, starts, along, found)
        scores[shuffle], first = found[route], starts[route]
        # Unsigned indices spare the test for negative ones.
        for step in range(starts[route + 1] - first):
            here, own = np.uintp(step), np.uintp(bins[first + step])
            for window in range(windows):
                behind[window, here + np.uintp(1)] = behind[window, here] + either[window, own]
        for mark in range(reaches.shape[1]):
            low, high = np.uintp(reaches[route, mark, 0]), np.uintp(reaches[route, mark, 1])
            for window in range(windows):
                near[window, mark, shuffle] = behind[window, high] - behind[window, low]
    return scores, routes, near


@bare
def best_lines(near: Floats, lines: Ints, sums: Floats, best: Floats, which: Ints) -> None:
    """For each shuffle, raise ``best`` to the most posterior near a line, and write ``which`` line that is.

    A line is a row of marks, one for each window.
    """
    windows = len(near)
    for line in range(len(lines)):
        for shuffle in range(len(sums)):
            sums[shuffle] = 0
        for window in range(0, windows - 2, 3):
            a, b = near[window, lines[line, window]], near[window + 1, lines[line, window + 1]]
            c = near[window + 2, lines[line, window + 2]]
            for shuffle in range(len(sums)):
                sums[shuffle] += a[shuffle] + b[shuffle] + c[shuffle]
        for window in range(windows - windows % 3, windows):
            a = near[window, lines[line, window]]
            for shuffle in range(len(sums)):
                sums[shuffle] += a[shuffle]
        for shuffle in range(len(sums)):
            total, record = sums[shuffle], best[shuffle]
            which[shuffle] = max(which[shuffle], np.int32(line if total > record else 0))
            best[shuffle] = max(total, record)
