"""The loops that run once for each shuffle, compiled by Numba and kept in its cache.

A session can need a hundred million posteriors. Here each stays in the processor's cache from its first
spike to its score, and no loop holds the interpreter's lock, so that events are scored on all cores.

``rows`` has a row for each shuffle, and in it the cell of each spike. ``bounds`` cuts the spikes into
windows, and ``base`` is what each window's log posterior holds besides its cells' log rates.
"""

import numpy as np
from numba import njit

from neuromodel._util.arrays import Floats, Ints

compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
inlined = njit(inline="always")
single = np.float32
STEPS = 256
"""Logarithms are whole numbers, with this many steps to a factor of two."""
LIMIT = 4095
"""Steps that a log rate may have, so that eight add up in 16 bits."""


@compiled
def shifted(own: Ints, active: Ints, turns: Floats) -> Ints:
    """The spikes in their order after each active cell's have gone round the burst by its share of a turn."""
    count = len(own)
    rows = np.empty((len(turns), count), np.intp)
    phases, ordered, starts = np.empty(count), np.empty(count), np.empty(count + 1, np.intp)
    for shuffle in range(len(turns)):
        # Phases are spread evenly, so a bucket for each rank all but sorts them.
        starts[:] = 0
        for spike in range(count):
            phase = spike + count * turns[shuffle, own[spike]]
            phases[spike] = phase = phase - count * (phase >= count)
            starts[int(phase) + 1] += 1
        for rank in range(count):
            starts[rank + 1] += starts[rank]
        ordered[:] = -1
        for spike in range(count):
            phase = phases[spike]
            rank = starts[int(phase)]
            starts[int(phase)] += 1
            while rank and phase < ordered[rank - 1]:
                ordered[rank], rows[shuffle, rank] = ordered[rank - 1], rows[shuffle, rank - 1]
                rank -= 1
            ordered[rank], rows[shuffle, rank] = phase, active[own[spike]]
    return rows


@compiled
def dealt(own: Ints, pool: Ints, draws: Floats) -> Ints:
    """Each active cell's spikes go to another cell of the pool, with no cell drawn twice (Fisher-Yates)."""
    rows, pool = np.empty((len(draws), len(own)), np.intp), pool.copy()
    for shuffle in range(len(draws)):
        for cell in range(draws.shape[1]):
            other = cell + int(draws[shuffle, cell] * (len(pool) - cell))
            pool[cell], pool[other] = pool[other], pool[cell]
        for spike in range(len(own)):
            rows[shuffle, spike] = pool[own[spike]]
    return rows


def in_steps(logs: Floats) -> Ints:
    """Natural logarithms as whole steps."""
    return np.rint(logs * single(STEPS / np.log(2))).astype(np.int32)


def table_of(log_rates: Floats) -> Ints:
    """Log rates in steps, and a last row of zeros."""
    return np.pad(np.clip(in_steps(log_rates), -LIMIT, LIMIT).astype(np.int16), ((0, 1), (0, 0)))


@inlined
def _score(cells: Ints, first: int, after: int, table: Ints, base: Ints, scores: Ints) -> np.int32:
    """Write one window's log posterior into ``scores``, and return its peak.

    Spikes are added eight at a time, to pass over the scores less often.
    """
    for point in range(len(scores)):
        scores[point] = base[point]
    top = np.int32(0)
    for spike in range(first, after, 8):
        left, top = after - spike, np.int32(-(2**31))
        a, b = table[cells[spike]], table[cells[spike + 1] if left > 1 else -1]
        c, d = table[cells[spike + 2] if left > 2 else -1], table[cells[spike + 3] if left > 3 else -1]
        e, f = table[cells[spike + 4] if left > 4 else -1], table[cells[spike + 5] if left > 5 else -1]
        g, h = table[cells[spike + 6] if left > 6 else -1], table[cells[spike + 7] if left > 7 else -1]
        for x in range(len(scores)):
            scores[x] = score = np.int32(
                scores[x] + np.int16(a[x] + b[x] + c[x] + d[x] + e[x] + f[x] + g[x] + h[x])
            )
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


@inlined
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


@compiled
def moments(rows: Ints, bounds: Ints, table: Ints, base: Ints, xs: Floats, ys: Floats) -> Floats:
    """The posterior means of x, y and x² + y², shape (3, windows, shuffles)."""
    result, scores = np.empty((3, len(base), len(rows))), np.empty(len(xs), np.int32)
    for shuffle in range(len(rows)):
        cells = rows[shuffle]
        for window in range(len(base)):
            top = _score(cells, bounds[window], bounds[window + 1], table, base[window], scores)
            total = x = y = square = single(0)
            for point in range(len(scores)):
                weight = _weight(scores[point], top)
                along, up = weight * xs[point], weight * ys[point]
                total += weight
                x += along
                y += up
                square += along * xs[point] + up * ys[point]
            result[0, window, shuffle] = x / total
            result[1, window, shuffle] = y / total
            result[2, window, shuffle] = square / total
    return result


@compiled
def curves(moments: Floats, phases: Floats, blur: float) -> tuple[Floats, Floats]:
    """Fit a quadratic in time to each shuffle's ``moments``, or a line if there are only three windows.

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


@compiled
def correlations(sums: Floats, bins: Ints, starts: Ints, along: Floats) -> Floats:
    """For each route, the weighted correlation of time with distance, and the posterior that lies on it.

    ``sums`` holds each bin's posterior summed over windows, plain and times t and t². ``starts`` cuts
    ``bins`` and their distances ``along`` into routes.
    """
    result = np.empty((2, len(starts) - 1))
    for route in range(len(starts) - 1):
        mass, t, tt, x, xx, xt = 1e-30, 0.0, 0.0, 0.0, 0.0, 0.0
        for step in range(starts[route], starts[route + 1]):
            own, distance = bins[step], along[step]
            mass += sums[0, own]
            t += sums[1, own]
            tt += sums[2, own]
            x += sums[0, own] * distance
            xx += sums[0, own] * distance * distance
            xt += sums[1, own] * distance
        # The floors keep rounding from passing for motion where the posterior is one bin, or one window.
        spreads = max(tt / mass - (t / mass) ** 2, 1e-4) * max(xx / mass - (x / mass) ** 2, 1e-4)
        result[0, route], result[1, route] = (xt / mass - x * t / mass**2) / np.sqrt(spreads), mass
    return result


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
    behind = np.zeros(size + 1, np.float32)
    for shuffle in range(len(rows)):
        _decode(rows[shuffle], bounds, table, base, work, both)
        sums[:] = 0
        for window in range(windows):
            t, up, down, own = (
                single(phases[window]),
                both[window, :size],
                both[window, size:],
                either[window],
            )
            plain, once, twice = sums[0], sums[1], sums[2]
            for point in range(size):
                own[point] = mass = up[point] + down[point]
                plain[point] += mass
                once[point] += mass * t
                twice[point] += mass * t * t
        found = correlations(sums, bins, starts, along)
        routes[shuffle] = route = np.argmax(np.abs(found[0]) * found[1])
        scores[shuffle] = found[0, route]
        passed = bins[starts[route] : starts[route + 1]]
        for window in range(windows):
            total = single(0)
            for step in range(len(passed)):
                total += either[window, np.uintp(passed[step])]
                behind[step + 1] = total
            for mark in range(reaches.shape[1]):
                first, after = np.uintp(reaches[route, mark, 0]), np.uintp(reaches[route, mark, 1])
                near[window, mark, shuffle] = behind[after] - behind[first]
    return scores, routes, near


@compiled
def best_lines(near: Floats, lines: Ints) -> tuple[Floats, Ints]:
    """For each shuffle, the highest mean posterior near a line, and that line: a row of marks, by window."""
    windows, _, shuffles = near.shape
    best, which = np.zeros(shuffles, np.float32), np.zeros(shuffles, np.int32)
    sums = np.empty(shuffles, np.float32)
    for line in range(len(lines)):
        sums[:] = 0
        for window in range(windows):
            passed = near[window, lines[line, window]]
            for shuffle in range(shuffles):
                sums[shuffle] += passed[shuffle]
        for shuffle in range(shuffles):
            better = sums[shuffle] > best[shuffle]
            which[shuffle] = np.int32(line) if better else which[shuffle]
            best[shuffle] = sums[shuffle] if better else best[shuffle]
    return best / windows, which
