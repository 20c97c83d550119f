"""The table of the circuit's properties, from the runs of simulations/circuit.py.

python analysis/circuit.py [FOLDER]. Exits with status 1 if a target is missed.
"""

import sys
from pathlib import Path

from neuromodel.studies.circuit.protocols import held_out
from neuromodel.studies.circuit.table import markdown, properties

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "results/circuit")
columns = {condition: properties(seeds) for condition, seeds in held_out(folder).items()}
(folder / "table.md").write_text(markdown(columns), encoding="utf-8")
print(markdown(columns))
sys.exit(any(row.met is False for rows in columns.values() for row in rows))
