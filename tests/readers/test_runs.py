from neuromodel.compare.co_replay import co_replay
from neuromodel.readers import read_recording
from neuromodel.replay.detection import find_replay
from neuromodel.replay.planted import found_among


def test_a_runs_replays_are_found_from_its_spikes_alone(shortcut_run):
    quick = {"shuffles": 100, "surrogates": 20}
    found, true = find_replay(read_recording(shortcut_run.path, quick)), shortcut_run.epochs("replay")
    replays = found.spans[found.is_replay]
    assert found_among(true, found.spans) >= 0.9 * len(true)
    # The probes map only part of the arena, and a replay that leaves that part cannot be decoded.
    assert len(replays) >= 8
    assert found_among(replays, true) >= 0.9 * len(replays)
    assert co_replay(found).grid_lead_s.low > 0
