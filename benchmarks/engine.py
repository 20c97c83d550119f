"""The engine against Brian2's C++ standalone mode, and against NEST, on one core.

python benchmarks/engine.py [CASE ...] [--nest PYTHON] [--repeats N]

Both sides get the same equations, cells, synapses and initial values, in double precision. The simulation's
time is the least CPU time of the repeats, which take turns. Building is all that comes before the first step,
with an empty cache: wiring, generating code and compiling it. PYTHON is an interpreter that has
nest-simulator.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np


@dataclass(frozen=True)
class Case:
    """The COBA network of Vogels and Abbott (2005), with weights in inverse proportion to its size."""

    cells: int
    seconds: float
    target: float
    noisy: bool = False
    plastic: bool = False


CASES = {
    "coba": Case(4000, 5.0, target=2),
    "large": Case(20_000, 1.0, target=2, noisy=True),
    "stdp": Case(4000, 2.0, target=1.5, plastic=True),
    "large-stdp": Case(20_000, 0.5, target=1.5, noisy=True, plastic=True),
}
EQUATIONS = """
dv/dt = (-40*mV - v - g_exc*v + g_inh*(-80*mV - v)) / (20*ms) NOISE : volt (unless refractory)
dg_exc/dt = -g_exc / (5*ms) : 1
dg_inh/dt = -g_inh / (10*ms) : 1
"""
STDP = {
    "model": """
    w : 1
    dbefore/dt = -before / (20*ms) : 1 (event-driven)
    dafter/dt = -after / (20*ms) : 1 (event-driven)
    """,
    "on_pre": "g_exc_post += w; before += 0.01*weight; w = clip(w + after, 0, 2*weight)",
    "on_post": "after -= 0.0105*weight; w = clip(w + before, 0, 2*weight)",
}


def draw(case):
    """Initial potentials; and the weight, sources, targets and delays of each kind of synapse."""
    rng, cells = np.random.default_rng(0), case.cells
    kinds = {}
    for name, weight, first, stop in (("exc", 0.6, 0, cells * 4 // 5), ("inh", 6.7, cells * 4 // 5, cells)):
        pairs = np.cumsum(rng.geometric(0.02, int(0.021 * (stop - first) * cells))) - 1
        sources, targets = np.divmod(pairs[pairs < (stop - first) * cells], cells)
        delays = rng.uniform(0.5e-3, 5e-3, len(sources)) if case.noisy else 0.8e-3
        kinds[name] = (weight * 4000 / cells, first + sources, targets, delays)
    return rng.uniform(-60e-3, -50e-3, cells), kinds


def build(case):
    import brian2 as b2

    potentials, kinds = draw(case)
    equations = EQUATIONS.replace("NOISE", "+ 2*mV*sqrt(2/(20*ms))*xi" * case.noisy)
    cells = b2.NeuronGroup(
        case.cells,
        equations,
        threshold="v > -50*mV",
        reset="v = -60*mV",
        refractory=5 * b2.ms,
        method="euler",
    )
    cells.v_ = potentials
    network = b2.Network(cells, monitor := b2.SpikeMonitor(cells))
    for name, (weight, pre, post, delays) in kinds.items():
        plastic = case.plastic and name == "exc"
        code = STDP if plastic else {"on_pre": f"g_{name}_post += weight"}
        delay = None if case.noisy else {"pre": delays * b2.second}
        network.add(synapses := b2.Synapses(cells, cells, **code, delay=delay, namespace={"weight": weight}))
        synapses.connect(i=pre, j=post)
        if case.noisy:
            synapses.delay_ = delays
        if plastic:
            synapses.w = weight
    return network, monitor


def cpu():
    return sum(os.times()[:4])


def engine(case, folder):
    os.environ["NEUROMODEL_CACHE"] = folder
    from neuromodel.engine import Engine, wiring

    began = cpu()
    with wiring():
        network, monitor = build(case)
    stepper = Engine(network, monitor.clock)
    building, initial = cpu() - began, stepper.state()
    while True:
        stepper.restore(initial)
        began, before = time.process_time(), monitor.num_spikes
        stepper.step(round(case.seconds / monitor.clock.dt_))
        yield building, time.process_time() - began, monitor.num_spikes - before


def standalone(case, folder):
    import brian2 as b2

    began = cpu()
    b2.set_device("cpp_standalone", build_on_run=False)
    b2.prefs.devices.cpp_standalone.extra_make_args_unix = []
    network, monitor = build(case)
    b2.device.insert_code("before_network_run", "const std::clock_t began = std::clock();")
    b2.device.insert_code(
        "after_network_run", 'std::ofstream("cpu") << 1.0 * (std::clock() - began) / CLOCKS_PER_SEC;'
    )
    network.run(case.seconds * b2.second, namespace={})
    b2.device.build(folder, run=False)
    building = cpu() - began
    while True:
        b2.device.run(with_output=False)
        yield building, float(Path(folder, "cpu").read_text()), monitor.num_spikes


def nest(case, folder):
    """The same cells as iaf_cond_exp, which NEST integrates by an adaptive Runge-Kutta method."""
    import nest

    while True:
        began = cpu()
        nest.ResetKernel()
        potentials, kinds = draw(case)
        membrane = {"C_m": 200.0, "g_L": 10.0, "E_L": -40.0, "V_th": -50.0, "V_reset": -60.0, "t_ref": 5.0}
        synaptic = {"E_ex": 0.0, "E_in": -80.0, "tau_syn_ex": 5.0, "tau_syn_in": 10.0}
        cells = nest.Create("iaf_cond_exp", case.cells, membrane | synaptic)
        cells.V_m = (1e3 * potentials).tolist()
        for name, (weight, sources, targets, delay) in kinds.items():
            ones = np.ones(len(sources))
            values = {"weight": ones * weight * {"exc": 10, "inh": -10}[name], "delay": ones * 1e3 * delay}
            nest.Connect(sources + 1, targets + 1, "one_to_one", values)
        nest.Connect(cells, recorder := nest.Create("spike_recorder"))
        nest.Prepare()
        building, began = cpu() - began, time.process_time()
        nest.Run(1e3 * case.seconds)
        seconds = time.process_time() - began
        nest.Cleanup()
        yield building, seconds, recorder.n_events


def serve(side, name):
    """Run one side once for each line of standard input."""
    with TemporaryDirectory() as folder:
        runs = {"engine": engine, "standalone": standalone, "nest": nest}[side](CASES[name], folder)
        for _ in sys.stdin:
            print("\nRESULT", json.dumps([float(figure) for figure in next(runs)]), flush=True)


def compare(name, pythons, repeats):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    options["env"] = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    servers = {
        side: subprocess.Popen([python, __file__, name, "--serve", side], **options)
        for side, python in pythons.items()
    }
    results = {side: [] for side in servers}
    for repeat in range(repeats):
        for side, server in servers.items():
            if repeat == 0 or side != "nest":
                print(file=server.stdin, flush=True)
                line = next(line for line in server.stdout if line.startswith("RESULT"))
                results[side].append(json.loads(line.removeprefix("RESULT")))
    case, ours = CASES[name], min(seconds for _, seconds, _ in results["engine"])
    for side, server in servers.items():
        server.communicate()
        building, seconds, spikes = min(results[side], key=lambda result: result[1])
        verdict = f" (at least {case.target}: {'met' if seconds / ours >= case.target else 'MISSED'})"
        print(
            f"| {name} | {side} | {spikes / case.cells / case.seconds:.1f} | {building:.1f} "
            f"| {seconds / case.seconds:.3g} | {seconds / ours:.1f}{verdict * (side == 'standalone')} |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--nest", metavar="PYTHON")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case '{unknown.pop()}'")
    if options.serve:
        return serve(options.serve, *options.cases)
    print("| Case | Simulator | Rate (Hz) | Building (s) | CPU s a simulated second | Times the engine's |")
    print("|---" * 6 + "|")
    for name in options.cases or CASES:
        pythons = {"engine": sys.executable, "standalone": sys.executable}
        compare(
            name,
            pythons | ({"nest": options.nest} if options.nest and name == "coba" else {}),
            options.repeats,
        )


if __name__ == "__main__":
    main()
