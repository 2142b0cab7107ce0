"""Means, intervals and verdicts over the repeats of each pairing."""

from typing import TYPE_CHECKING, Any

import numpy as np

from olgame.arrays import Vector
from olgame.engine.verdicts import broken_over_repeats, rounding

if TYPE_CHECKING:
    import polars as pl

PAIR = ["game", "learner", "adversary"]
_RESAMPLES = 1999
_MAX_UNITS = 1000


def interval(values: Vector) -> tuple[float | None, float | None]:
    """A 95% bootstrap interval for the mean. One value has none, and equal values have one of no width."""
    if len(values) < 2:
        return None, None
    if np.ptp(values) == 0:
        return float(values[0]), float(values[0])
    from scipy import stats

    mean = values.mean()
    if len(values) > _MAX_UNITS:  # the means of groups of repeats have the same mean, and cost far less
        values = np.array([group.mean() for group in np.array_split(values, _MAX_UNITS)])
    options = {"n_resamples": _RESAMPLES, "method": "percentile", "rng": 0}
    low, high = stats.bootstrap((values - values.mean(),), np.mean, **options).confidence_interval
    # A percentile interval knows nothing beyond the sample, so few repeats need Student's wider reach.
    count = len(values)
    reach = stats.t.ppf(0.975, count - 1) * stats.sem(values)
    stretch = max(1.0, 2 * reach / (high - low)) if high > low else 1.0
    return float(mean + stretch * low), float(mean + stretch * high)


def summarise(frame: "pl.DataFrame") -> "pl.DataFrame":
    import polars as pl

    rows = [_summary(matches) for matches in frame.partition_by(PAIR, maintain_order=True)]
    floats = "regret", "low", "high", "bound", "mixture_regret", "mixture_bound"
    kinds = dict.fromkeys(floats, pl.Float64()) | dict.fromkeys(("bound_kind", "evidence"), pl.String())
    return pl.DataFrame(rows, schema_overrides=kinds)


def _summary(matches: "pl.DataFrame") -> dict[str, Any]:
    row = {name: matches[name][0] for name in ("game", "n", "horizon", "learner", "adversary")}
    played = matches.filter(matches["error"].is_null())
    # The matches that survived are no fair sample, so a pairing with a failure has no mean.
    whole = played if len(played) == len(matches) else played.clear()
    low, high = interval(whole["regret"].to_numpy())
    kind = played["bound_kind"].drop_nulls().first()
    judged = played if kind == "always" else whole
    evidence = [
        _evidence(judged, goal, str(kind), played["risk"].drop_nulls().first()) for goal in ("", "mixture_")
    ]
    return row | {
        "repeats": len(matches),
        "played_once": matches["played_once"].all(),
        "failed": len(matches) - len(played),
        "regret": whole["regret"].mean(),
        "low": low,
        "high": high,
        "bound": None if whole["bound"].has_nulls() else whole["bound"].mean(),
        "bound_kind": kind,
        "mixture_regret": whole["mixture_regret"].mean(),
        "mixture_bound": whole["mixture_bound"].mean(),
        "broken": any(evidence),
        "evidence": "; ".join(filter(None, evidence)) or None,
    }


def _evidence(matches: "pl.DataFrame", goal: str, kind: str, risk: Any) -> str | None:
    """How the bound on one goal failed, or None if it held."""
    bounded = matches.filter(matches[f"{goal}bound"].is_not_null())
    if kind != "always" and len(bounded) < len(matches):  # as above: a part of the repeats is no fair sample
        return None
    columns = f"{goal}regret", f"{goal}bound", "loss", "horizon"
    regret, bound, loss, horizon = (bounded[name].to_numpy() for name in columns)
    excess: Any = regret - bound - rounding(horizon, loss, regret)  # type: ignore[arg-type]
    if not broken_over_repeats(kind, excess, risk):
        return None
    what, worst = "regret to its mixture" if goal else "regret", int(excess.argmax())
    if kind == "always":
        repeat = bounded["repeat"][worst]
        return f"{what} {regret[worst]:.9g} is above the bound {bound[worst]:.9g} in repeat {repeat}"
    if kind == "expected":
        return f"mean {what} {regret.mean():.6g} is above the bound {bound.mean():.6g}, beyond chance"
    return f"{what} is above the bound in {(excess > 0).sum()} of {len(excess)} repeats, beyond chance"
