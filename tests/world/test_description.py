import numpy as np
import pytest

from neuromodel._util.errors import NeuromodelError
from neuromodel.world.description import load_world

MAP = "S..#.\n.###.\n.....\n#...R\n"
ROOM = "[[room]]\nshape = [3, 5]\nforward = [1, 1]\nback = [1, 3]\n"
ARENA = "[arena]\ngoal = [0.5, 0.8]\n"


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
        ("maze.TOML", f'[maze]\nmap = """\n  {MAP}"""'),
    ],
)
def test_a_map_means_the_same_however_it_is_typed(tmp_path, name, text):
    maze = load(tmp_path, name, text)
    assert (maze.shape, maze.reward, maze.start) == ((4, 5), (3, 4), (0, 0))
    assert maze.walls.tolist() == [[[1, 1], [1, 3]], [[0, 3], [1, 3]], [[3, 0], [3, 0]]]


def test_an_arena_and_a_loop(tmp_path):
    course = load(tmp_path, "a.toml", ARENA + "size = [2, 1]\nwalls = [[[0.2, 0.4], [1.5, 0.6]]]")
    assert course.route(np.array([0.5, 0.1]))[0] > 0.9
    assert load(tmp_path, "r.toml", ROOM + ROOM + "reward = [0, 0]").rewarded == 1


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
        ("w.toml", "[maze", "not valid TOML"),
        ("w.toml", "[Maze]\nmap = 'R.'", "Did you mean 'maze'"),
        ("w.toml", ARENA + "wall = []", "Did you mean 'walls'"),
        ("w.toml", "[arena]", "'arena.goal' is missing"),
        ("w.toml", "[arena]\ngoal = [nan, 0.5]", "finite"),
        ("w.toml", "[arena]\ngoal = [50, 80]", "outside the border"),
        ("w.toml", ARENA + "walls = [[[0.2, 0.8], [0.8, 0.8]]]", "inside a wall"),
        ("w.toml", ARENA + "walls = [[[20, 50], [80, 50]]]", "leaves the arena"),
        ("w.toml", ARENA + "walls = [[[0.2, 0.5], [0.2, 0.5]]]", "no length"),
        ("w.toml", ARENA + "start = [0.5, 0.1]\nwalls = [[[0, 0.4], [1, 0.6]]]", "no route"),
        ("w.toml", ARENA + ROOM, "one world"),
        ("w.toml", ROOM + ROOM, "Exactly one room"),
        ("w.toml", ROOM + ROOM + "reward = [1, 1]", "a cell each"),
    ],
)
def test_bad_worlds_are_refused_with_the_cause(tmp_path, name, text, cause):
    with pytest.raises(NeuromodelError, match=f"{name}.*{cause}"):
        load(tmp_path, name, text)
