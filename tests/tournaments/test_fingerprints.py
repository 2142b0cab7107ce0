import os
import random
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

import olgame as og
from olgame.adversaries import Replay, WorstCase
from olgame.agents import EWA
from olgame.tournaments.provenance import identify

EVERYONE = """
import sys
import numpy as np
import olgame as og
from olgame.adversaries import Replay, WorstCase
from olgame.agents import EWA
from olgame.catalogue import everyone
from olgame.tournaments.provenance import identify

WORDS = {"one", "two", "three"}

def act(observation):
    return np.ones(2) / len(WORDS) * ("a" in {"a", "b", "c"})

@og.compiled
class Mine(og.HedgeAdversary):
    def respond(self, weights):
        return weights

games = [cls(2, 10) for cls in og.games.GAMES.values()] + [og.ExpertsGame(2, 10, lambda p, y: abs(p - y))]
parts = [player for game in games for side in ("learner", "nature") for player in everyone(game, side)]
rivals = [Replay(np.ones((10, 2))), og.Policy(act), WorstCase(), Mine()]
if sys.argv[1] == "after a tournament":
    errors = og.tournament(games[0], EWA(), rivals, jobs=1).failures["error"].to_list()
    assert not errors, errors
    parts.reverse()
print(*sorted(f"{type(part).__name__}:{identify(part)[0]}" for part in games + parts + rivals))
"""


def test_ids_are_the_same_in_a_fresh_process():
    def ids(hash_seed, when):
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        return subprocess.check_output([sys.executable, "-c", EVERYONE, when], env=environment).split()

    assert ids("1", "at once") == ids("2", "after a tournament")


@pytest.mark.parametrize(
    "make",
    [
        lambda: np.random.default_rng(1),
        np.random.default_rng,
        lambda: np.random.rand,
        lambda: random.uniform,
        lambda: stats.norm,
        lambda: pytest.importorskip("pandas").DataFrame({"loss": [0.5, 1.0]}),
    ],
    ids=["seeded", "unseeded", "np.random", "random", "scipy", "pandas"],
)
def test_a_player_with_an_everyday_object_keeps_its_id(make):
    def identity():
        held = make()
        np.random.random(), random.random()  # noqa: NPY002
        return identify(og.Policy(lambda observation: held))

    assert identity() == identity()


def test_a_model_that_holds_its_environment_keeps_its_id():
    env = gym.make("olgame/Hedge-v0", game=og.HedgeGame(2, 5))
    env.reset(seed=0)
    policy = og.Policy(lambda observation: env)
    assert identify(policy) == identify(policy)


def test_a_seed_that_the_user_chose_counts():
    generators = map(np.random.default_rng, [1, 2, None])
    assert len({identify(og.Policy(lambda observation, dice=dice: dice)) for dice in generators}) == 3


def test_games_parameters_and_data_count():
    data = np.zeros((5000, 2))
    changed = data.copy()
    changed[2500, 1] = 1e-12
    parts = [
        *og.sweep(og.HedgeGame, n=[2, 3], horizon=[5, 6], sample=[False, True]),
        *og.sweep(
            og.ExpertsGame, n=2, horizon=5, loss=["square", "absolute", lambda p, y: 0, lambda p, y: 1]
        ),
        *og.sweep(EWA, eta=[None, 0.1, 0.1 + 1e-16]),
        *(Replay(data), Replay(changed), WorstCase()),
        *(og.Policy(lambda observation, k=k: [k, 1]) for k in (0, 1)),
    ]
    assert len(set(map(identify, parts))) == len(parts)


# Each is the top of a player's file, and then the value that it plays. X changes, there or in a helper.
CHANGES = {
    "source": ("", "X"),
    "global": ("LEVEL = X", "LEVEL"),
    "container": ("TABLE = {'a': [{X}]}", "max(TABLE['a'][0])"),
    "instance": ("import types\nTHING = types.SimpleNamespace(a=X)", "THING.a"),
    "closure": ("f = (lambda a: lambda: a)(X)", "f()"),
    "partial": ("import functools\nf = functools.partial(min, X)", "f(1)"),
    "cached": ("import functools\nf = functools.cache(lambda: X)", "f()"),
    "function attribute": ("def f(): pass\nf.a = X", "f.a"),
    "mask": ("import numpy as np\nA = np.ma.array([0, 1], mask=[X > 0.3, 0])", "A.mean()"),
    "frame": ("import polars as pl\nA = pl.DataFrame({'a': [X]})", "A['a'][0]"),
    "library object": ("import re\nf = re.compile('X').sub", "float(f('0', 'X'))"),
    "helper": ("import helper", "helper.f()"),
    "helper handed on": ("import helper\ndef call(module): return module.f()", "call(helper)"),
    "helper by getattr": ("import helper", "getattr(helper, 'f')()"),
    "late import": ("def g():\n    from helper import f\n    return f()", "g()"),
    "nested import": ("def g():\n def h():\n  import helper\n  return helper.f()\n return h()", "g()"),
    "package": ("def g():\n    from kit import inner\n    return inner.f()", "g()"),
}  # fmt: skip


@pytest.mark.parametrize("change", CHANGES)
def test_all_that_a_player_reaches_counts(change, tmp_path, monkeypatch):
    top, value = CHANGES[change]
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "kit").mkdir()

    def id_with(x):
        for path in "helper.py", "kit/inner.py":
            (tmp_path / path).write_text(f"LEVEL = {x}\ndef f(): return LEVEL")
        source = f"{top}\nclass Mine(og.HedgeAdversary):\n    def respond(self, w): return [{value}, 0]"
        names = {"og": og, "__name__": "__main__"}
        exec(source.replace("X", x), names)
        try:
            return identify(names["Mine"]())
        finally:
            for name in "helper", "kit", "kit.inner":
                sys.modules.pop(name, None)

    assert id_with("0.25") == id_with("0.25") != id_with("0.5")
