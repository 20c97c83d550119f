"""The page of the paper's claims in spikes, from the runs of simulations/claims.py.

python analysis/claims.py [FOLDER]. Exits with status 1 if a target is missed.
"""

import sys
from pathlib import Path

from neuromodel.studies.claims.page import publish
from neuromodel.studies.claims.protocols import held_out

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "results/claims")
met = publish(held_out(folder), folder)
print(f"Open {folder / 'index.html'} in a browser.")
sys.exit(not met)
