import json

import numpy as np
import pytest

from neuromodel._util.errors import NeuromodelError
from neuromodel.world.description import load_world

MAP = "S..#.\n.###.\n.....\n#...R\n"
ARENA = "[world]\ngoal = [0.5, 0.8]\n"


def rooms(*maps):
    return f"[world]\nmap = {json.dumps(maps)}"


def load(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return load_world(folder / name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.txt", MAP),
        ("windows.txt", "\ufeff" + MAP.replace("\n", "\r\n")),
        ("typed.txt", "\n\n" + MAP.lower().replace("\n", "  \n\n\t").replace(".", ". ")),
        ("goal.map", MAP.replace("R", "G")),
        ("maze.TOML", f'[world]\nmap = """\n  {MAP}"""'),
    ],
)
def test_a_map_means_the_same_however_it_is_typed(tmp_path, name, text):
    maze = load(tmp_path, name, text)
    assert (maze.shape, maze.reward, maze.start) == ((4, 5), (3, 4), (0, 0))
    assert maze.walls.tolist() == [[[1, 1], [1, 3]], [[0, 3], [1, 3]], [[3, 0], [3, 0]]]


def test_an_arena_and_a_loop(tmp_path):
    course = load(tmp_path, "a.toml", ARENA + "size = [2, 1]\nwalls = [[[0.2, 0.4], [1.5, 0.6]]]")
    assert course.route(np.array([0.5, 0.1]))[0] > 0.9
    assert load(tmp_path, "r.toml", rooms("...\nF.B", "R.\n..\nFB")).rewarded == 1


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.txt", "..R\n..", "ragged: row 2 has 2 cells"),
        ("m.txt", "S#R", "no route"),
        ("m.txt", "R#.", "no route to the reward from row 1, column 3"),
        ("w.toml", ARENA + "walls = [[[0, 0.4], [1, 0.6]]]", "no route"),
        ("m.txt", "..?R", "unknown symbol '\\?'"),
        ("m.txt", "...", "0 rewards"),
        ("m.txt", "R" + "." * 300, "more than 200"),
        ("w.toml", "[world", "not valid TOML"),
        ("w.toml", "[maze]\nmap = 'R.'", r"no \[world\] table"),
        ("w.toml", ARENA + "wall = []", "Did you mean 'walls'"),
        ("w.toml", "[world]", "'goal' is missing"),
        ("w.toml", "[world]\ngoal = [nan, 0.5]", "finite"),
        ("w.toml", "[world]\ngoal = [50, 80]", "outside the border"),
        ("w.toml", ARENA + "walls = [[[0.2, 0.8], [0.8, 0.8]]]", "inside a wall"),
        ("w.toml", ARENA + "walls = [[[20, 50], [80, 50]]]", "leaves the arena"),
        ("w.toml", ARENA + "walls = [[[0.2, 0.5], [0.2, 0.5]]]", "no length"),
        ("w.toml", ARENA + "start = [0.5, 0.1]\nwalls = [[[0, 0.4], [1, 0.6]]]", "no route"),
        ("w.toml", ARENA + "map = 'R.'", "Mark it on the map"),
        ("w.toml", rooms("F.B", "F.B"), "0 rewards"),
        ("w.toml", rooms("F.B", "R.B"), "needs the doors"),
    ],
)
def test_bad_worlds_are_refused_with_the_cause(tmp_path, name, text, cause):
    with pytest.raises(NeuromodelError, match=f"{name}.*{cause}"):
        load(tmp_path, name, text)


def test_one_file_serves_the_paper_and_a_simulation(tmp_path, simulate):
    phases = 'phases = [{kind = "follow", through = ["goal"]}]\nagent = "abstract"\n'
    maze = load(tmp_path, "both.toml", phases + '[world]\nmap = """\n..R..\n.....\n.###.\n..S..\n"""')
    run = simulate(tmp_path / "both.toml")
    assert (maze.shape, maze.graph.distance[maze.state(maze.start)]) == ((4, 5), 7)
    np.testing.assert_allclose(run.arena.size, [0.5, 0.4])
    np.testing.assert_allclose(run.arena.walls, [[[0.1, 0.15], [0.4, 0.15]]])
    np.testing.assert_allclose(run.behaviour.positions[[0, -1]], [[0.25, 0.05], [0.25, 0.35]])
    assert run.behaviour.length > 0.45
