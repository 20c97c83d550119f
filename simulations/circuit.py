"""Every run behind the table of the circuit's properties, at the default time step and at half of it.

python simulations/circuit.py [FOLDER]. Runs that the folder already holds are kept.
"""

import sys
from pathlib import Path

from neuromodel.studies.circuit.protocols import held_out, simulate_all

if __name__ == "__main__":
    simulate_all(held_out(Path(sys.argv[1] if len(sys.argv) > 1 else "results/circuit")))
