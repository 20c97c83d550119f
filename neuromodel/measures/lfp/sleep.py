"""Wake, non-REM and REM sleep, from stillness and the LFP."""

from collections.abc import Mapping

import numpy as np
from scipy.ndimage import median_filter

from neuromodel._util.arrays import Floats
from neuromodel._util.spans import difference, intersection, runs, total, union, within
from neuromodel.io.recording import Recording
from neuromodel.measures.lfp.filters import bridged, lasting, stretches
from neuromodel.measures.lfp.gate import DELTA, ThetaGate, power

TWITCH, LEAST_STILL = 2.0, 40.0
"""An animal may sleep once it keeps still for the second of these, in seconds, bar moves under the first."""
MOST_MOVING = 0.1
"""The share of such a bout that its moves may fill. With more, the animal is going in stops and starts."""
WINDOW = 10.0
"""Seconds over which delta is taken, and the least duration of a state."""
SLOW_WAVES = 2.0
"""In non-REM sleep, delta has this many times the power that it has in theta."""
TRANSITION = 30.0
"""REM begins within this many seconds of non-REM sleep. Other theta is waking."""


def sleep_states(recording: Recording, still: Floats, gate: ThetaGate) -> Mapping[str, Floats]:
    """The intervals of "wake", "nrem" and "rem": the lab's own if there are any, and otherwise scored.

    Non-REM sleep is long stillness with strong delta and no theta. REM is theta in that stillness, soon after
    non-REM sleep. Nothing is scored without an LFP that shows theta, and nothing in its gaps.

    Parameters
    ----------
    recording
        Its ``states`` are returned as they are, if it has any.
    still
        The intervals in which the animal does not move.
    gate
        The stretches of theta.
    """
    if recording.states or gate.theta is None or gate.source != "lfp" or not len(gate.spans):
        return recording.states
    signal = gate.theta.signal
    bouts = lasting(bridged(still, TWITCH), LEAST_STILL)
    shares = np.array([total(intersection(still, bout)) / total(bout) for bout in bouts])
    quiet = intersection(bouts[shares > 1 - MOST_MOVING], stretches(signal))
    # A median, since sharp waves have power in the delta band too.
    delta = median_filter(power(signal, DELTA, 0.1), round(WINDOW * signal.rate))
    strong = delta > SLOW_WAVES * np.median(delta[within(signal.times, gate.spans)])
    theta = lasting(bridged(gate.spans, TWITCH), WINDOW)
    nrem = lasting(difference(intersection(quiet, signal.start + runs(strong) / signal.rate), theta), WINDOW)
    rem = lasting(intersection(theta, quiet), WINDOW)
    rem = rem[within(rem[:, 0], union(nrem + np.array([0, TRANSITION])))]
    return {"wake": difference(stretches(signal), np.vstack([nrem, rem])), "nrem": nrem, "rem": rem}
