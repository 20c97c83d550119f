"""Nested plain data in an NPZ file, without pickles."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from neuromodel._util.files import writing


def save_checkpoint(path: Path, state: Mapping[str, Any]) -> None:
    arrays: dict[str, Any] = {}

    def set_aside(array: Any) -> dict[str, str]:
        arrays[name := str(len(arrays))] = array
        return {"__array__": name}

    tree = np.frombuffer(json.dumps(state, default=set_aside).encode(), np.uint8)
    with writing(path, overwrite=True) as draft, draft.open("wb") as file:
        np.savez(file, tree=tree, **arrays)


def load_checkpoint(path: Path) -> dict[str, Any]:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        return json.loads(
            arrays["tree"].tobytes(),
            object_hook=lambda node: arrays[node["__array__"]][()] if "__array__" in node else node,
        )
