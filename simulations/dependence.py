"""How probe success depends on the number of replays, self-motion noise and the network's size.

python simulations/dependence.py [FOLDER]. Runs that the folder already holds are kept.
"""

import sys
from pathlib import Path

import neuromodel as nm

if __name__ == "__main__":
    folder = sys.argv[1] if len(sys.argv) > 1 else "results/dependence"
    result = nm.run_sweep(Path(__file__).parents[1] / "data" / "dependence.toml", folder)
    print(result.report)
    sys.exit("\n".join(result.failures) or None)
