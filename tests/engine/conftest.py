import brian2 as b2
import numpy as np
import pytest

from neuromodel.engine import declare_rows, wiring


@pytest.fixture(autouse=True)
def numpy_target():
    """Brian2's NumPy target is the oracle, since it compiles nothing."""
    with wiring():
        yield


@pytest.fixture
def generated():
    return generate


CELLS = """
dv/dt = (drive + bias + g + summed + across*down + pulse(t) {nonlinear} - v) / tau : 1 {flag}
dg/dt = -g / (4*ms) : 1
drive : 1 (constant)
bias : 1 (shared)
summed : 1
twice = 2*v + g : 1
across : 1 (linked)
down : 1 (linked)
row_total : 1
row : integer (constant)
column : integer (constant)
dips : integer
low : boolean
"""
SYNAPSES = {
    "static": {"model": "w : 1", "on_pre": "g_post += w"},
    "voltage": {"model": "w : 1", "on_pre": "v_post += 0.2*w"},
    "stdp": {
        "model": "w : 1\ndup/dt = -up/(9*ms) : 1 (event-driven)\nddn/dt = -dn/(7*ms) : 1 (event-driven)",
        "on_pre": "g_post += w; up += 0.02; w = clip(w + dn, -1, 1)",
        "on_post": "dn -= 0.02; w = clip(w + up, -1, 1)",
    },
    "summed": {
        "model": "w : 1\nds/dt = -s/(3*ms) : 1 (clock-driven)\nsummed_post = w*s : 1 (summed)",
        "on_pre": "s += 1",
        "method": "euler",
    },
    "event": {"model": "w : 1", "on_pre": "g_post += w*(1 + (i + j) % 2)", "on_event": "dip"},
}


def generate(seed):
    """A network without random numbers, whose size, features and clocks are drawn from the seed."""
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    dt = pick(0.1, 0.25) * b2.ms
    clock = b2.Clock(dt)
    rows, columns = pick((1, 70), (5, 13), (64, 1), (3, 40), (2, 801))
    size = rows * columns
    refractory = pick(False, 2 * b2.ms, "(1 + i % 3)*ms", "g > 0.6")
    nonlinear = pick("", "+ 0.01*exp(v) - 0.02*v**2", "+ 0.1*sin(300*t/second + i)")
    cells = b2.NeuronGroup(
        size,
        CELLS.format(nonlinear=nonlinear, flag="(unless refractory)" * bool(refractory)),
        threshold="v > top",
        reset="v = 0; row_total += 1",
        refractory=refractory,
        events={"dip": "v < 0.2 and not low"},
        method=pick("euler", "rk2"),
        clock=clock,
        namespace={"tau": 5 * b2.ms, "top": 1.0, "pulse": b2.TimedArray(rng.uniform(0, 0.3, 5), 4 * b2.ms)},
        name="cells",
    )
    cells.run_on_event("dip", "dips += 1; low = True")
    cells.run_regularly("bias = 0.1*sin(t/ms); low = v < 0.1; row_total += g", dt=pick(1, 0.37, 0.07) * b2.ms)
    cells[size // 3 :].run_regularly(
        "g += 0.01*(i // 2 % 5)", dt=pick(2, 0.73) * b2.ms, when="end", name="part"
    )
    cells.v, cells.drive = rng.random(size), rng.uniform(1, 2.5, size)
    early, late = (
        b2.Subgroup(cells, 5, 40, "early"),
        cells[size // 2 :],
    )  # Brian2 makes no subgroups once there are links.
    edges = b2.NeuronGroup(
        max(rows, columns), "dx/dt = -x/(20*ms) : 1", method="exact", clock=clock, name="edges"
    )
    edges.x = rng.random(len(edges))
    layout = np.divmod(np.arange(size), columns)
    cells.row, cells.column = pick(layout, layout, layout[::-1], rng.integers(len(edges), size=(2, size)))
    cells.across, cells.down = (b2.linked_var(edges, "x", index=index) for index in ("column", "row"))
    if pick(True, True, False):
        declare_rows(cells, columns)

    steps = rng.choice(round(8 * b2.ms / dt), 12, replace=False)
    period = pick(0, 8) * b2.ms
    source = b2.SpikeGeneratorGroup(
        6, rng.integers(6, size=12), steps * dt, period=period, clock=clock, name="source"
    )
    network = b2.Network(cells, edges, source, early)
    for kind in ["static", *rng.choice(list(SYNAPSES)[1:], 2, replace=False)]:
        pre = pick(cells, early, source if kind == "static" else cells)
        post = pick(cells, late)
        delay = pick(None, None, 0 * b2.ms, 1.3 * b2.ms)
        synapses = b2.Synapses(pre, post, **SYNAPSES[kind], delay=delay, clock=clock, name=kind)
        i, j = rng.integers(len(pre), size=300), rng.integers(len(post), size=300)
        synapses.connect(i=pick(i, np.sort(i)), j=j)
        synapses.w = rng.uniform(-0.2, 0.3, 300)
        if delay is None:
            for pathway in [synapses.pre, *([synapses.post] if kind == "stdp" else [])]:
                pathway.delay = rng.uniform(0, pick(0.3, 4), 300) * b2.ms
        network.add(synapses)
    network.add(
        b2.SpikeMonitor(cells, name="spikes"),
        b2.EventMonitor(
            early, pick("spike", "dip"), ["twice", "dips"], record=pick(True, False), name="events"
        ),
        b2.StateMonitor(
            cells, ["v", "twice", "across", "low"], [0, size - 1], dt=pick(1, 0.33) * b2.ms, name="states"
        ),
        b2.StateMonitor(synapses, "w", [3, 200], when="end", name="weights"),
        b2.PopulationRateMonitor(pick(cells, late), name="rates"),
    )
    return network
