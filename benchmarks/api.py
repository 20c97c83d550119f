"""What each command does, through the Python API. `run.py` calls each function in a process of its own."""

from pathlib import Path
from time import process_time

import neuromodel as nm


def start(preset: str) -> dict:
    """Everything before the first step."""
    marks = []

    def note(task: str, done: float, total: float) -> None:
        if task == "Calibrating":
            marks.append(process_time())

    nm.Simulation(nm.load_experiment(preset)).agent.prepare(note)
    return {"calibrating": marks[-1] - marks[0] if marks else 0}


def simulate(file: str, output: str) -> dict:
    marks = []

    def note(task: str, done: float, total: float) -> None:
        if not marks and task not in ("Compiling", "Calibrating"):
            marks.append(process_time())

    simulation = nm.Simulation(nm.load_experiment(file))
    duration = simulation.run(output, overwrite=True, progress=note).duration
    return {
        "duration": duration,
        "size": duration,
        "seconds": process_time() - marks[0],
        "estimated_seconds": simulation.forecast.seconds,
        "estimated_megabytes": simulation.forecast.memory_bytes / 1e6,
    }


def init(preset: str) -> None:
    from neuromodel.settings.reference import commented

    commented(nm.load_experiment(preset))


def info(file: str) -> None:
    from neuromodel.summary import summarise

    summarise(nm.Run(file))


def report(file: str, output: str) -> None:
    nm.write_report(file, output)


def export(file: str, output: str) -> None:
    nm.export_run(file, output)


def replay(source: str, output: str) -> dict:
    from neuromodel.readers import read_recording
    from neuromodel.replay.detection import find_replay
    from neuromodel.replay.output import save_events

    started = process_time()
    save_events(find_replay(read_recording(source)), output)
    seconds = process_time() - started
    with (Path(source) / "spikes.csv").open() as rows:
        return {"size": sum(1 for _ in rows) - 1, "seconds": seconds}


def compare(source: str, output: str, *options: str) -> None:
    from neuromodel.compare import comparison
    from neuromodel.readers import read_recording

    comparison.compare(read_recording(source), output, circuit="--no-circuit" not in options)


def sweep(file: str, output: str, _: str, workers: str) -> None:
    assert not nm.run_sweep(file, output, workers=int(workers)).failures


def demo(output: str, _: str, seed: str) -> None:
    from neuromodel.demo import run_demo

    run_demo(Path(output), int(seed))
