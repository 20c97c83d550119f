"""Every run behind the page of the paper's claims in spikes, with both agents.

python simulations/claims.py [FOLDER]. Runs that the folder already holds are kept.
"""

import sys
from pathlib import Path

from neuromodel.validation.claims.protocols import held_out
from neuromodel.validation.protocols import simulate_all

if __name__ == "__main__":
    simulate_all(held_out(Path(sys.argv[1] if len(sys.argv) > 1 else "results/claims")))
