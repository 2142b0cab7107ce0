"""Where Numba would differ from Python or NumPy, compiled code does as they do, or points at the line."""

import functools
import math
import pickle
import random
import re
import warnings

import cloudpickle
import gymnasium
import numba
import numpy as np
import pytest

import olgame as og
from olgame.agents import EWA

GAME = og.HedgeGame(3, 4)
WEIGHTS = np.array([0.125, 0.5, 0.375])
SOURCE = """class Lines(og.HedgeAdversary):
    case: int = 0
    k: int = 3
    level: float = 0.285
    means: tuple = (0.1, 0.2, 0.3)
    a: og.Vector = og.state()
    b: og.Vector = og.state()
    never: og.Vector = og.state()
    loose: np.ndarray = og.state()
    table: og.Matrix = og.state()
    kept: float = og.state()
    seen: float = og.state()

    def reset(self):
        self.a, self.table = np.ones(3), np.ones((3, 3))

    def step(self):
        self.a += 1.0
        return 0.5

    @property
    def stepped(self):
        return self.step()

    def column(self):
        return self.table[:, 1]

    def respond(self, w):
        x, k, zero = w.copy(), self.k, 0.0 * self.t
{}
        return w
"""
FIRST_LINE = SOURCE.splitlines().index("{}") + 1


def halved(x):
    while (size := x.sum()) > 0.1:
        x = x / (2 + size)
    return size


def late(flag):
    if flag:
        value = 0.5
    return value


def applied(function, value):
    return function(value)


@numba.njit
def hashed(k):
    return (k * 6364136223846793005 + 2) % 8


@numba.njit
def noise():
    return np.random.rand()  # noqa: NPY002


@numba.extending.register_jitable
def hidden_noise():
    return random.random()


def both(*lines):
    """A plain class and a compiled one, which run the line that `case` picks."""
    body = "\n".join(f"        if self.case == {case}: {line}" for case, line in enumerate(lines))
    scope = dict(globals())
    exec(compile(SOURCE.format(body), "<lines>", "exec"), scope)
    return scope["Lines"], og.compiled(type("Lines", (scope["Lines"],), {}))


def seen(player):
    live = player.start(GAME)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        live.respond(WEIGHTS)
    return live.seen


SAME = [
    "self.seen = (((x > 0.2) + (x > 0.4)) / 2).sum()",
    "self.seen = ((x > 0.2) * (x > 0.1) + (x > 0.4) + 0.0)[1]",
    "self.seen = (k > 1) + (k > 2)",
    "self.seen = pow(3, -k) + 2**-k + k**-2",
    "self.seen = 2 + (1 >> 64 + k) + (-8 >> 64 + k)",
    "self.seen = round(self.level, 2) + round(0.015 * (k - 2), 2) + round(250.0 * k, -2)",
    "self.seen = round(x[0] * 0 + 0.015, 2)",
    "self.seen = x[0] / zero",
    "self.a = np.full(3, 0); self.a[0] = 0.75; self.seen = self.a[0]",
    "self.a = x > 0.2; self.seen = (self.a + self.a).sum()",
    "np.ascontiguousarray(self.a)[0] = 7.0; self.seen = self.a[0]",
    "self.table[1:2, :].ravel()[0] = 7.0; self.seen = self.table[1, 0]",
    "self.a = (x * 2)[::-1]; self.a = self.a[::-1]; self.seen = self.a[0]",
    "np.add(x[:-1], x[1:], x[1:]); self.seen = x[2]",
    "np.minimum(x[::-1], 0.3, out=x); self.seen = x[2]",
    "self.seen = (self.a * 0.25 + self.step())[0]",
    "self.seen = (-self.a - self.stepped)[0]",
    "self.seen = sum([2**-j + late(True) for j in range(k)])",
    "self.seen = applied(lambda j: 2**-j, k)",
    "self.seen = hashed(k)",
    "self.seen = (y := x * 2)[0] + ((v := x * 3) + v + y)[1]",
    "one, two = (s := x[0] / 2), (s := x[1] / 2); self.seen = one - two - s",
    "self.seen = halved(x)",
    "applied(lambda v: v, self.a)[0] = [7.0 for _ in range(k)][0]; self.seen = self.a[0]",
    "x.flat[1] = 2.0; self.seen = x.flat[1] + w.flat[0]",
    "self.seen = float(x[0] > 0) + float(k > 5) + int(x[1] > 0) + float(k) + min(1, float('inf'))",
    "self.seen = np.clip(x[0], 0.25, 1) + np.clip(k, 0, 2.5) + np.clip(k, 0, 2) + np.clip(x[1], 1, 0.75)",
    "self.seen = np.isnan(np.clip(np.nan + zero, 0, 1)) + 0.0",
    "self.seen = np.clip(x, None, w / 2)[0] + x.clip(0.25)[0] + np.median(w) + sorted([x[1], x[0]])[0]",
]
RAISE = [
    ("self.seen = x[x[1:] > 0].sum()", IndexError),
    ("x[np.ones(4) < 0] = 0.0", IndexError),
    ("self.table[:, x[1:] > 0] = 0.0", IndexError),
    ("self.seen = late(k > 5)", UnboundLocalError),
    ("self.seen = self.never.sum()", AttributeError),
    ("self.seen = (3 ** -np.arange(k))[0]", ValueError),
    ("self.seen = int(np.log(zero))", OverflowError),
    ("self.seen = round(np.sqrt(zero - 1))", ValueError),
    ("self.seen = math.floor(np.inf + zero)", OverflowError),
    ("np.zeros(2, np.int64)[0] = np.nan + zero", ValueError),
    ("self.seen = min(1.0, 1 / self.t)", ZeroDivisionError),
    ("self.seen = min(1.0, 0.5 % self.kept)", ZeroDivisionError),
    ("self.seen = max(0.0, math.log(zero))", ValueError),
    ("self.seen = math.sqrt(x[0] - 1)", ValueError),
    ("self.seen = 1 / math.exp(1000 + zero)", OverflowError),
    ("self.seen = zero ** (0.5 - k)", ZeroDivisionError),
    ("self.seen = 1 << -k", ValueError),
    ("np.exp(x, x[:2])", ValueError),
    ("self.seen = self.rng.normal(scale=zero - 2)", ValueError),
    ("self.seen = self.rng.integers(self.t)", ValueError),
    ("self.seen = np.bincount(np.arange(-1, k))[0]", ValueError),
    ("self.seen = self.rng.uniform(1.0, zero)", ValueError),
    ("self.seen = self.rng.exponential(-1.0, size=2)[0]", ValueError),
]
# Plain Python goes on here, and compiled code says that it cannot.
STOP = [
    ("self.seen = (k + 2**62) * 2 % 7", "64-bit"),
    ("self.seen = (k << 62) % 7", "64-bit"),
    ("self.seen = k ** (k * 20) % 7", "2.0 ** k"),
    ("self.seen = (np.arange(3) << k * 30)[1]", "63 bits"),
    ("self.seen = int(1e30 + zero) % 7", "64-bit"),
    ("self.kept = 0.015; self.seen = round(self.kept, 2)", "np.round"),
    ("self.kept = x[1]; self.seen = (self.kept > 0.1) + (self.kept > 0.2)", "True + True"),
    ("self.b = self.column()", "view of self.table"),
    ("x[0] = np.nan; sorted(x)", "a NaN"),
    ("x[0] = np.nan; np.median(x)", "a NaN"),
    ("x[0] = np.nan; np.linalg.norm(x, np.inf)", "a NaN"),
    ("x[0] = np.nan; np.clip(w, x[0], 1.0)", "a NaN"),
    ("x[0] = np.nan; w.clip(0.0, x)", "a NaN"),
    ("x[0] = np.inf; np.quantile(x, 0.9)", "an infinity"),
]
LINES = [*SAME, *(line for line, _ in RAISE + STOP)]


@functools.cache
def classes():
    return both(*LINES)


@pytest.mark.parametrize("line", SAME)
def test_a_line_gives_the_plain_answer(line):
    plain, native = (seen(cls(LINES.index(line))) for cls in classes())
    assert plain != 0
    assert native == pytest.approx(plain, rel=1e-14)


@pytest.mark.parametrize(("line", "error"), RAISE)
def test_a_line_raises_the_plain_error(line, error):
    for cls in classes():
        with pytest.raises(error) as caught:
            seen(cls(LINES.index(line)))
        assert not isinstance(caught.value, og.CompileError)


@pytest.mark.parametrize(("line", "reason"), STOP)
def test_a_value_that_compiled_code_cannot_follow_stops_it_at_the_line(line, reason):
    plain, native = (cls(LINES.index(line)) for cls in classes())
    seen(plain)
    with pytest.raises(og.CompileError, match=re.escape(reason)) as caught:
        seen(native)
    assert f'"<lines>", line {FIRST_LINE + LINES.index(line)}' in str(
        pickle.loads(pickle.dumps(caught.value))
    )


@pytest.mark.parametrize(
    ("line", "way_round"),
    [
        ("self.b = self.table[:, 2]", "view of self.table"),
        ("self.b = x[::-1]; x[0] = 1.0", ".copy()"),
        ("self.b = w; self.b *= 2.0; self.seen = w[0]", ".copy()"),
        ("self.loose = np.full(3, 0)", "declared as"),
        ("self.seen = (x[0] > 0) + (x[1] > 0)", "int()"),
        ("self.seen = ~(k > 0)", "`not`"),
        ("(x > 0.2) - (x > 0.4)", "NumPy refuses"),
        ("self.seen = 2 ** -x.argmax()", "2.0 ** -k"),
        ("losses = [0] * 3; losses[0] = 0.5", "[0.0] * n"),
        ("range(self.level)", "given a float"),
        ("x //= 0.1", "a // b"),
        ("(x > 0).astype(np.uint8) - 2", "uint8"),
        ("self.means[1:] + self.means[:1]", "og.Vector"),
        ("any(x > 0.2)", "np.any"),
        ("self.table.mean(axis=0)", "x.sum(axis=k)"),
        ("np.random.rand()", "self.rng"),
        ("[random.gauss(0.0, 1.0) for _ in range(k)]", "self.rng"),
    ],
)
def test_a_line_is_refused(line, way_round):
    with pytest.raises(og.CompileError, match=re.escape(way_round)) as caught:
        seen(both(line)[1]())
    assert f'"<lines>", line {FIRST_LINE}' in str(caught.value)


@pytest.mark.parametrize(("call", "shown"), [("noise()", "np.random.rand()"), ("hidden_noise()", "<lines>")])
def test_a_global_generator_is_refused_in_a_helper(call, shown):
    with pytest.raises(og.CompileError, match=rf"(?s)self\.rng.*{re.escape(shown)}"):
        seen(both(call)[1]())


def test_a_compiled_function_is_held_to_the_same():
    @og.compiled
    def loss(prediction, outcome):
        return pow(2, -int(outcome > 2)) * (prediction - outcome) ** 2 + 0 * math.log(1.5 - outcome)

    assert loss(0.5, 1.0) == 0.25
    with pytest.raises(ValueError, match="domain"):
        loss(0.5, 3.0)
    with pytest.raises(og.CompileError, match=r"self\.rng"):
        og.compiled(lambda p: p * random.random())(0.5)


def test_state_that_nothing_has_set_cannot_be_read_from_python():
    live = classes()[1]().start(GAME)
    for running in live, pickle.loads(cloudpickle.dumps(live)):
        with pytest.raises(AttributeError, match="never is state that reset"):
            _ = running.never


LEVEL, LEVELS = 0.25, np.array([0.5])


@og.compiled
class Global(og.HedgeAdversary):
    def respond(self, w):
        return [LEVEL, LEVELS[0], 0.0]


def test_unpickling_a_class_does_not_count_as_a_change():
    live = classes()[1]().start(GAME)
    pickle.loads(cloudpickle.dumps(live))
    assert np.array_equal(live.respond(WEIGHTS), WEIGHTS)


def test_a_global_that_changes_during_a_match_is_an_error(monkeypatch):
    monkeypatch.setitem(globals(), "LEVELS", LEVELS.copy())
    for name, change in (
        ("LEVELS", lambda: LEVELS.fill(1)),
        ("LEVEL", lambda: monkeypatch.setitem(globals(), "LEVEL", 1.0)),
    ):
        live = Global().start(GAME)
        live.respond(WEIGHTS)
        change()
        with pytest.raises(og.CompileError, match=f"{name} has changed since Global was set up"):
            live.respond(WEIGHTS)
    env = gymnasium.make("olgame/Hedge-v0", n=3, horizon=4, adversary=Global())
    env.reset(seed=0)
    LEVELS[0] = 0.5
    with pytest.raises(og.CompileError, match="LEVELS has changed"):
        env.reset()
    assert og.play(GAME, EWA(), Global()).totals.tolist() == [4, 2, 0]
