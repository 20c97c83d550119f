"""Writes each figure with its table, and one self-contained page that gathers them."""

from base64 import b64encode
from dataclasses import asdict
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import writing
from neuromodel._util.pages import render
from neuromodel.studies.paper.figures import FIGURES
from neuromodel.studies.paper.tables import Row


def publish(stem: str | Path, figure: Figure, rows: list[Row]) -> None:
    """Write STEM.png and STEM.csv, replacing older ones."""
    with writing(Path(f"{stem}.png"), overwrite=True) as draft:
        figure.savefig(draft, format="png", dpi=130)
    with writing(Path(f"{stem}.csv"), overwrite=True) as draft:
        pd.DataFrame(map(asdict, rows)).to_csv(draft, index=False)


def write_page(folder: str | Path) -> Path:
    """Gather the figures published in ``folder`` into its index.html."""
    sections = []
    for name, figure in FIGURES.items():
        image, table = Path(folder, f"{name}.png"), Path(folder, f"{name}.csv")
        if not (image.exists() and table.exists()):
            raise NeuromodelError(f"{image} or its table is missing. Run analysis/{name}.py first.")
        rows = pd.read_csv(table, dtype=str, keep_default_na=False).to_dict("records")
        sections.append(
            {
                "name": name,
                "title": figure.TITLE,
                "caption": figure.CAPTION,
                "image": b64encode(image.read_bytes()).decode(),
                "rows": rows,
                "checks": sum(bool(row["verdict"]) for row in rows),
                "met": sum(row["verdict"] == "met" for row in rows),
            }
        )
    page = Path(folder, "index.html")
    with writing(page, overwrite=True) as draft:
        draft.write_text(render("studies/paper/page.html", sections=sections), encoding="utf-8")
    return page
