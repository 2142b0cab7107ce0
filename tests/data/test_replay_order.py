"""`og.replay` plays the rows that the user means, in the order of time."""

import datetime as dt
import json
import re
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import olgame as og
from olgame.adversaries import Replay

pytestmark = pytest.mark.usefixtures("olgame")  # for its empty folder

N = 14
_rng = np.random.default_rng(15)
Y = _rng.normal(50, 8, N).round(2)
A, B = (Y + _rng.normal(0, [1] * 6 + [6] * 8)).round(2), (Y + _rng.normal(0, [5] * 6 + [1] * 8)).round(2)
DAYS = [dt.datetime(2023, 12, 25) + dt.timedelta(days=i) for i in range(N)]
MONTHS = [dt.date(2022 + (i + 5) // 12, (i + 5) % 12 + 1, 1) for i in range(N)]
HOURS = [dt.datetime(2024, 2, 28, 15) + dt.timedelta(hours=i) for i in range(N)]
ISO = [f"{day:%Y-%m-%d}" for day in DAYS]
FORWARDS, BACKWARDS, MIXED = np.arange(N), np.arange(N)[::-1], _rng.permutation(N)


def leader_errors(advice, outcomes):
    """Follow the leader's squared errors, written out."""
    totals, errors = np.zeros(len(advice)), []
    for row, outcome in zip(np.transpose(advice), outcomes, strict=True):
        errors.append((row[totals == totals.min()].mean() - outcome) ** 2)
        totals += (row - outcome) ** 2
    return np.array(errors)


def rmse(*errors):
    return pytest.approx(np.sqrt(np.concatenate(errors).mean()))


RIGHT = rmse(leader_errors([A, B], Y))


def table(rows=FORWARDS, **columns):
    return pl.DataFrame(columns | {"a": A, "b": B, "y": Y})[rows.copy()]


def play(frame, **options):
    frame.write_csv("t.csv")
    return og.replay("t.csv", "y", learners="FTL", **options)


def pair(forecasts, outcomes, **options):
    forecasts.drop("y").write_csv("f.csv")
    outcomes.drop("a", "b").write_csv("y.csv")
    return og.replay("f.csv", "y", outcomes="y.csv", learners="FTL", **options)


def test_the_order_is_the_result():
    for rows in BACKWARDS, MIXED:
        found = play(table(rows, date=ISO), keep_order=True)
        assert found["FTL"].score == rmse(leader_errors([A[rows], B[rows]], Y[rows])) != RIGHT.expected


def spelled(times, *formats):
    return {spelling: ("when", [f"{time:{spelling}}" for time in times]) for spelling in formats}


GERMAN = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember".split()  # noqa: SIM905
FRENCH = "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.".split()  # noqa: SIM905
TIMES = {
    **spelled(DAYS, "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"),
    **spelled(DAYS, "%d-%b-%y", "%a %d %b %Y", "%Y%m%d", "%m/%d/%y", " %Y-%m-%d ", "%d%b%Y", "%Y年%m月%d日"),
    **spelled(MONTHS, "%Y-%m", "%m/%Y", "%b %Y", "%YM%m"),
    **spelled(HOURS, "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S.%f", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M"),
    **spelled(DAYS, "%Y_%m_%d", "%G-W%V-%u", "%Y-%m-%d (%a)", "Mo, %d.%m.%Y", "%Y-%m-%d/2025-01-01"),
    **spelled(HOURS, "%Y%m%dT%H%M%SZ", "%Y-%m-%d %H", "%a %b %d %H:%M:%S %Y", "%Y-%m-%d %H:%M Europe/Paris"),
    **spelled(MONTHS, "%Y %B", "%b %d %Y %H:%M"),
    "2023-50": ("x", [f"{2023 + (i + 45) // 52}-{(i + 45) % 52 + 1:02}" for i in range(N)]),
    "06.2022": ("Monat", [f"{month:%m.%Y}" for month in MONTHS]),
    "25122023": ("date", [f"{day:%d%m%Y}" for day in DAYS]),
    "hours as day numbers": ("x", (45301 + (FORWARDS + 1) / 24).round(6)),
    "unpadded": ("x", [f"{d.month}/{d.day}/{d.year}" for d in DAYS]),
    "ordinals": ("x", [f"{d:%b} {d.day}th, {d.year}" for d in DAYS]),
    "German": ("x", [f"{m.day}. {GERMAN[m.month - 1]} {m.year}" for m in MONTHS]),
    "French": ("x", [f"{FRENCH[m.month - 1]} {m.year}" for m in MONTHS]),
    "24:00": ("x", [f"{h:%Y-%m-%d %H:%M}".replace("29 00:00", "28 24:00") for h in HOURS]),
    "bare midnight": ("x", [f"{h:%Y-%m-%d %H:%M}".removesuffix(" 00:00") for h in HOURS]),
    "offsets": (
        "x",
        [f"{h + dt.timedelta(hours=i % 3):%Y-%m-%dT%H:%M}+0{i % 3}:00" for i, h in enumerate(HOURS)],
    ),
    "2020Q1": ("x", [f"{2020 + i // 4}Q{i % 4 + 1}" for i in range(N)]),
    "Q1 2020": ("x", [f"Q{i % 4 + 1} {2020 + i // 4}" for i in range(N)]),
    "1Q98": ("x", [f"{i % 4 + 1}Q{(98 + i // 4) % 100:02}" for i in range(N)]),
    "weeks": ("x", [f"{2023 + (i + 45) // 52}-W{(i + 45) % 52 + 1}" for i in range(N)]),
    "seasons": ("x", [f"{2005 + i}-{6 + i:02}" for i in range(N)]),
    "fiscal years": ("x", [f"FY{2005 + i}" for i in range(N)]),
    "years": ("x", 2005 + FORWARDS),
    "leap years": ("Year", 1960 + 4 * FORWARDS),
    "fractions of years": ("x", (2020 + FORWARDS / 12).round(3)),
    "day numbers": ("x", 45301 + FORWARDS),
    "months as day numbers": ("Order Date", [(month - dt.date(1899, 12, 30)).days for month in MONTHS]),
    "202206": ("date", [int(f"{month:%Y%m}") for month in MONTHS]),
    "seconds": ("timestamp", 1_700_000_000 + FORWARDS**2),
    "steps": ("t", FORWARDS),
    "rounds": ("Round", FORWARDS + 1),
}


@pytest.mark.parametrize("spelling", TIMES)
def test_rows_play_in_the_order_of_time(spelling):
    name, times = TIMES[spelling]
    for rows, order in (FORWARDS, "as given"), (BACKWARDS, "from the last row"), (MIXED, "sorted"):
        found = play(table(rows, **{name: times}))
        assert (found["FTL"].score, found.columns) == (RIGHT, ["a", "b"])
        assert f"Order: by {name}, {order}" in str(found)


@pytest.mark.parametrize("options", [{"columns": "a,b"}, {"ignore": "t"}, {"columns": "?"}])
@pytest.mark.parametrize("times", [ISO, FORWARDS])
def test_time_counts_whatever_columns_are_chosen(options, times):
    assert play(table(BACKWARDS, t=times), **options)["FTL"].score == RIGHT


@pytest.mark.parametrize(
    "columns",
    [
        {"month": [m.month for m in MONTHS], "year": [m.year for m in MONTHS]},
        {"Year": [m.year for m in MONTHS], "Month": [f"{m:%b}" for m in MONTHS]},
        {"date": [h.date() for h in HOURS], "hour": [h.hour for h in HOURS]},
        {"day": [h.date() for h in HOURS], "clock": [f"{h:%H:%M}" for h in HOURS]},
        {"exported": ["2025-01-01"] * N, "date": ISO, "week": [d.isocalendar().week for d in DAYS]},
        {"born": [ISO[i] for i in MIXED], "date": ISO},
        {"week": [f"Week {i + 1}" for i in range(N)]},
        {"x": [f"{m:%b-%y}" for m in MONTHS]},
        {"x": [f"{d:%d/%m/%y}" for d in DAYS]},
    ],
    ids=range(9),
)
def test_a_time_in_parts(columns):
    for rows in FORWARDS, BACKWARDS:
        found = play(table(rows, **columns))
        assert (found["FTL"].score, found.columns) == (RIGHT, ["a", "b"])


EITHER = [f"{month:%d/%m/%Y}" for month in MONTHS]


@pytest.mark.parametrize(
    ("rows", "columns", "message", "fix"),
    [
        (MIXED, {"d": EITHER}, "could be .* --date-order dmy", {"date_order": "dmy"}),
        (FORWARDS, {"d": ISO, "born": ISO[::-1]}, "different orders.*--time", {"time": "d"}),
        (BACKWARDS, {"id": FORWARDS}, "'id' falls.*--time id", {"time": "id"}),
        (BACKWARDS, {"": FORWARDS}, "falls.*--time unnamed_1", {"time": "unnamed_1"}),
        (MIXED, {"week": FORWARDS + 1}, "may start again.*--time week", {"time": "week"}),
        (FORWARDS, {"week": (FORWARDS + 45) % 52 + 1}, "--keep-order", {"keep_order": True}),
        (FORWARDS, {"d": [ISO[0], *ISO[:-1]]}, "line 3.*repeats line 2.*--allow-ties", {"allow_ties": True}),
        (FORWARDS, {"d": [*ISO[:5], "2023-02-30", *ISO[6:]]}, "line 7: '2023-02-30'", {"keep_order": True}),
        (FORWARDS, {"d": [*ISO[:5], None, *ISO[6:]]}, "line 7: column 'd' is empty", {"keep_order": True}),
        (
            FORWARDS,
            {"d": [f"{m:%d} lokakuuta {m.year}" for m in DAYS]},
            "line 2.*lokakuuta",
            {"keep_order": True},
        ),
        (FORWARDS, {"d": [f"01/31/{63 + i}" for i in range(N)]}, "01/31/63", {"keep_order": True}),
    ],
    ids=range(11),
)
def test_an_order_in_doubt_names_the_option(rows, columns, message, fix):
    with pytest.raises(og.BadInput, match=message):
        play(table(rows, **columns))
    assert play(table(rows, **columns), **fix)["FTL"].score == RIGHT


@pytest.mark.parametrize(
    "columns",
    [
        {"x": [f"{day:%A}" for day in DAYS]},
        {"x": (["lun.", "mar.", "mer.", "jeu.", "ven."] * 3)[:N]},
        {"x": [f"{day:%d/%m}" for day in DAYS]},
        {"x": [f"d_{i}" for i in range(N)]},
        {"x": [f"{('Spring', 'Fall')[i % 2]} {2010 + i // 2}" for i in range(N)]},
        {"YYYY": [m.year for m in MONTHS], "MM": [m.month for m in MONTHS]},
    ],
    ids=range(6),
)
def test_labels_that_count_down_are_never_played_silently(columns):
    assert play(table(**columns))["FTL"].score == RIGHT
    with pytest.raises(og.BadInput, match=r"falls, so the last row may be the earliest.*--keep-order"):
        play(table(BACKWARDS, **columns))


def test_the_hint_at_a_divided_time_has_the_year_first():
    frame = table(year=2020 + FORWARDS // 4, period=FORWARDS % 4 + 1).head(12)
    with pytest.raises(og.BadInput, match="--time year,period"):
        play(frame)


def test_day_and_month_do_not_matter_if_the_rows_follow_both():
    assert play(table(d=EITHER))["FTL"].score == RIGHT


def test_a_row_of_units_has_no_time():
    header, body = table(date=ISO).write_csv().split("\n", 1)
    Path("t.csv").write_text(f"{header}\n,-,-,-\n{body}")
    assert og.replay("t.csv", "y", learners="FTL")["FTL"].score == RIGHT
    assert og.replay("t.csv", learners="FTL").game.horizon == N


@pytest.mark.parametrize("kind", ["dates", "zoned", "periods", "text", "years"])
def test_a_pandas_index_is_a_time(kind):
    pd = pytest.importorskip("pandas")
    days = pd.DatetimeIndex(DAYS)
    index = {"dates": days, "zoned": days.tz_localize("Asia/Tokyo"), "periods": days.to_period("D")}
    index |= {"text": ISO, "years": pd.Index(2001 + FORWARDS, name="year")}
    frame = pd.DataFrame({"a": A, "b": B, "y": Y}, index[kind])
    for rows in BACKWARDS, MIXED:
        assert og.replay(frame.iloc[rows], "y", learners="FTL")["FTL"].score == RIGHT
        found = og.replay(frame[["a", "b"]], outcomes=frame["y"].iloc[rows], learners="FTL")
        assert (found["FTL"].score, found.left_out) == (RIGHT, {})


def test_a_falling_index_is_never_played_silently():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"a": A, "b": B, "y": Y})[::-1]
    with pytest.raises(og.BadInput, match="--time level_0"):
        og.replay(frame, "y")
    assert og.replay(frame, "y", time="level_0", learners="FTL")["FTL"].score == RIGHT
    with pytest.raises(og.BadInput, match="back in time"):
        Replay(frame.set_axis(pd.DatetimeIndex(DAYS[::-1])))


@pytest.mark.parametrize(
    ("mine", "theirs", "options"),
    [
        ({"date": ISO}, {"DATE": ISO}, {}),
        ({"date": ISO}, {"ds": [f"{d:%d.%m.%Y}" for d in DAYS]}, {}),
        ({"date": ISO}, {"date": [f"{d:%Y%m%d}" for d in DAYS]}, {}),
        ({"date": ISO}, {"date": 45285 + FORWARDS}, {}),
        ({"store": FORWARDS**2}, {"shop": FORWARDS**2}, {"on": "store=shop"}),
        ({"Year": 2001 + FORWARDS}, {"year": 2001 + FORWARDS}, {}),
        ({"Year": 2001 + FORWARDS}, {"Jahr": 2001 + FORWARDS}, {}),
        ({"id": FORWARDS * 7 % 20}, {"ID": FORWARDS * 7 % 20}, {}),
        ({"q": list("abcdefghijklmn")}, {"Q": list("ABCDEFGHIJKLMN")}, {}),
        ({"d": EITHER}, {"d": MONTHS}, {"date_order": "dmy"}),
        ({"q": list("abcdefghijklmn")}, {"name": list("abcdefghijklmn")}, {"on": "q=name"}),
        ({"date": ISO, "source": ["model"] * N}, {"date": ISO, "source": ["meter"] * N}, {"on": "date"}),
        ({"cutoff": ISO}, {"date": ISO}, {"on": "cutoff=date"}),
        ({"": FORWARDS}, {"": FORWARDS}, {"on": "unnamed_1"}),
    ],
    ids=range(14),
)
def test_each_row_meets_its_own_outcome(mine, theirs, options):
    files = table(**mine), table(MIXED, **theirs)
    assert pair(*files, **options)["FTL"].score == RIGHT
    if options:
        with pytest.raises(og.BadInput, match="--" + next(iter(options)).replace("_", "-")):
            pair(*files)


def test_a_month_is_a_month_however_it_is_spelt():
    files = table(month=[f"{m:%Y%m}" for m in MONTHS]), table(MIXED, month=[f"{m:%b %Y}" for m in MONTHS])
    assert pair(*files)["FTL"].score == RIGHT


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        ({"date": [h.date() for h in HOURS], "hour": [h.hour for h in HOURS]}, {"date": HOURS}),
        ({"t": [f"{h} UTC" for h in HOURS]}, {"t": [f"{h + dt.timedelta(hours=1)} CET" for h in HOURS]}),
        ({"d": EITHER}, {"d": [f"{month:%m/%d/%Y}" for month in MONTHS]}),
    ],
    ids=["divided", "zones", "day and month"],
)
def test_times_that_only_look_equal_are_not_paired(mine, theirs):
    with pytest.raises(og.BadInput, match="the same way in both"):
        pair(table(**mine), table(**theirs))


def test_a_hub_may_call_its_forecasts_and_its_outcomes_alike():
    made = [day.date() - dt.timedelta(days=7) for day in DAYS]
    wide = table(reference_date=made, target_end_date=ISO)
    wide.unpivot(["a", "b"], index=wide.columns[:2], variable_name="model").write_csv("f.csv")
    pl.DataFrame({"date": ISO, "value": Y}).write_csv("y.csv")
    assert og.replay("f.csv", "value", outcomes="y.csv", model="model", learners="FTL")["FTL"].score == RIGHT


def test_files_that_overlap_are_paired_where_they_do():
    found = pair(table(FORWARDS[1:], Year=2001 + FORWARDS), table(FORWARDS[:-1], year=2001 + FORWARDS))
    assert found["FTL"].score == rmse(leader_errors([A[1:-1], B[1:-1]], Y[1:-1]))


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        ({"t": FORWARDS}, {"step": FORWARDS + 1}),
        ({"": FORWARDS}, {"": FORWARDS + 1}),
        ({"date": ISO}, {"id": FORWARDS}),
    ],
)
def test_files_with_keys_are_paired_by_position_only_on_request(mine, theirs):
    with pytest.raises(og.BadInput, match="--by-position"):
        pair(table(**mine), table(**theirs))
    assert pair(table(**mine), table(**theirs), by_position=True)["FTL"].score == RIGHT


def test_what_both_files_hold_need_not_be_a_key():
    assert pair(table(unit=["MW"] * N), table(unit=["MW"] * N))["FTL"].score == RIGHT
    table(date=ISO).with_columns(a=A.round()).write_csv("t.csv")
    assert og.replay("t.csv", "y", outcomes="t.csv", learners="FTL").columns == ["a", "b"]


def test_bytes_are_no_key():
    frame = table(blob=[b"\xff%d" % i for i in range(N)])
    assert og.replay(frame.drop("y"), "y", outcomes=frame["blob", "y"], learners="FTL")["FTL"].score == RIGHT


def test_the_time_may_be_in_the_outcomes_alone():
    assert pair(table(BACKWARDS), table(BACKWARDS, date=ISO))["FTL"].score == RIGHT


def stacked(name="site", labels=("north", "south"), **times):
    """The table, then the same a hundred times as large with its experts swapped."""
    one = table(**(times or {"date": ISO}))
    two = one.with_columns(a=B * 100, b=A * 100, y=Y * 100)
    return pl.concat(
        part.with_columns(pl.lit(x).alias(name)) for part, x in zip((one, two), labels, strict=True)
    )


POOLED = rmse(leader_errors([A, B], Y), leader_errors([A, B], Y) * 100**2)


@pytest.mark.parametrize("labels", [("north", "south"), (7, 3), ("01", "US"), ("NA", "EU")])
@pytest.mark.parametrize("times", [{"date": ISO}, {"t": FORWARDS}, {"year": 2001 + FORWARDS}])
def test_series_are_played_apart(labels, times):
    frame = stacked(labels=labels, **times)
    with pytest.raises(og.BadInput, match="--series site"):
        play(frame)
    found = play(frame.sample(fraction=1, shuffle=True, seed=0), series="site")
    first, second = (found.series[str(label)] for label in labels)
    assert (first["FTL"].score, second["FTL"].score / 100, found["FTL"].score) == (RIGHT, RIGHT, POOLED)
    assert found["FTL"].regret == pytest.approx(found["FTL"].loss - found["best expert"].loss)
    assert first["best expert"].column != second["best expert"].column


def test_series_with_no_time():
    with pytest.raises(og.BadInput, match="--series store"):
        play(stacked("store", (7, 3)).drop("date"))
    blocks = stacked().drop("date")
    for frame in blocks, blocks[np.arange(2 * N).reshape(2, N).T.ravel()]:
        with pytest.raises(og.BadInput, match="--series site"):
            play(frame)
        assert play(frame, series="site")["FTL"].score == POOLED
    assert play(table(weather=["wet" if i % 3 else "dry" for i in MIXED]))["FTL"].score == RIGHT


@pytest.mark.parametrize("labels", [(7, 3), ("01", "US")])
def test_a_key_of_both_files_separates_their_series(labels):
    frame = stacked("store", labels)
    found = pair(frame, frame.reverse())
    assert (found["FTL"].score, found.columns, len(found.series)) == (POOLED, ["a", "b"], 2)
    with pytest.raises(og.BadInput, match=r"'date' repeats with another outcome.*--on"):
        pair(frame, frame.rename({"store": "shop"}))
    assert pair(frame, frame.rename({"store": "shop"}), on="date,store=shop")["FTL"].score == POOLED


def test_series_differ_in_their_experts_and_their_future(olgame):
    frame = stacked(labels=("=north", "south")).with_row_index()
    south, last = pl.col("site") == "south", pl.col("index") == N - 1
    frame = frame.with_columns(a=pl.when(~south).then("a"), y=pl.when(~last).then("y")).drop("index")
    frame.vstack(frame[:1].with_columns(site=pl.lit("west"), y=pl.lit(None, float))).write_csv("t.csv")
    done = olgame(*shlex.split("replay t.csv --target y --series site --learner FTL --json --out r.csv"))
    facts, rows = json.loads(done.out), pl.read_csv("r.csv")
    assert {name: part["columns"] for name, part in facts["series"].items()} == {
        "=north": ["a", "b"],
        "south": ["b"],
    }
    assert (facts["rounds"], facts["notes"]) == (
        2 * N - 1,
        ["Left out the series with nothing to score: 'west'"],
    )
    assert rows.filter(series="south")["prediction"].to_list() == pytest.approx(A * 100)
    assert rows.filter(series="'=north")["prediction"][-1] == B[-1]


def test_every_series_has_the_same_default_learners(monkeypatch):
    few = [og.agents.EWA(), og.agents.FTL(), og.agents.Gradient()]  # each class costs a compilation
    monkeypatch.setattr("olgame.data.run.everyone", lambda game, side: few)
    found = og.replay(stacked(), "y", series="site")
    for row in found.standings:
        assert row.loss == pytest.approx(sum(part[row.name].loss for part in found.series.values()))
    assert re.search(r"north +14 +[ab] .*\n *south +14 ", str(found))


def test_a_backtest_names_every_column_to_give():
    windows = [stacked("unique_id", ds=ISO, cutoff=[cutoff] * N) for cutoff in ("2023-12-01", "2023-12-02")]
    frame = pl.concat(windows).with_columns(**{"a-lo-80": pl.col("a") - 9, "a-hi-80": pl.col("a") + 9})
    with pytest.raises(og.BadInput, match="--series unique_id,cutoff"):
        play(frame)
    found = play(frame, series="unique_id,cutoff", ignore="*-LO-*,*-hi-*")
    assert (found["FTL"].score, found.columns) == (POOLED, ["a", "b"])


def long(frame, names=("a", "b")):
    others = [name for name in frame.columns if name not in names]
    return frame.unpivot(list(names), index=others, variable_name="model", value_name="forecast")


@pytest.mark.parametrize("key", [{"date": ISO}, {"id": FORWARDS}, {"question": list("qwertyuiopasdf")}])
def test_long_format(key):
    with pytest.raises(og.BadInput, match="--model"):
        play(long(table(**key)))
    assert play(long(table(**key)), model="model")["FTL"].score == RIGHT
    assert play(long(table(**key), "ayb"), model="model")["FTL"].score == RIGHT


def test_long_format_with_series_and_a_file_of_outcomes():
    frame = (
        long(stacked().with_columns(c=1.5), "abc")
        .with_columns(sd=0.5)
        .sample(fraction=1, shuffle=True, seed=1)
    )
    frame.drop("y").write_csv("f.csv")
    stacked().drop("a", "b").write_csv("y.csv")
    options = {"outcomes": "y.csv", "model": "model", "ignore": "c", "learners": "FTL"}
    with pytest.raises(og.BadInput, match=r"--value.*'forecast', 'sd'"):
        og.replay("f.csv", **options)
    assert og.replay("f.csv", value="forecast", **options)["FTL"].score == POOLED


def test_faults_in_long_format():
    frame = long(table(date=ISO))
    assert play(frame[1:], model="model").history()["prediction"][0] == pytest.approx(B[0])
    for wrong, options, message in (
        (frame.vstack(frame[:1]), {}, "line 30.*repeats line 2"),
        (frame.with_columns(frame["y"].clone().scatter(0, 1.5)), {}, "line 2.*for another model"),
        (
            frame.with_columns(frame["forecast"].clone().scatter(N, 150)),
            {"range": (0, 99)},
            "line 16.*'b' holds 150",
        ),
    ):
        with pytest.raises(og.BadInput, match=message):
            play(wrong, model="model", **options)


@pytest.mark.parametrize(
    "name", ["T", "ID", "price_index", "day_ahead", "year", "DAY", "time", "step", "no", "ds"]
)
@pytest.mark.parametrize("whole", [False, True])
def test_a_column_is_not_dropped_for_its_name(name, whole):
    forecasts = A.round() if whole else A
    found = play(table().with_columns(a=forecasts).rename({"a": name}))
    assert (found.columns, found["FTL"].score) == ([name, "b"], rmse(leader_errors([forecasts, B], Y)))


@pytest.mark.parametrize("name", ["T", "body_mass_index", "hour", "day", "time"])
def test_points_and_losses_keep_their_columns(name):
    data = {name: [1, 0, 1, 1, 0, 0], "x": [0.5, 0.2, 0.1, 0.3, 0.9, 0.4]}
    assert og.replay(data, learners="FTL").columns == [name, "x"]
    data |= {name: [22, 3, 17, 3, 9, 21], "label": [0, 1, 1, 0, 1, 0]}
    assert og.replay(data, "label", game="linear", learners="Perceptron").columns == [name, "x"]


@pytest.mark.parametrize("name", ["T", "DS", "ts"])
@pytest.mark.parametrize("prices", [[11, 13, 17, 18], [1500.5, 1400.25, 1700.5, 1650.75]])
def test_a_stock_is_no_time(name, prices):
    assert og.replay({name: prices, "U": [3, 1, 4, 1]}, learners="FTL").columns == [name, "U"]


def test_a_forecast_that_counts_is_used():
    assert og.replay({"a": [10, 11, 12, 13], "y": [10.2, 11.1, 12.3, 12.9]}, "y", learners="FTL").columns == [
        "a"
    ]


@pytest.mark.parametrize(("column", "row", "value"), [("b", N - 1, 9999), ("a", 3, -999), ("y", 0, 5000)])
def test_a_wild_cell_stops_until_it_is_explained(column, row, value):
    frame = table()
    frame = frame.with_columns(frame[column].clone().scatter(row, value))
    with pytest.raises(og.BadInput, match=rf"line {row + 2}: .* {value}, far from.*--missing.*--range"):
        play(frame)
    assert play(frame, range=(-999, 9999))["FTL"].score == rmse(
        leader_errors([frame["a"], frame["b"]], frame["y"])
    )
    assert play(frame, missing=value).range[1] < 100


def test_a_long_tail_is_not_wild():
    for losses in np.random.default_rng(0).lognormal(0, 1.5, (2000, 3)), np.eye(40)[:, :2] * 7:
        assert og.replay(losses, learners="FTL").range == (losses.min(), losses.max())


def test_a_users_mark_for_a_missing_value(olgame):
    table().with_columns(a=pl.Series(["M"] * 9 + list(map(str, A[9:])))).write_csv("t.csv")
    command = shlex.split("replay t.csv --target y --learner FTL")
    assert re.search("line 2: 'M' in column 'a'.*--missing", olgame(*command).err)
    assert "abstain: 9" in olgame(*command, "--missing", "M").out


def test_gains(olgame):
    Path("g.csv").write_text("good,bad\n30,10\n25,15\n10,20\n")
    found = og.replay("g.csv", gains=True, learners="FTL")
    assert (found.metric, found.standings[0].column, found.range) == ("mean gain", "good", (10, 30))
    assert found.history()["gain"].to_list() == pytest.approx([20, 25, 10])
    assert (found["FTL"].score, found["FTL"].regret) == pytest.approx((55 / 3, 10))
    assert re.search(r"good\] +21.6667 +65 ", olgame("replay", "g.csv", "--gains", "--learner=FTL").out)


def test_points_sorted_by_label_can_be_shuffled():
    noise = {"x": np.random.default_rng(0).uniform(1, 2, 200), "label": ["a"] * 100 + ["b"] * 100}
    options = {"game": "linear", "learners": "Perceptron", "shuffle": True}
    assert "--shuffle" in str(og.replay(noise, "label", **options | {"shuffle": False}))
    found, again, other = (og.replay(noise, "label", seed=seed, **options) for seed in (0, 0, 1))
    assert "--shuffle" not in str(found)
    assert 0.4 < found["Perceptron"].score < 0.6
    rows = found.history()
    assert ((rows["row"] > 100) == (rows["label"] > 0)).all()
    assert rows["row"].to_list() == again.history()["row"].to_list() != other.history()["row"].to_list()


@pytest.mark.parametrize(
    ("words", "options"),
    [(("TRUE", "FALSE"), {}), (("yes", "no"), {}), (("T", "F"), {}), (("dry", "wet"), {"positive": "dry"})],
)
def test_an_event_as_the_outcome(words, options):
    frame = pl.DataFrame({"a": [0.8, 0.3, 0.9], "y": [*words, words[0]]})
    assert play(frame, **options)["best expert"].loss == pytest.approx(0.2**2 + 0.3**2 + 0.1**2)


def test_a_constant_outcome_raises_no_warning():
    found = og.replay({"a": [4, 3] * 5, "b": [6.5, 5.5] * 5, "y": [5] * 10}, "y", learners="FTL")
    assert (found.columns, found.notes) == (["a", "b"], [])


def test_every_option_is_on_the_command_line(olgame):
    usage = olgame("replay", "--help").out
    names = [{"learners": "learner"}.get(name, name) for name in og.replay.__kwdefaults__]
    assert [name for name in names if f"--{name.replace('_', '-')} " not in usage] == []


@pytest.mark.parametrize("name", ["^x$", "*"])
def test_a_name_is_never_a_pattern_to_polars(name):
    assert play(table(BACKWARDS, **{name: ISO}))["FTL"].score == RIGHT
    assert (
        play(pl.DataFrame({(name if c.name == "site" else c.name): c for c in stacked()}), series=name)[
            "FTL"
        ].score
        == POOLED
    )
    for columns in {name: [f"${a}" for a in A], "b": B, "y": Y}, {name: DAYS, "a": A, "b": B, "y": Y}:
        assert og.replay(columns, "y", learners="FTL")["FTL"].score == RIGHT
