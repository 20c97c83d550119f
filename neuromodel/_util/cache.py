"""Where compiled code and calibrations are kept between runs."""

import atexit
import hashlib
import os
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """``$NEUROMODEL_CACHE``, or else the user's cache. File locks fail on network drives: keep it local."""
    return Path(os.environ.get("NEUROMODEL_CACHE") or user_cache_path("neuromodel"))


def cached_file(section: str, name: str, build: Callable[[Path], object]) -> Path:
    """The cache's file of this name. If it is missing or damaged, ``build`` writes it to the path given."""
    return cached_files(section, [name], lambda drafts: build(drafts[name]))[name]


def cached_files(
    section: str, names: Collection[str], build: Callable[[dict[str, Path]], object]
) -> dict[str, Path]:
    """Files of the cache, each checked against its checksum.

    One call of ``build`` writes all that are missing or damaged. Of processes that start together, one builds
    and the rest read its result. What a read-only cache lacks goes to the user's own, or else to a folder
    that lasts as long as this process.
    """
    from filelock import FileLock  # Slow to import, and most callers of this module only want the folder.

    found: dict[str, Path] = {}

    def missing_after(folder: Path) -> list[str]:
        found.update({name: folder / name for name in names if name not in found and _sound(folder / name)})
        return sorted(set(names) - set(found))

    for folder in (root / section for root in _roots()):
        if not missing_after(folder):
            break
        try:
            folder.mkdir(parents=True, exist_ok=True)
            held, drafts = FileLock(folder / "lock").acquire(), TemporaryDirectory(dir=folder)
        except OSError:
            continue
        with held, drafts:
            if new := {name: Path(drafts.name) / name for name in missing_after(folder)}:
                build(new)
            for name, draft in new.items():
                draft.with_name(f"{name}.sha256").write_bytes(_checksum(draft))
                draft.with_name(f"{name}.sha256").replace(folder / f"{name}.sha256")
                found[name] = draft.replace(folder / name)
        break
    return found


def _roots() -> Iterator[Path]:
    yield cache_folder()
    yield user_cache_path("neuromodel")
    yield _temporary()


@cache
def _temporary() -> Path:
    folder = mkdtemp(prefix="neuromodel-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _checksum(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).hexdigest().encode()


def _sound(path: Path) -> bool:
    with suppress(OSError):
        return path.with_name(f"{path.name}.sha256").read_bytes() == _checksum(path)
    return False
