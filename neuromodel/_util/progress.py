"""How long work reports on itself."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

Progress = Callable[[str, float, float], None]
"""Called with the name of a task, the amount done and the amount expected."""

LOG_EVERY = 10.0
"""Seconds between lines of progress where standard error is a file."""


def silent(task: str, done: float, total: float) -> None:
    """Report nothing."""


@contextmanager
def progress_bars(own: Progress | None = None) -> Iterator[Progress]:
    """Bars with the time left on standard error, unless the caller has its own way to report."""
    if own:
        yield own
        return
    from rich import console, progress  # Slow to import, and most callers of this module only need the type.

    screen = console.Console(stderr=True)
    live = screen.is_terminal or screen.is_jupyter
    columns = ("{task.description:<14}", progress.BarColumn(), progress.TaskProgressColumn())
    remaining = progress.TimeRemainingColumn(elapsed_when_finished=True)
    bars = progress.Progress(*columns, remaining, console=screen, redirect_stdout=False)
    logged = monotonic()

    def report(task: str, done: float, total: float) -> None:
        nonlocal logged
        if not bars.tasks or bars.tasks[-1].description != task or done < bars.tasks[-1].completed:
            bars.add_task(task, total=total)
        bar = bars.tasks[-1]
        bars.update(bar.id, completed=done, total=total)
        if not live and monotonic() - logged > LOG_EVERY and bar.time_remaining:
            screen.print(f"{task}: {bar.percentage:.0f}%, {bar.time_remaining:.0f} s left")
            logged = monotonic()

    with bars:
        yield report
