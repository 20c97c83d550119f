"""Draw and print the power curves of simulations/power.py."""

import h5py
import matplotlib.pyplot as plt
import pandas as pd

from neuromodel.measures.inference import share
from neuromodel.measures.intervals import Estimate, bootstrap


def interval(group: pd.DataFrame) -> Estimate:
    """The wider of two: resampling whole runs, and Wilson's, which does not shrink to a point at 100%."""
    by_run = bootstrap(group.groupby("seed")["significant"].mean())
    pooled = share(group["significant"].sum(), len(group))
    return Estimate(pooled.value, min(by_run.low, pooled.low), max(by_run.high, pooled.high))


with h5py.File("results/replay/power.h5") as file:
    trials = pd.DataFrame({name: values[:] for name, values in file.items()})
power = trials.groupby(["events", "cells"])[["seed", "significant"]].apply(interval).unstack("events")
print(power.map("{:.0%}".format))

figure, axes = plt.subplots(figsize=(6, 3.6), layout="constrained")
for events, curve in power.items():
    value, low, high = zip(*((point.value, point.low, point.high) for point in curve), strict=True)
    axes.plot(curve.index, value, "o-", label=events)
    axes.fill_between(curve.index, low, high, alpha=0.15)
axes.axhline(0.8, color="grey", linestyle=":")
axes.set(xscale="log", xlabel="Cells recorded", ylabel="Power at 5%", ylim=(-0.03, 1.03))
axes.set_xticks(power.index, power.index)
axes.minorticks_off()
axes.legend(title="Replays at the goal")
figure.savefig("results/replay/power.png", dpi=130)
