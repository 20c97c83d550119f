"""What each command does, through the Python API. `run.py` calls each function in a process of its own."""

import os
from pathlib import Path
from time import process_time

import neuromodel as nm


def start(preset: str) -> dict:
    """Everything before the first step, the compiler included."""
    marks = []

    def note(task: str, done: float, total: float) -> None:
        if task == "Calibrating":
            marks.append(process_time())

    nm.Simulation(nm.load_experiment(preset)).agent.prepare(note)
    return {"seconds": sum(os.times()[:4]), "calibrating": marks[-1] - marks[0] if marks else 0}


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
    from neuromodel.report.summary import summarise

    summarise(nm.Run(file))


def report(file: str, output: str) -> None:
    nm.write_report(file, output)


def export(file: str, output: str) -> None:
    nm.export_run(file, output)


def replay(source: str, output: str) -> dict:
    started = process_time()
    nm.save_events(nm.find_replay(recording := nm.read_recording(source)), output)
    return {"size": len(recording.spikes.times), "seconds": process_time() - started}


def compare(source: str, output: str, *options: str) -> None:
    nm.compare_recording(nm.read_recording(source), output, circuit="--no-circuit" not in options)


def sweep(file: str, output: str, _: str, workers: str) -> None:
    assert not nm.run_sweep(file, output, workers=int(workers)).failures


def demo(output: str, _: str, seed: str) -> None:
    from neuromodel.cli.demo import run_demo

    run_demo(Path(output), int(seed))
