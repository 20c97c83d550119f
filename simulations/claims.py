"""Every run behind the page of the paper's claims in spikes, with both agents.

python simulations/claims.py [FOLDER]. Runs that the folder already holds are kept.
"""

import sys
from pathlib import Path

from neuromodel.studies.circuit.protocols import simulate_all
from neuromodel.studies.claims.protocols import held_out

if __name__ == "__main__":
    simulate_all(held_out(Path(sys.argv[1] if len(sys.argv) > 1 else "results/claims")))
