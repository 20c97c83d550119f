"""Draw and print the power curves of simulations/power.py."""

import h5py
import matplotlib.pyplot as plt
import pandas as pd

with h5py.File("results/replay/power.h5") as file:
    trials = pd.DataFrame({name: values[:] for name, values in file.items()})
power = trials.pivot_table("significant", index="cells", columns="events")
print(power)
axes = power.plot(logx=True, marker="o", ylim=(0, 1.03), xlabel="Conjunctive cells", ylabel="Power at 5%")
axes.legend(title="Events in each group")
plt.savefig("results/replay/power.png", dpi=150)
