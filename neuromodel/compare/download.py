"""Fetches the public T-maze recording from its lab's repository."""

from pathlib import Path

from neuromodel._util.cache import cache_folder
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.progress import Progress, silent
from neuromodel.io.readers.raw import extra

ADDRESS = (
    "https://raw.githubusercontent.com/vandermeerlab/vandermeerlab/fb88b01d6c521b31db940dbae88d77613cc46ae3/"
    "code-matlab/tests/io/testdata/R050-2014-04-02/"
)
CHECKSUMS = Path(__file__).with_name("tmaze.sha256")
DESCRIPTION = Path(__file__).with_name("tmaze.toml")


def fetch_tmaze(address: str = ADDRESS, progress: Progress = silent) -> Path:
    """Download what the cache lacks, check every file, and return the description beside them."""
    pooch = extra("pooch")
    pooch.get_logger().setLevel("WARNING")
    folder = cache_folder() / "tmaze"
    store = pooch.create(folder, address.rstrip("/") + "/")
    store.load_registry(CHECKSUMS)
    for done, name in enumerate(store.registry, 1):
        try:
            store.fetch(name)
        except ValueError as error:
            raise NeuromodelError(f"{name} from {address} was refused: {error}") from None
        except OSError as error:
            raise NeuromodelError(
                f"{name} could not be downloaded: {error}. Check the connection and run this again; "
                "it keeps the files that it has."
            ) from None
        progress("Downloading", done, len(store.registry))
    (folder / DESCRIPTION.name).write_bytes(DESCRIPTION.read_bytes())
    return folder / DESCRIPTION.name
