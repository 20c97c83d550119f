"""`Engine`, on both of its backends."""

import gc
import os
import signal
import threading

import brian2 as b2
import numpy as np
import pytest
from brian2 import ms
from brian2.utils.logger import catch_logs

from neuromodel._util.errors import NeuromodelError
from neuromodel.engine import Engine, connect, discard

each_backend = pytest.mark.parametrize("backend", ["engine", "brian2"])


def small(noise=""):
    clock = b2.Clock(0.5 * ms)
    cells = b2.NeuronGroup(
        20,
        f"dv/dt = (drive*(1 + i/9) - v)/(5*ms) {noise} : 1 (unless refractory)",
        threshold="v > 1",
        reset="v = 0",
        refractory=2 * ms,
        method="euler",
        clock=clock,
        namespace={"drive": 1.3},
        name="cells",
    )
    links = b2.Synapses(cells, cells, on_pre="v += 0.03", clock=clock, name="links")
    connect(links, *np.random.default_rng(0).integers(20, size=(2, 100)))
    links.delay = np.linspace(0, 6, 100) * ms
    cells.run_regularly("v -= 0.02", dt=1.3 * ms)
    return b2.Network(cells, links), clock


def test_both_backends_agree_on_a_closed_loop(generated):
    def experiment(backend):
        network = generated(11)
        cells = network["cells"]
        engine = Engine(network, cells.clock, backend=backend)
        engine.watch(cells)
        engine.watch(part := network["early"])
        samples = [
            engine.sample(cells, "v", [3, 1], 4),
            engine.sample(cells, "across", [5]),
            engine.sample(part, "v", [0]),
        ]
        engine.set_step(-21)
        taken = []
        for tick in range(14):
            cells.active, network["static"].active = tick != 6, tick % 4 != 1
            engine.replan()
            engine.step(9)
            taken += [*engine.take_spikes(cells), *engine.take_spikes(part)]
            cells.g[:] += 0.001 * len(taken[-3])
        return [*taken, *(array for sample in samples for array in sample.take()), *engine.state().values()]

    ours, theirs = experiment("engine"), experiment("brian2")
    assert sum(map(len, ours[:56:4])) > 50
    for found, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12)


@each_backend
def test_spikes_and_samples_are_those_of_monitors(backend):
    network, clock = small()
    cells = network["cells"]
    network.add(
        spikes := b2.SpikeMonitor(cells), states := b2.StateMonitor(cells, "v", [4, 2], dt=1.5 * ms, order=-1)
    )
    engine = Engine(network, clock, backend=backend)
    engine.watch(cells)
    samples = engine.sample(cells, "v", [4, 2], every=3)
    engine.step(100)
    steps, fired = engine.take_spikes(cells)
    assert len(fired) > 100
    np.testing.assert_allclose([steps * clock.dt_, fired], [spikes.t_, spikes.i])
    steps, values = samples.take()
    np.testing.assert_array_equal(steps, np.arange(0, 100, 3))
    np.testing.assert_array_equal(values, states.v.T)
    assert (len(engine.take_spikes(cells)[0]), samples.take()[1].shape) == (0, (0, 2))


@each_backend
def test_a_state_resumes_exactly_with_noise_and_spikes_in_flight(backend):
    whole, resumed, other = (
        Engine(*small("+ 0.1*xi/sqrt(ms)"), seed=seed, backend=backend) for seed in (1, 1, 2)
    )
    whole.step(31)
    state = whole.state()
    assert len(state["links_pre.in_flight"]) > 20
    resumed.step(7)
    for engine in (resumed, other):
        engine.restore(state)
    for engine in (whole, resumed, other):
        engine.step(40)
    np.testing.assert_equal(resumed.state(), whole.state())
    assert not np.array_equal(other.state()["cells.v"], whole.state()["cells.v"])


def test_the_state_of_another_network_is_refused_and_changes_nothing():
    engine = Engine(*small())
    before = engine.state()
    with pytest.raises(NeuromodelError, match=r"does not fit 'cells\.lastspike'"):
        engine.restore(before | {"cells.v": np.ones(20), "cells.lastspike": np.zeros(3)})
    np.testing.assert_equal(engine.state(), before)


@each_backend
def test_refresh_takes_up_a_changed_parameter_and_keeps_the_rest(backend):
    (network, clock), (stock, _) = small(), small()
    stock.add(expected := b2.SpikeMonitor(stock["cells"]))
    engine = Engine(network, clock, backend=backend)
    engine.watch(network["cells"])
    for drive in (1.3, 2.0):
        network["cells"].namespace["drive"] = stock["cells"].namespace["drive"] = drive
        engine.refresh()
        engine.step(30)
        stock.run(15 * ms, namespace={})
    np.testing.assert_array_equal(engine.take_spikes(network["cells"])[1], expected.i)
    np.testing.assert_array_equal(network["cells"].v[:], stock["cells"].v[:])


def test_new_synapses_need_a_refresh():
    network, clock = small()
    engine = Engine(network, clock)
    network["links"].connect(i=0, j=1)
    with pytest.raises(NeuromodelError, match="refresh"):
        engine.step(1)
    engine.refresh()
    engine.step(1)


def test_a_discarded_network_goes_without_a_warning():
    def warnings_after(treatment):
        gc.collect()
        with catch_logs() as logs:
            treatment(small()[0])
            gc.collect()
        return len(logs)

    assert warnings_after(discard) == 0 < warnings_after(id)


def test_engines_on_one_clock_keep_their_own_time():
    groups = [b2.NeuronGroup(1, "dv/dt = t/ms**2 : 1", method="euler") for _ in range(2)]
    first, second = (Engine(b2.Network(group), group.clock) for group in groups)
    for _ in range(2):
        first.step(5)
    second.step(10)
    assert groups[0].v[0] == groups[1].v[0] == pytest.approx(0.45)


@each_backend
def test_ctrl_c_interrupts_a_long_call(backend, request):
    # A shell starts background jobs with Ctrl-C ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    engine = Engine(*small(), backend=backend)
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        engine.step(10**10)
    assert 0 < engine.network.t_ < 1e6


@pytest.mark.parametrize(
    ("use", "error"),
    [
        (lambda engine, cells: engine.sample(cells, "v", [20]), IndexError),
        (lambda engine, cells: engine.sample(cells, "w", [0]), ValueError),
        (lambda engine, cells: engine.sample(cells, "v", [0], every=0), ValueError),
        (lambda engine, cells: engine.step(-1), ValueError),
        (lambda engine, cells: Engine(engine.network, engine.clock, backend="nest"), ValueError),
        (lambda engine, cells: connect(b2.Synapses(cells, cells), np.array([0]), np.array([20])), IndexError),
    ],
)
def test_bad_arguments_are_refused(use, error):
    cells = b2.NeuronGroup(20, "v : 1")
    with pytest.raises(error):
        use(Engine(b2.Network(cells), cells.clock), cells)
