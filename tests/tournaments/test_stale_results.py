"""The cache and the store fail closed: neither serves what a change has outdated, or damage has altered."""

import os
import subprocess
import sys
import threading

import numba
import numpy as np
import polars as pl
import pytest

import olgame as og
from olgame.adversaries import Greedy, Uniform
from olgame.agents import EWA, RWM
from olgame.core.table import Table

GAME = og.HedgeGame(2, 10)
SCRIPT = """
import collections, enum, numba, numba.extending, numpy as np, olgame as og

PART = slice(0, {k})
SETTINGS = collections.namedtuple("Settings", "part")(slice({k}, 3))
LEVEL = {k} / 10
Level = enum.Enum("Level", {{"HIGH": {k} / 10}})
TABLE = {{"level": {k} / 10}}

@numba.vectorize
def scaled(x):
    return x * {k} / 10

def looked_up(): ...

@numba.extending.overload(looked_up)
def _():
    level = TABLE["level"]
    return lambda: level

@og.compiled
def sliced(x):
    return x[PART].sum() + 10 * x[SETTINGS.part].sum()

others = [lambda x: scaled(x)[0], lambda x: Level.HIGH.value, lambda x: looked_up()]
for function in sliced, *map(og.compiled, others):
    print(function(np.ones(3)))
"""


def test_the_cache_never_runs_old_code(tmp_path):
    def run(k):
        environment = os.environ | {"OLGAME_CACHE_DIR": str(tmp_path)}
        printed = subprocess.check_output([sys.executable, "-c", SCRIPT.format(k=k)], env=environment)
        return list(map(float, printed.split()))

    assert run(1) == [21, 0.1, 0.1, 0.1]
    assert run(2) == [12, 0.2, 0.2, 0.2]


def test_players_that_differ_in_a_slice_share_no_code():
    @og.compiled
    class Hits(og.HedgeAdversary):
        part: slice

        def respond(self, weights):
            losses = np.zeros(self.game.n)
            losses[self.part] = 1
            return losses

    game = og.HedgeGame(3, 1)
    totals = [og.play(game, EWA(), Hits(part)).totals.tolist() for part in (slice(0, 1), slice(1, 3))]
    assert totals == [[1, 0, 0], [0, 1, 1]]


def test_what_the_key_cannot_read_is_neither_shared_nor_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("OLGAME_CACHE_DIR", str(tmp_path))
    for level in 1.0, 2.0:
        pointer = numba.cfunc("float64()")(lambda: level).ctypes  # noqa: B023
        assert og.compiled(lambda: pointer())() == level  # noqa: B023
    assert not list(tmp_path.iterdir())


def test_a_global_that_shares_an_attributes_name_is_no_part_of_the_key():
    scope = {"game": threading.Lock()}
    exec("def width(self): return self.game.n", scope)
    assert og.native.digest(scope["width"]).portable


def regrets(adversary, out=None, learners=("EWA",), **options):
    frame = og.tournament(GAME, learners, adversary, out=out, **{"repeats": 3, "jobs": 1} | options).frame
    assert frame["error"].drop_nulls().to_list() == []
    return frame["regret"].to_list()


class Reads(og.HedgeAdversary):
    read: object

    def respond(self, weights):
        return [self.read() * self.rng.random(), 0]


@pytest.mark.parametrize("source", ["file", "environment", "frompyfunc", "lock"])
def test_the_store_never_serves_old_matches(source, tmp_path, monkeypatch, capsys):
    def player(level):
        (tmp_path / "level").write_text(str(level))
        monkeypatch.setenv("LEVEL", str(level))
        path, ufunc, lock = str(tmp_path / "level"), np.frompyfunc(lambda x: level, 1, 1), threading.Lock()
        reads = {
            "file": lambda: np.loadtxt(path),
            "environment": lambda: float(os.environ["LEVEL"]),
            "frompyfunc": lambda: ufunc(0),
            "lock": lambda: level * (not lock.locked()),
        }
        return Reads(reads[source], name="Mine")

    for level in 0.25, 0.5, 0.5, 0.25:
        assert regrets(player(level), tmp_path / "runs") == regrets(player(level))
    readable = source in ("file", "environment")
    notices = capsys.readouterr().err
    assert notices.count("Mine has changed" if readable else "olgame cannot read") == (2 if readable else 4)
    stored = og.load(tmp_path / "runs").frame
    assert stored["adversary"].n_unique() == (3 if readable else 4)
    assert stored.filter(adversary="Mine")["regret"].to_list() == regrets(player(0.25))


def test_a_change_that_one_pairing_shows_renews_them_all(tmp_path, monkeypatch):
    class Picky(og.HedgeAdversary):
        def respond(self, weights):
            shows = weights[0] < 0.45 or self.rng.random() < 0.02
            return [float(os.environ["LEVEL"]) if shows else 0.1, 0]

    learners = [EWA(eta=0.001), EWA(eta=5)]  # the first meets the level only now and then
    for level in "0.5", "1.0":
        monkeypatch.setenv("LEVEL", level)
        fresh = regrets(Picky(), None, learners, repeats=30)
        assert regrets(Picky(), tmp_path, learners, repeats=30) == fresh
    assert len(set(fresh[:30])) > 1


def test_a_change_is_noticed_under_another_seed(tmp_path, monkeypatch):
    for seed, level in enumerate(["0.5", "1.0"]):
        monkeypatch.setenv("LEVEL", level)
        regrets(Reads(lambda: float(os.environ["LEVEL"])), tmp_path, seed=seed)
    assert og.load(tmp_path).pairs["seeds"].to_list() == [1, 1]


def test_an_unchanged_pairing_costs_one_match(tmp_path, monkeypatch):
    rivals = [Reads(lambda: 1.0), Uniform()]
    first = regrets(rivals, tmp_path, [EWA(), RWM()], repeats=10)
    begun, start = [], Table.start
    monkeypatch.setattr(Table, "start", lambda table, s, k: (begun.append(k), start(table, s, k)))
    assert regrets(rivals, tmp_path, [EWA(), RWM()], repeats=10) == first
    assert begun == [0, 0]


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("kind", ["TorchScript", "bfloat16"])
def test_a_retrained_network_is_played_anew(kind, tmp_path):
    torch = pytest.importorskip("torch")
    dtype = torch.bfloat16 if kind == "bfloat16" else torch.float32
    net = torch.nn.Linear(3, 2, dtype=dtype)
    net = torch.jit.script(net) if kind == "TorchScript" else net
    policy = og.Policy(lambda seen: net(torch.tensor(seen, dtype=dtype)).softmax(0).float().detach().numpy())
    results = []
    for weight in 0.0, 3.0:
        with torch.no_grad():
            net.bias.zero_(), net.weight.zero_(), net.weight[0, 0].fill_(weight)
        results.append(regrets(Greedy(), tmp_path, policy))
        assert results[-1] == regrets(Greedy(), None, policy)
    assert results[0] != results[1]


def test_every_flipped_bit_is_refused_by_name(tmp_path):
    og.tournament(GAME, EWA(), Uniform(), repeats=20, jobs=1, out=tmp_path)
    path = next(tmp_path.iterdir())
    whole = path.read_bytes()
    around_the_checksum = range(whole.rfind(b"olgame.checksum"), len(whole))[:120]
    for place in {*range(0, len(whole), 7), *around_the_checksum}:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << place % 8
        path.write_bytes(damaged)
        with pytest.raises(og.BadInput, match=f"{path.name} is damaged"):
            og.load(tmp_path)
    path.write_bytes(whole)
    assert len(og.load(tmp_path).frame) == len(pl.read_parquet(tmp_path)) == 20
