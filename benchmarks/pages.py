"""The time and size of a recording's pages, on the sessions of `replay.py`: 500 cells, 2 hours, 5,000 events.

Few shuffles are asked for, since their number changes nothing on a page. Linux only.
"""

import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from replay import write

COMMANDS = {
    "read.html": "inspect session.toml",
    "events.h5": "replay session.toml --set shuffles=100 --set surrogates=20",
    "replay.html": "report events.h5",
}

if __name__ == "__main__":
    for kind in sys.argv[1:] or ("box", "maze"):
        with TemporaryDirectory() as folder:
            with ProcessPoolExecutor(1) as pool:  # A child's peak memory starts from this process's.
                pool.submit(write, kind, Path(folder)).result()
            for output, command in COMMANDS.items():
                line = [sys.executable, "-m", "neuromodel", *command.split(), "-o", output]
                child = subprocess.Popen(line, cwd=folder, stdout=subprocess.DEVNULL)
                _, status, usage = os.wait4(child.pid, 0)
                assert status == 0
                size = Path(folder, output).stat().st_size / 1e6
                print(
                    f"{kind}, {command.split()[0]}: {usage.ru_utime + usage.ru_stime:.1f} s of CPU, "
                    f"{usage.ru_maxrss / 1e3:.0f} MB; writes {size:.1f} MB"
                )
