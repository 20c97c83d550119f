"""Without random numbers, the engine gives what `Network.run` gives."""

import brian2 as b2
import numpy as np
import pytest
from brian2 import ms

from neuromodel._util.errors import NeuromodelError
from neuromodel.engine import BuildError, declare_rows, run


def contents(network):
    """Every public variable of every object, monitors included."""
    return {"t": network.t_} | {
        f"{obj.name}.{name}": np.array(variable.get_value())
        for obj in network.objects
        for name, variable in getattr(obj, "variables", {}).items()
        if variable.array and variable.owner.name == obj.name and not name.startswith("_")
    }


def assert_same(ours, theirs, tolerance=1e-9):
    """To rounding, since NumPy has its own exponential. Spike times and cells are thus identical."""
    ours, theirs = contents(ours), contents(theirs)
    assert ours.keys() == theirs.keys()
    for name in ours:
        np.testing.assert_allclose(
            ours[name], theirs[name], rtol=tolerance, atol=1e-3 * tolerance, err_msg=name
        )


def both(build, duration):
    theirs, ours = build(), build()
    theirs.run(duration, namespace={})
    run(ours, duration, namespace={})
    return ours, theirs


@pytest.mark.parametrize("seed", range(6))
def test_generated_networks(generated, seed):
    ours, theirs = both(lambda: generated(seed), 20 * ms)
    assert ours["spikes"].num_spikes > 50
    assert_same(ours, theirs)


def test_runs_can_be_mixed_with_brian2s_and_stored_with_spikes_in_flight(generated):
    theirs, ours = generated(10), generated(10)
    theirs.run(20 * ms, namespace={})
    run(ours, 0.0065)
    ours.store()
    run(ours, 3 * ms)
    ours.restore()
    ours.run(5.5 * ms, namespace={})
    run(ours, 0.008)
    assert_same(ours, theirs)


def test_arithmetic_alone_is_identical_to_the_last_bit():
    def build():
        cells = b2.NeuronGroup(
            100,
            "dv/dt = (1.1 + i/90 + g - v) / (7*ms) : 1 (unless refractory)\ndg/dt = -g/(3*ms) : 1",
            threshold="v > 1",
            reset="v = 0",
            refractory=2 * ms,
            method="euler",
            name="cells",
        )
        links = b2.Synapses(cells, cells, "w : 1", on_pre="g += w", name="links")
        links.connect("(i*j) % 7 < 2")
        links.w, links.delay = "0.1*sin(i + 3*j)", "((i + j) % 9)*0.3*ms"
        return b2.Network(cells, links)

    assert_same(*both(build, 50 * ms), tolerance=0)


@pytest.mark.parametrize("declared", [False, True])
def test_variables_named_row_and_column_mean_nothing_special(declared):
    def build():
        cells = b2.NeuronGroup(
            10,
            "dv/dt = (column + row_gain)/ms : 1\ncolumn : integer (constant)\nrow_gain : 1",
            method="euler",
            name="cells",
        )
        cells.column, cells.row_gain = np.arange(10) % 3, np.arange(10)
        if declared:
            declare_rows(cells, 5)
        return b2.Network(cells)

    ours, _ = both(build, 1 * ms)
    np.testing.assert_allclose(ours["cells"].v[:], np.arange(10) % 3 + np.arange(10))


def test_rows_must_be_whole():
    with pytest.raises(ValueError, match="10 cells of 'cells' do not make rows of 3"):
        declare_rows(b2.NeuronGroup(10, "v : 1", name="cells"), 3)


def test_every_function_and_operator():
    functions = "cos sin tan cosh sinh tanh exp expm1 exprel ceil floor arctan abs sign int"
    expressions = [f"{name}(x)" for name in functions.split()]
    expressions += [f"{name}(abs(x) + 0.1)" for name in ("log", "log10", "log1p", "sqrt")]
    expressions += ["arccos(x/9)", "arcsin(x/9)", "clip(x, -1, inf)", "timestep(abs(x)*ms, dt)", "pi*e*N*i"]
    expressions += [
        "x % 1.5",
        "x % -2",
        "x // 0.75",
        "k % 3",
        "k % -3",
        "k // 4",
        "k // -4",
        "k / 4",
        "k % 2.5",
    ]
    expressions += [
        "k**2",
        "x**3",
        "(x + 9)**-2",
        "(x + 9)**0.3",
        "2**x",
        "-x**2",
        "int(x > 1 or not (k < -3 and x != 0))",
    ]
    expressions += [
        "exp(80*x)",
        "exp(x/8)**0.3",
        "log(x)",
        "sin(1e5*x)",
        "cos(1e5*x)",
        "sin(pi*x)",
        "log(exp(100*x + 400))",
        "tanh(1e-9*x)",
        "tanh(200*x)",
        "expm1(80*x)",
        "expm1(1e-12*x)",
        "exp(1000*x)",
        "grid(t + abs(x)*ms, i % 3)",
    ]

    def build():
        model = "\n".join(["x : 1", "k : integer", *(f"y{n} : 1" for n in range(len(expressions)))])
        grid = b2.TimedArray(np.arange(12.0).reshape(4, 3), 2 * ms)
        cells = b2.NeuronGroup(137, model, namespace={"grid": grid}, name="cells")
        cells.x, cells.k = np.arange(-68, 69) / 8, np.arange(-68, 69)
        cells.run_regularly("\n".join(f"y{n} = {expression}" for n, expression in enumerate(expressions)))
        return b2.Network(cells)

    with np.errstate(all="ignore"):
        ours, theirs = both(build, 0.1 * ms)
    for n, expression in enumerate(expressions):
        values = (getattr(network["cells"], f"y{n}")[:] for network in (ours, theirs))
        np.testing.assert_allclose(*values, rtol=2e-15, atol=1e-300, err_msg=expression)


@pytest.mark.parametrize("limit", [-0.05, 0.1, 0.5, 0.0, 1e300])
def test_single_precision_meets_a_threshold_exactly_and_nan_never_does(limit):
    with np.errstate(over="ignore"):
        nearest = np.float32(limit)
    values = np.array(
        [np.nextafter(nearest, -np.inf), nearest, np.nextafter(nearest, np.inf), np.nan], np.float32
    )
    values[np.abs(values) < 1e-38] = 0
    cells = b2.NeuronGroup(4, "v : 1", threshold="v > limit", dtype=np.float32)
    cells.v = values
    run(b2.Network(cells, spikes := b2.SpikeMonitor(cells)), 0.1 * ms)
    assert list(spikes.i) == list(np.flatnonzero(values.astype(float) > limit))


def test_python_functions_and_operations_run_in_their_place():
    @b2.check_units(x=1, result=1)
    def softened(x):
        return np.tanh(x)

    def build():
        cells = b2.NeuronGroup(
            5,
            "dv/dt = (2 + i - v)/(3*ms) : 1\nseen : 1",
            threshold="v > 1",
            reset="v = 0",
            method="exact",
            name="cells",
        )
        links = b2.Synapses(
            cells,
            cells,
            on_pre="seen += softened(v_pre + i)",
            delay=2 * ms,
            namespace={"softened": softened},
            name="links",
        )
        links.connect()
        spikes = b2.SpikeMonitor(cells, name="spikes")

        def feedback():
            cells.v[0] -= 0.01 * spikes.num_spikes + network.t_

        network = b2.Network(cells, links, spikes, b2.NetworkOperation(feedback, dt=0.7 * ms))
        return network

    ours, theirs = both(build, 10 * ms)
    assert ours["cells"].seen[0] > 1
    assert_same(ours, theirs)


def test_a_cell_with_compartments_runs_on_brian2s_code():
    def build():
        cable = b2.Cylinder(diameter=1 * b2.um, length=100 * b2.um, n=5)
        cell = b2.SpatialNeuron(cable, "Im = -v*msiemens/cm**2 : amp/meter**2", method="euler", name="cell")
        cell.v[0] = 10 * b2.mV
        return b2.Network(cell, b2.StateMonitor(cell, "v", True, name="potentials"))

    ours, theirs = both(build, 1 * ms)
    assert ours["cell"].v[4] > 0
    assert_same(ours, theirs)


def test_a_monitor_can_record_the_last_state_afterwards():
    cells = b2.NeuronGroup(1, "dv/dt = 1/ms : 1", method="euler")
    run(b2.Network(cells, monitor := b2.StateMonitor(cells, "v", True)), 0.2 * ms)
    monitor.record_single_timestep()
    np.testing.assert_allclose(monitor.v[0], [0, 0.1, 0.2])


def test_an_operation_can_stop_the_run():
    def build():
        cells = b2.NeuronGroup(1, "dv/dt = 1/ms : 1", method="euler", name="cells")
        network = b2.Network(cells, b2.NetworkOperation(lambda: cells.v[0] > 0.45 and network.stop()))
        return network

    ours, theirs = both(build, 5 * ms)
    assert ours.t < 1 * ms
    assert_same(ours, theirs)


def test_sleeping_objects_a_new_schedule_and_a_new_time_step_between_runs():
    def sequence(advance):
        clock = b2.Clock(0.5 * ms)
        cells = b2.NeuronGroup(
            3,
            "dv/dt = (i + 1)/(4*ms) : 1\nn : 1",
            threshold="v > 0.99",
            reset="v = 0",
            method="euler",
            clock=clock,
            name="cells",
        )
        links = b2.Synapses(cells, cells, on_pre="n += t/ms", delay=3 * ms, clock=clock, name="links")
        links.connect()
        network = b2.Network(cells, links, b2.SpikeMonitor(cells, name="spikes"))
        advance(network, 5 * ms)
        clock.dt = 0.25 * ms
        advance(network, 5 * ms)
        links.active = False
        advance(network, 2 * ms)
        links.active, network.schedule = True, ["start", "groups", "synapses", "thresholds", "resets", "end"]
        advance(network, 8 * ms)
        return network

    assert_same(sequence(run), sequence(b2.Network.run))


@pytest.mark.skipif(not hasattr(b2.NeuronGroup, "run_at"), reason="Brian2 has run_at from version 2.10.")
def test_run_at():
    cells = b2.NeuronGroup(1, "dv/dt = 1/ms : 1\nseen : 1", method="euler")
    cells.run_at("seen = 100*seen + int(10*v + 0.5)", [0.25, 0.9, 1.0, 7] * ms)
    network = b2.Network(cells)
    for _ in range(20):
        run(network, 0.1 * ms)
    assert cells.seen[0] == 30910


rate = 1 * b2.kHz


def test_names_come_from_the_object_or_else_from_the_caller():
    cells = b2.NeuronGroup(1, "dv/dt = own*near*rate : 1", method="euler", namespace={"own": 2})
    network = b2.Network(cells)
    for near in (3, 5):
        cells.v = 0
        run(network, 1 * ms)
        assert cells.v[0] == pytest.approx(2 * near)
    with pytest.raises(BuildError, match='"near" could not be resolved') as caught:
        run(network, 1 * ms, namespace={"rate": rate})
    assert caught.value.name.startswith(cells.name)


@pytest.mark.parametrize("seconds", [-1, float("nan"), float("inf"), 3 * b2.mV])
def test_a_duration_must_be_a_time(seconds):
    with pytest.raises(ValueError, match="finite time"):
        run(b2.Network(), seconds)


def test_what_brian2_refuses_is_refused():
    cells = b2.NeuronGroup(2, "v : volt", threshold="v > 0*volt")
    with pytest.raises(ValueError, match="not the object on which it depends"):
        run(b2.Network(b2.SpikeMonitor(cells)), 1 * ms)
    with pytest.raises(BuildError, match=r"'loose_pre'.*connect"):
        run(b2.Network(cells, b2.Synapses(cells, cells, on_pre="v += mV", name="loose")), 1 * ms)
    other = b2.NeuronGroup(1, "dv/dt = 1 : volt", method="euler", name="unitless")
    with pytest.raises(BuildError, match=r"'unitless.*[Uu]nits"):
        run(b2.Network(other), 1 * ms)
    with pytest.raises(NeuromodelError, match="explicit network"):
        run(b2.magic_network, 1 * ms)


def test_a_standalone_device_is_refused_with_the_remedy():
    network = b2.Network(b2.NeuronGroup(1, "v : 1"))
    b2.set_device("cpp_standalone", build_on_run=False)
    try:
        with pytest.raises(NeuromodelError, match="set_device"):
            run(network, 1 * ms)
    finally:
        b2.set_device("runtime")
    run(network, 1 * ms)
