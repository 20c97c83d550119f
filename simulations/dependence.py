"""A sweep from Python: how success depends on replays, noise and size. analysis/dependence.py reads it."""

import sys

import neuromodel as nm

if __name__ == "__main__":  # The workers import this script.
    result = nm.run_sweep("data/dependence.toml", "results/dependence")
    print(result.report)
    sys.exit("\n".join(result.failures) or None)
