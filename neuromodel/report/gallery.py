"""The figures of a page, which it embeds, and which can also be saved as files of their own."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imsave
from numpy.typing import NDArray

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_free
from neuromodel.plots.figures import Drawn, check_format, figure_of, save
from neuromodel.plots.style import STYLE, WIDTH


def data_uri(figure: Figure | NDArray[np.uint8], dpi: int = 120) -> str:
    """A figure, or its pixels, as the source of an image."""
    buffer, options = io.BytesIO(), {"quality": 92, "method": 2}
    if isinstance(figure, Figure):
        figure.savefig(buffer, format="webp", dpi=dpi, pil_kwargs=options)
    else:
        imsave(buffer, figure, format="webp", pil_kwargs=options)
    return "data:image/webp;base64," + base64.b64encode(buffer.getvalue()).decode()


def blank(width: float = WIDTH, height: float = 4) -> Axes:
    """For a plot to draw on. Pyplot does not know the figure, so no window opens and none must be closed."""
    return Figure((width, height)).add_subplot()


@dataclass
class Gallery:
    figures: dict[str, Figure] = field(default_factory=dict)

    def add(self, name: str, figure: Figure | Drawn) -> str:
        """Keep a figure under the name that its file would have, and return the source of its image."""
        self.figures[name] = figure_of(figure)
        return data_uri(self.figures[name])


def check_figures(folder: str | Path | None, figure_format: str | None) -> None:
    if figure_format is not None:
        check_format(figure_format)
        if folder is None:
            raise NeuromodelError("A format for the figures needs a folder to save them in. Give --figures.")
    if folder is not None and Path(folder).exists() and not Path(folder).is_dir():
        raise NeuromodelError(f"{folder} is a file. Give the name of a folder for the figures.")


@contextmanager
def gallery(
    folder: str | Path | None, figure_format: str | None, overwrite: bool, inputs: Sequence[Path] = ()
) -> Iterator[Gallery]:
    """Draw in the style of the pages. On success, the figures are saved in ``folder``, if there is one."""
    check_figures(folder, figure_format)
    with rc_context(STYLE):
        yield (kept := Gallery())
        if folder is not None:
            files = [Path(folder, f"{name}.{figure_format or 'svg'}") for name in kept.figures]
            for file in files:
                check_free(file, overwrite, inputs)
            for file, figure in zip(files, kept.figures.values(), strict=True):
                save(figure, file, overwrite=overwrite)
