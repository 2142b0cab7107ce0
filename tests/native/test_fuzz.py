"""Generated expressions and statements give NumPy's answers when compiled, or are refused at their line.

`python tests/native/test_fuzz.py FIRST_SEED LAST_SEED` runs the long version, with the slow NumPy calls.
"""

import collections
import math
import random
import re
import sys
import warnings

import numpy as np
import pytest

import olgame as og

# A capital stands for an expression: a float, an integer or a truth value; a vector, whole numbers or a
# mask; a table. Of the scalars, some are Python's, some NumPy's, and the arguments may be either.
LEAVES = {
    "F": "p; float(x[0]); x[1]; y[-1]; 0.5; -1.5; 0.0; 2.675",
    "I": "k; int(i[0]); i[1]; j[-1]; len(x); 0; 2; -3; 40",
    "B": "(p > 0); (x[0] > 0); m[1]; (len(x) > 2); True",
    "V": "x; y; x[::-1]; t[0]; t[:, 1]",
    "W": "i; j; np.arange(4)",
    "M": "m; (x > 0); (j < 1)",
    "T": "t; t.T",
}
QUICK = {
    "F": """(F + F); (F - I); (F * B); (F / F); (I / I); (F // F); (F % F); (F ** F); (F ** I); (-F);
        abs(F); pow(2, -abs(I)); min(F, F); max(F, I); round(F, 2); round(F, I % 3); float(I);
        (F if B else F); math.log(F); math.sqrt(F); math.exp(F); math.pow(F, F); np.log(F); V[I];
        divmod(F, F)[1]""",
    "I": """(I + I); (I - B); (I * I); (I // I); (I % I); (I ** abs(I % 70)); (I << I % 70); (I >> I);
        (-I); (I & I); (I ^ I); (~I); abs(I); int(F); round(F); math.floor(F); math.ceil(F); (B + B);
        int(B); min(I, I); W[I]; divmod(I, I)[0]""",
    "B": "(F < F); (I == F); (I >= I); (not B); (B and B); (B | B); (B ^ B); (F < F <= F); math.isnan(F)",
    "V": """(V + V); (V - F); (V * M); (W / W); (M / 2); (V ** 2); (V ** F); (V // F); (V % V); (-V);
        (M * F); np.maximum(V, F); np.abs(V); np.sqrt(V); np.sign(V)""",
    "W": "(W + M); (W * I); (W // W); (W % I); (2 ** W); (W ** 2); (-W); (M * 1); (W >> 1); (W & I)",
    "M": "(V > F); (W == W); (M + M); (M * M); (M & M); (M | B); (~M); (M > M); (M + B); (V != V)",
    "T": "(T + V); (T * F); (-T)",
}
SLOW = {
    "F": """V.sum(); V.min(); V.max(); V.mean(); W.mean(); M.mean(); V.std(); V.var(); V.prod(); (V @ V);
        np.median(V); np.median(W); np.linalg.norm(V); np.linalg.norm(V, 1); np.linalg.norm(W / 3, np.inf);
        sum(V); max(V); min(V); np.ptp(V); np.nanmax(V); np.nanmean(V); np.nansum(V); np.trace(T); T[I, I];
        np.quantile(W / 3, 0.3); np.percentile(W, F); np.average(V, weights=V); V[M].sum(); V[M].max();
        V[M].mean(); np.interp(F, np.arange(4.0), V); np.round(F, 1); np.round(F); np.sign(F); np.floor(F);
        np.exp(I); np.maximum(F, F); np.power(F, I); np.float64(I); math.log1p(F); math.acos(F);
        math.atanh(F); math.sin(F); math.tanh(F); math.hypot(F, F); math.copysign(F, F); math.gamma(F);
        math.lgamma(F); math.erf(F); math.log2(I); math.atan2(F, F); math.fabs(I); np.logaddexp(F, F);
        np.fmod(F, F); V[I:I].sum(); V[I::-1].sum(); sorted(W / 3)[1];
        sum([F * 1.0 for _ in range(I % 3)]); (F, F)[I]; [F, F, F][I]; (F or F); np.dot(V, V);
        round(I, -1); np.vdot(V, V); np.nanmedian(V); V[W].sum()""",
    "I": """V.argmax(); V.argmin(); W.argmax(); M.argmax(); T.argmin(); M.sum(); W.sum(); W.max();
        W.prod(); np.count_nonzero(V); len(V[M]); np.searchsorted(np.sort(V), F); len(range(I, I));
        np.sign(I); len(np.unique(V)); sum(M); math.trunc(F); math.gcd(I, I); np.abs(I); np.int64(F);
        np.power(I, I % 5 - 1); len(np.nonzero(M)[0]); len(np.flatnonzero(V));
        len(np.arange(I % 9, F % 7)); (B * B + B); max(B, I); len(np.linspace(0, 1, I % 5 - 1));
        np.minimum(I, I); (B - B); (-B); np.bincount(W % 5 - 1).max(); len(np.repeat(V, I % 4 - 1));
        len(np.ones(I % 4 - 1)); np.add(B, B); len(np.delete(V, I))""",
    "B": """M.any(); M.all(); V.any(); np.all(W); (F in V); (I in (0, 2)); bool(F); np.isfinite(F);
        (~m[0]); np.allclose(V, V); np.array_equal(V, W); np.isclose(F, F); math.isinf(F);
        np.logical_not(F)""",
    "V": """np.exp(V); np.log(V); np.log(W); np.where(M, V, F); np.where(M, I, V); np.clip(V, I, I / 2);
        V.clip(0, 1); np.clip(W, 0.5, 1.5); np.cumsum(V); np.cumprod(V); np.sort(V); np.roll(V, I);
        np.round(V, 1); np.rint(V); np.floor(V); np.minimum(V, W); np.fmax(V, V); np.full(4, F);
        np.full_like(V, I); W.astype(float); (T @ V); T.sum(axis=0); np.sum(T, axis=-1); np.diag(T); V[W];
        V[W % 4]; np.take(V, W); np.flip(V); np.linspace(F, F, 4); np.nan_to_num(V); np.append(V[1:], I);
        np.concatenate((W[:2], V[2:])); np.tanh(V); np.array([F, I, B, F]); np.array([v * F for v in V]);
        np.power(V, W); (F ** W); np.square(V); (W // F); np.append(np.diff(V), 0); np.convolve(V, V)[:4];
        np.reciprocal(V); np.float_power(W, W); np.sqrt(M); np.array([1 if v > 0 else 0.5 for v in V]);
        np.hypot(V, W); np.trunc(V); np.log1p(V); T[I]; T[:, I]; np.interp(V, np.arange(4), W);
        T.ravel()[:4]; np.mod(V, I); np.divide(W, I); np.cbrt(V); (M ** F)""",
    "W": """np.cumsum(M); np.cumsum(W); np.where(M, W, I); np.clip(W, I, I); np.sort(W); np.sign(W);
        np.abs(W); M.astype(int); np.full(4, I); np.full_like(W, 2.5); np.maximum(W, M); np.round(W);
        np.round(W, -1); (W ** W); np.power(W, I % 4 - 1); (W << I % 70); (W >> I); (M // M); (M ** 2);
        (M - M); (-M); (I - M); np.argmax(T, axis=1); np.searchsorted(np.sort(V), V);
        np.digitize(V, np.arange(3.0)); np.fmod(W, W); (T > 0).sum(axis=1); np.square(W);
        np.reciprocal(W | 1); np.gcd(W, W); (M.astype(np.uint8) - 1)""",
    "M": """np.isnan(V); np.isinf(V); np.logical_and(V, W); np.logical_xor(M, V); np.maximum(M, M);
        np.abs(M); np.add(M, M); np.isclose(V, V); np.isin(W, W); V.astype(np.bool_); np.where(M, M, M);
        np.signbit(V); np.append(np.diff(M), True); np.sort(M); (M ^ M); np.roll(M, 1); np.zeros_like(M)""",
    "T": """np.outer(V, V); (T @ T); (V[:, None] - V); np.eye(4); np.diag(V); np.triu(T); T[W % 4];
        T[::-1]; T.copy().reshape(4, 4); np.exp(T); np.where(T > 0, T, F); np.vstack((V, V, V, V));
        T[:, W % 4]""",
}
# Each changes `z`, a copy of a vector, `w`, a copy of whole numbers, or `u`, a copy of the table.
QUICK_STATEMENTS = """z += V; z[I] = F; w[I] = F; z[M] = F; z[M[1:]] = 0; z[1:] += z[:-1]; z *= z[::-1];
    w += M; np.maximum(z[1:], z[:-1], z[1:]); np.add(z[::-1], V, out=z); z[0], z[1] = z[1], F; w //= W;
    z = z * F + bump(z); z = bump(z) + z * F; z = z + (z := V); w[0] = [k for k in range(3)][I] + k"""
SLOW_STATEMENTS = """z[1:] = z[:-1]; z[:] = z[::-1]; z[W % 4] = z; z[W % 4] += 1; z[M] = V[M]; z[M] = V;
    z[M] *= 2; z[I:I] = F; z[I:] = V[I:]; z[:2] = V; w[:] = V // 1 % 5; u += u.T; u[M] = F; u[:, M] = F;
    u[I] = V; u[:] = u.T; u[u > 0] = F; u[M[:3]] = 0; u[:, I] += u[I]; u /= u[0]; z **= F; w **= W; z %= V;
    z.sort(); z.fill(F); np.clip(z[::-1], 0, 1, out=z); np.dot(u, z, z); np.exp(V, z[:2]); np.sqrt(V, w);
    np.fill_diagonal(u, F); z[z > F] = z[::-1][z > F]; w *= F; z[W] = F; z[[0, 1]] = F; z //= V;
    z = np.floor_divide(z, 0.1); z = z // 0.1 + bump(z); u[W % 4, W % 4] = F; z -= z[0];
    z = np.ascontiguousarray(u[1]) | z[0] = 9; z = u.ravel()[:4] | z[0] = 9; z = np.asarray(z) | z += 1;
    z = u[:, 0].reshape(4) | z[0] = 9; z = u[1:2, :].ravel() | z += 1; z = np.flip(u[0]) | z[0] = 9;
    v = [0] * 4 | v[1] = F | z[0] = v[1]; v = [I] | v.append(F) | z[0] = v[1];
    v = {0: 1} | v[1] = F | z[0] = v[1]; v = I | v += F | z[0] = v; v = B | v += B | z[0] = v;
    v = I | v **= I % 4 - 1 | z[0] = v; z[::2] = z[1::2]"""
SOURCE = """def fuzzed(case, x, y, i, j, m, t, p, k):
{}
    return x
"""
CASE = "    if case == {}: {}"


def bump(z):
    z += 1.0
    return 0.5


def forms(*texts):
    return [form.strip() for text in texts for form in text.split(";")]


def expand(form, rng, tables, depth):
    def expression(match):
        kind = match[0]
        if depth == 0 or rng.random() < 0.25:
            return rng.choice(forms(LEAVES[kind]))
        return expand(rng.choice(forms(*(table[kind] for table in tables))), rng, tables, depth - 1)

    return re.sub(r"(?<![\w.])[FIBVWMT]\b", expression, form)


def line_for(form, kind, rng, tables, depth):
    """One line that returns a vector of floats."""
    code = expand(form, rng, tables, depth)
    if kind is None:
        code = code.replace(" | z", "; z").replace(" | v", "; v")
        return f"z = x.copy(); w = i.copy(); u = t.copy(); {code}; return joined(z, w, u)"
    return f"return one({code})" if kind in "FIB" else f"return many({code})"


def one(value):
    row = np.zeros(1)
    row[0] = value * 1.0
    return row


def many(values):
    row = np.zeros(values.size)
    for index, value in enumerate(values.flat):
        row[index] = value
    return row


def joined(z, w, u):
    row = np.zeros(24)
    for index in range(4):
        row[index], row[4 + index] = z[index], w[index]
    for index in range(16):
        row[8 + index] = u[index // 4, index % 4]
    return row


def inputs(seed):
    """Ordinary values, ties and zeros, and then the values at which arithmetic gives way."""
    rng = np.random.default_rng(seed)
    ordinary = [-2.5, -1.0, -0.25, 0.0, 0.125, 0.5, 1.0, 1.5, 3.0]
    pools = [rng.normal(size=50)] * 2 + [ordinary] * 4 + [[*ordinary, np.inf, -np.inf, np.nan, 800.0]] * 3
    for count, pool in enumerate(pools):
        floats, whole = rng.choice(pool, (7, 4)), rng.integers(-2 * (count % 2), 4, (3, 4))
        p, k = floats[6, 0], whole[2, 0]
        scalars = (p, k) if count % 3 == 2 else (float(p), int(k))
        yield floats[0], floats[1], whole[0], whole[1], rng.random(4) < 0.5, floats[2:6], *scalars


def outcome(function, case, arguments):
    try:
        with warnings.catch_warnings(action="ignore"):
            return function(case, *(a.copy() if isinstance(a, np.ndarray) else a for a in arguments))
    except Exception as error:
        return error


def compare(lines, seed):
    """A verdict for each line: "same", "refused", "raises" where only compiled code does, or a fault."""
    lines = list(lines)
    while lines:
        scope = {"np": np, "math": math, "bump": bump, "one": one, "many": many, "joined": joined}
        source = SOURCE.format("\n".join(CASE.format(*case) for case in enumerate(lines)))
        exec(compile(source, "<fuzzed>", "exec"), scope)
        plain, native = scope["fuzzed"], og.compiled(scope["fuzzed"])
        refusal = outcome(native, -1, next(inputs(seed)))
        if not isinstance(refusal, Exception):
            break
        place = re.search(r'"<fuzzed>", line (\d+)', str(refusal))
        if place and int(place[1]) > 1:
            yield "refused", lines.pop(int(place[1]) - 2), refusal
        elif len(lines) == 1:
            yield "refused, but not at its line", lines.pop(), refusal
        else:
            yield from compare(lines[::2], seed)
            lines = lines[1::2]
    for case, line in enumerate(lines):
        verdict = "same", line, None
        for arguments in inputs(seed):
            wanted, got = outcome(plain, case, arguments), outcome(native, case, arguments)
            if isinstance(wanted, Exception):  # compiled code cannot tell whose scalars it is given
                wanted = outcome(plain, case, [*arguments[:6], float(arguments[6]), int(arguments[7])])
            if isinstance(got, Exception):
                verdict = verdict if isinstance(wanted, Exception) else ("raises", line, got)
            elif isinstance(wanted, Exception) or not agree(wanted, got):
                verdict = "differs", line, (wanted, got, arguments)
                break
        yield verdict


def agree(wanted, got):
    return wanted.shape == got.shape and np.allclose(got, wanted, rtol=1e-9, atol=1e-12, equal_nan=True)


def generate(seed, count, tables, statements):
    rng = random.Random(seed)
    choices = [(form, kind) for table in tables for kind in table for form in forms(table[kind])]
    choices += [(form, None) for form in forms(*statements)]
    random.Random(0).shuffle(choices)  # successive seeds go through every form
    picked = (choices[index % len(choices)] for index in range(seed * count, (seed + 1) * count))
    return [line_for(form, kind, rng, [QUICK], rng.randrange(3)) for form, kind in picked]


@pytest.mark.parametrize("seed", [0, 1])
def test_generated_lines_mean_the_same(seed):
    verdicts = list(compare(generate(seed, 20, [QUICK], [QUICK_STATEMENTS]), seed))
    assert [verdict for verdict in verdicts if verdict[0] not in ("same", "refused", "raises")] == []
    assert sum(verdict[0] == "same" for verdict in verdicts) >= 15


if __name__ == "__main__":
    warnings.simplefilter("ignore", SyntaxWarning)
    counts = collections.Counter()
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        for name, line, detail in compare(
            generate(seed, 8, [QUICK, SLOW], [QUICK_STATEMENTS, SLOW_STATEMENTS]), seed
        ):
            counts[name] += 1
            if name != "same":
                print(seed, name, line, " ".join(str(detail).split()), sep="\t", flush=True)
    print(dict(counts))
    sys.exit(counts["differs"] > 0)
