"""Random numbers have the right distributions, are independent, and follow the seed."""

import brian2 as b2
import numpy as np
import pytest
from brian2 import Hz, ms
from scipy import stats

from neuromodel.engine import run

UNLIKELY = 1e-4


def drawn(expression, cells=20_000, steps=10, **namespace):
    group = b2.NeuronGroup(cells, "x : 1\ny : 1", namespace=namespace)
    group.run_regularly(f"x = {expression}\ny = {expression}")
    monitor = b2.StateMonitor(group, ["x", "y"], True, when="end")
    run(b2.Network(group, monitor), steps * 0.1 * ms, namespace={})
    return np.array([monitor.x, monitor.y])


@pytest.mark.parametrize(("expression", "law"), [("rand()", stats.uniform), ("randn()", stats.norm)])
def test_continuous_draws(expression, law):
    values = drawn(expression, steps=50)
    assert stats.kstest(values.ravel()[::3], law.cdf).pvalue > UNLIKELY
    levels = law.cdf(values)
    for tail in (levels < 1e-4, levels > 1 - 1e-4):
        assert stats.binomtest(tail.sum(), tail.size, 1e-4).pvalue > UNLIKELY
    for axis in range(3):  # Between places in the code, neighbouring cells, and successive steps.
        along = np.moveaxis(levels, axis, 0)
        pairs = np.histogram2d(along[:-1:2].ravel(), along[1::2].ravel(), 8, [(0, 1), (0, 1)])[0]
        assert stats.chisquare(pairs.ravel()).pvalue > UNLIKELY


@pytest.mark.parametrize(
    ("function", "law"),
    [
        *((mean, stats.poisson(mean)) for mean in (0.02, 3.0, 10.0, 400.0)),
        *(
            (b2.BinomialFunction(n, p, approximate=False), stats.binom(n, p))
            for n, p in ((100, 0.01), (30, 0.8), (10**6, 0.3))
        ),
    ],
)
def test_counts(function, law):
    values = drawn("poisson(f)" if isinstance(function, float) else "f()", f=function).ravel()
    edges = np.unique(law.ppf(np.linspace(1e-4, 1 - 1e-4, 30)))[:-1]
    expected = np.diff(law.cdf(edges), prepend=0, append=1) * len(values)
    assert stats.chisquare(np.bincount(np.searchsorted(edges, values)), expected).pvalue > UNLIKELY


def noisy(extra=False):
    """Every source of chance, with the names that Brian2 gives by default."""
    inputs = b2.PoissonGroup(200, 50 * Hz)
    model = "dv/dt = -v/(5*ms) + sqrt(2/(5*ms))*xi : 1\nfew : 1\nmany : 1\nreleased : 1\ncommon : 1 (shared)"
    cells = b2.NeuronGroup(2000, model, method="euler")
    cells.run_regularly("common = rand()")
    links = b2.Synapses(inputs, cells, on_pre="released += int(rand() < 0.3)", delay=1 * ms)
    links.connect(i=np.arange(2000) % 200, j=np.arange(2000))
    few, many = (b2.PoissonInput(cells, name, n, 20 * Hz, 1) for name, n in (("few", 50), ("many", 5000)))
    network = b2.Network(inputs, cells, links, few, many, spikes := b2.SpikeMonitor(inputs))
    if extra:
        network.add(b2.PoissonGroup(10, 50 * Hz, name="another"), b2.StateMonitor(cells, "v", [0]))
    return network, lambda: {
        "input": spikes.count[:],
        **cells.get_states(["v", "few", "many", "released", "common"]),
    }


def test_noise_and_poisson_inputs_have_brian2s_statistics():
    (ours, our_results), (theirs, their_results) = noisy(), noisy()
    b2.seed(0)
    run(ours, 50 * ms)
    theirs.run(50 * ms, namespace={})
    found, expected = our_results(), their_results()
    for name in ("v", "few", "many", "input"):
        assert stats.ks_2samp(found[name], expected[name]).pvalue > UNLIKELY, name
    assert found["v"].std() == pytest.approx(1, abs=0.06)
    assert found["many"].mean() == pytest.approx(5000, rel=0.002)
    assert found["released"].sum() == pytest.approx(0.3 * 10 * found["input"].sum() * 49 / 50, rel=0.1)


def test_one_seed_gives_one_result_however_the_run_is_cut_and_whatever_else_is_there():
    def result(seed, *durations, extra=False):
        network, results = noisy(extra)
        for duration in durations:
            run(network, duration * ms, seed)
        return results()

    first, other = result(1, 20), result(2, 20)
    np.testing.assert_equal(result(1, 7, 13, extra=True), first)
    assert not any(np.array_equal(first[name], other[name]) for name in first)


def test_groups_that_are_alike_get_different_noise():
    groups = [b2.NeuronGroup(1000, "dv/dt = xi/sqrt(ms) : 1", method="euler") for _ in range(2)]
    run(b2.Network(groups), 1 * ms)
    assert abs(np.corrcoef(groups[0].v[:], groups[1].v[:])[0, 1]) < 0.12


def test_python_code_follows_the_seed_and_leaves_the_callers_stream_alone():
    @b2.check_units(x=1, result=1)
    def same(x):
        return x

    def result(seed):
        cells = b2.NeuronGroup(3, "x : 1", namespace={"same": same})
        cells.run_regularly("x += same(rand())")
        run(b2.Network(cells), 1 * ms, seed, namespace={})
        return list(cells.x)

    before = np.random.get_state()  # noqa: NPY002
    assert result(1) == result(1) != result(2)
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002
