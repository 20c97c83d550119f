"""Every figure, run small, drawn and judged."""

import numpy as np
import pytest

from neuromodel._util.errors import NeuromodelError
from neuromodel.report.gallery import data_uri
from neuromodel.studies import paper
from neuromodel.studies.paper.figures import FIGURES
from neuromodel.studies.paper.figures.rows import average, matched, percent
from neuromodel.studies.paper.homing import Trip
from neuromodel.studies.paper.homing_maps import heat_map
from neuromodel.studies.rows import pool_all
from neuromodel.world.text_map import parse_map

SEED = 7
DOMAINS = ("discrete", "continuous")


def drawn_and_judged(name, results):
    assert len(data_uri(FIGURES[name].plot(results), dpi=40)) > 5_000
    return results, [
        name for name, one in pool_all([list(FIGURES[name].table(results))]).items() if one.met is False
    ]


def test_remapping_is_not_random():
    results, missed = drawn_and_judged("fig2", paper.conjunctive_remapping(SEED, repeats=20))
    assert not missed
    assert abs(results["r_shuffled"].mean()) < 0.1
    assert results["active"][:, 2].sum() < 0.7 * results["active_unmoved"][:, 2].sum()
    assert results["peaks"].min(-1).mean() < 0.4 < 0.95 < results["peaks_without_grid"].min()


def test_only_compositional_policies_generalise():
    pytest.importorskip("jax")
    results, _ = drawn_and_judged("fig3", FIGURES["fig3"].simulate(SEED, unseen=(150, 8), single=1))
    for case in ("discrete/unseen/3", "continuous/unseen/2"):
        assert results[f"{case}/compositional"][:, 0].mean() > 0.95
        assert results[f"{case}/location"][:, 0].mean() < 0.3
        assert results[f"{case}/walls_silenced"][:, 0].mean() < 0.85
    assert min(scores[0, 0] for name, scores in results.items() if "single" in name) > 0.9


def test_latent_learning_needs_a_working_memory():
    results, missed = drawn_and_judged("fig4", paper.latent_learning(SEED, worlds=50, steps=2000))
    assert not missed
    assert np.nanmean(results["no_latent"][:, 0]) < 0.92
    assert np.nanmean(results["no_recall"][:, 0]) < 0.92


def test_noisy_path_integration_spoils_what_memory_holds():
    assert (
        0.1 < np.nanmean(paper.latent_learning(SEED, worlds=5, steps=300, noise=0.05)["latent"][:, 0]) < 0.9
    )


def test_one_replay_visit_suffices_unless_it_is_scrambled():
    results, missed = drawn_and_judged("fig5b", paper.replay_credit(SEED))
    assert not missed
    assert results["scrambled"][:, 0].mean() < 0.3


def test_homing_maps():
    results, _ = drawn_and_judged("fig5ef", FIGURES["fig5ef"].simulate(SEED, trials=8))
    for domain in DOMAINS:
        assert results[f"{domain}/walk/integrator"][:, 0].max() == 0
        assert results[f"{domain}/unconfined/integrator"][0].max() == 0
        assert results[f"{domain}/walk/replay"].mean() < 0.6 * results[f"{domain}/walk/integrator"].mean()
        assert results[f"{domain}/replays/memory"].mean() < 0.5 * results[f"{domain}/replays/q"].mean()
        assert results[f"{domain}/replays/q"][9].mean() < 0.6 * results[f"{domain}/replays/q"][0].mean()


def test_walking_memories_give_the_discrete_gain_and_replay_the_continuous():
    def replay_share(domain, walk, trials):
        trips = [Trip("integrator", walk), Trip("memory", walk), Trip("memory", walk, 5)]
        alone, memory, replay = heat_map(domain, trips, SEED, trials).mean((1, 2))
        return (memory - replay) / (alone - replay)

    assert replay_share("discrete", 25, 100) < 0.25
    assert replay_share("continuous", 50, 20) > 0.4


def test_the_seven_optimal_replays_match_the_reference():
    results, missed = drawn_and_judged("fig6", paper.optimal_replays(SEED, worlds=1))
    assert not missed
    assert [bool(results[f"c{turn}_barrier/consolidates"]) for turn in (1, 2, 3)] == [False, False, True]


def test_one_between_room_replay_gives_the_policy():
    results, missed = drawn_and_judged("fig7", paper.rooms_on_a_loop(SEED, worlds=5))
    assert not missed
    assert results["replayed"][:, 0, 1].mean() < 0.5
    assert results["scrambled"][:, 1].mean() < 0.9


def test_experiments_take_a_users_mazes():
    maze = parse_map("....\n.##.\n.R..")
    assert paper.replay_credit(SEED, [maze, maze])["memory_random"][:, 0].tolist() == [1, 1]
    with pytest.raises(NeuromodelError, match="same shape"):
        paper.latent_learning(SEED, [maze, parse_map("R.")])
    with pytest.raises(NeuromodelError, match="Did you mean 'discrete'"):
        paper.homing_errors("discreet", SEED)


def test_a_reference_can_be_missed():
    samples = np.random.default_rng(0).normal(0.5, 0.1, 400)
    rows = [matched(average(str(mean), samples), mean, 100) for mean in (0.52, 0.56)]
    rows += [matched(percent(str(mean), samples), mean, 100) for mean in (52, 56)]
    assert [one.met for one in pool_all([rows]).values()] == [True, False, True, False]
