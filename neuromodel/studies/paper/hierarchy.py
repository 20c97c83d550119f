"""Fig 7b, c: composition and replay across rooms on a loop (Methods 8)."""

from copy import deepcopy
from itertools import product
from pathlib import Path

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.seeds import stream
from neuromodel.abstract.room_agent import BACK, FORWARD, REWARD, RoomAgent
from neuromodel.planners.walks import walk
from neuromodel.policy.learned import SHIPPED, LearnedPolicy, load_policy
from neuromodel.policy.rollouts import STEP_LIMIT
from neuromodel.policy.states import room_vectors
from neuromodel.studies.paper.results import Results, flattened
from neuromodel.world.rooms import RoomLoop, random_rooms

EXPLORATION = 3000
ONE_DOOR = np.array([[1.0, 0.0]])


def _scores(loop: RoomLoop, actions: Ints, states: Ints) -> list[float]:
    """The shares of ``states`` with an optimal move, and from which the rollout reaches the reward."""
    arrived = np.isfinite(loop.graph.steps_to_goal(actions, STEP_LIMIT))
    return [loop.graph.optimal[states, actions[states]].mean(), arrived[states].mean()]


def _replayed_actions(agent: RoomAgent, policy: LearnedPolicy, scramble: bool = False) -> Ints:
    """The moves that memory gives in every state, before and after each step of one between-room replay."""
    replay, tables = agent.replay_loop(), [agent.recalled()]
    for _ in agent.loop.rooms[1:]:
        replay.step(ONE_DOOR, vector_steps=ONE_DOOR * agent.rng.choice([-1, 1]) if scramble else None)
        tables.append(agent.recalled())
    return np.array([policy(table).argmax(1) for table in tables])


def _one_world(policy: LearnedPolicy, rng: np.random.Generator) -> tuple[Results, Results]:
    loop = random_rooms(rng)
    graph, agent = loop.graph, RoomAgent(loop, rng)
    agent.explore(walk(graph.moves, graph.legal, np.array([0]), EXPLORATION, rng)[:, 0], reward=False)
    # A door's cell is stood on only after a teleport, so walking alone never binds the other door to it.
    for room, door in product(range(len(loop.rooms)), (FORWARD, BACK)):
        agent.replay_within(room, door, replays=10)
    agent.explore(np.array([graph.goal]), reward=True)
    agent.replay_within(loop.rewarded, REWARD)
    scrambled = _replayed_actions(deepcopy(agent), policy, scramble=True)[-1]
    replayed, given = _replayed_actions(agent, policy), policy(room_vectors(loop)).argmax(1)
    elsewhere = np.flatnonzero(graph.positions[:, 0] != loop.rewarded)
    scores = {
        "given": _scores(loop, given, graph.starts),
        "replayed": [_scores(loop, actions, elsewhere) for actions in replayed],
        "scrambled": _scores(loop, scrambled, elsewhere),
    }
    actions = np.array([given, *replayed])
    optimal: Floats = graph.optimal[np.arange(len(given)), actions].astype(float)
    return scores, {
        "positions": graph.positions,
        "objects": loop.objects,
        "actions": actions,
        "optimal": optimal,
    }


def rooms_on_a_loop(seed: int, worlds: int = 100, folder: str | Path = SHIPPED) -> Results:
    """Pairs of (optimal move, arrival), one row a world. No move is masked.

    ``given`` hands the policy the true state. ``replayed`` reads the state from memory in the
    unrewarded rooms, after 0 to 4 steps of one between-room replay. In ``scrambled``
    the room code takes unrelated steps.
    """
    policy = load_policy("rooms", folder)
    runs = [_one_world(policy, stream(seed, "rooms", index)) for index in range(worlds)]
    results = {name: np.array([scores[name] for scores, _ in runs]) for name in runs[0][0]}
    return results | flattened({"example": runs[0][1]})
