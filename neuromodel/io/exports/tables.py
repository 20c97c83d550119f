"""A folder of CSV files in seconds and metres, which `neuromodel replay` also reads."""

import shutil
from pathlib import Path
from secrets import token_hex

import numpy as np
import pandas as pd

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_absent
from neuromodel.io.exports import protocol
from neuromodel.io.exports.sample import Sample
from neuromodel.measures.trials import score_trials

ABOUT = "SIMULATED.txt"
TABLES = ("spikes", "units", "position", "epochs", "objects", "walls", "truth_replays", "truth_replay_path")


def check_folder(folder: Path, overwrite: bool) -> None:
    """Only an empty folder or an earlier export, with nothing else in it, is ever replaced."""
    if folder.is_dir() and not any(folder.iterdir()):
        return
    check_absent(folder, overwrite)
    own = {ABOUT, *(f"{name}.csv" for name in (*TABLES, "interventions", "outline", "trials"))}
    if folder.exists() and not ((folder / ABOUT).is_file() and {f.name for f in folder.iterdir()} <= own):
        raise NeuromodelError(f"{folder} holds more than an earlier export. Choose a new folder.")


def write_tables(sample: Sample, folder: Path, overwrite: bool) -> None:
    order = np.argsort(sample.times, kind="stable")
    tracking = sample.tracking
    rooms = {} if tracking.rooms is None else {"room": tracking.rooms}
    tables = {
        "spikes": pd.DataFrame({"unit": sample.spike_units[order], "time": sample.times[order].round(9)}),
        "units": sample.units.reset_index(),
        "position": protocol.as_table(tracking.path).assign(**rooms),
        "epochs": protocol.epochs(sample.run),
        **{name: table for name, (table, _) in protocol.tables(sample.run).items()},
    }
    if len(trials := score_trials(sample.run)):
        tables["trials"] = trials
    folder = folder.resolve()
    draft = folder.with_name(f"{folder.name}.{token_hex(4)}.partial")
    draft.mkdir(parents=True)
    earlier = draft.with_suffix(".earlier")
    try:
        (draft / ABOUT).write_text(sample.provenance, encoding="utf-8")
        for name, table in tables.items():
            table.to_csv(draft / f"{name}.csv", index=False)
        check_folder(folder, overwrite)
        if folder.exists():
            folder.rename(earlier)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    shutil.rmtree(earlier, ignore_errors=True)
