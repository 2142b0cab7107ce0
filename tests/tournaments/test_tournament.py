import numpy as np
import polars as pl
import pytest

import olgame as og
from olgame.adversaries import Bernoulli, Greedy, Oscillating, Uniform, WorstCase
from olgame.agents import EWA, RWM, DProd, Perceptron
from olgame.analysis.bootstrap import interval

GAME = og.HedgeGame(n=3, horizon=50)


class Boastful(og.HedgeLearner):
    """Plays action 0, and claims a bound that it does not have."""

    claim: float = 1.0

    def act(self):
        return np.eye(self.game.n)[0]

    def update(self, losses):
        pass

    def guarantee(self):
        return self.claim


class Flaky(og.HedgeAdversary):
    def respond(self, weights):
        if self.t == 2 and self.rng.random() < 0.5:
            raise RuntimeError("out of ideas")
        return np.zeros(self.game.n)


def test_play_reproduces_every_row():
    players = {p.label: p for p in (EWA(), DProd(), Uniform(), Greedy(), WorstCase())}
    frame = og.tournament(GAME, [EWA(), DProd()], [Uniform(), Greedy(), WorstCase()], repeats=3, seed=7).frame
    assert len(frame) == 18
    for row in frame.iter_rows(named=True):
        match = og.play(
            GAME, players[row["learner"]], players[row["adversary"]], seed=row["seed"], repeat=row["repeat"]
        )
        assert (match.regret, match.loss, match.bound) == (row["regret"], row["loss"], row["bound"])
        assert (match.mixture_regret, row["error"]) == (row["mixture_regret"], None)


def test_a_cell_does_not_depend_on_the_roster():
    def cells(learners, adversaries):
        frame = og.tournament(GAME, learners, adversaries, repeats=4).frame
        return frame.filter(learner="EWA", adversary="Uniform")["regret"].to_list()

    alone = cells([EWA()], [Uniform()])
    assert alone == cells([RWM(), EWA()], [Bernoulli(), Uniform(), Greedy()])
    assert len(set(alone)) == 4


def test_every_repeat_starts_afresh():
    class Counting(og.HedgeAdversary):
        seen: list = []  # noqa: RUF012
        count = 0

        def respond(self, weights):
            self.count += 1
            self.seen.append(0)
            return [self.count <= 5, len(self.seen) <= 5, 0]

    adversary = Counting()
    assert og.tournament(GAME, EWA(), adversary, repeats=3).frame["loss"].n_unique() == 1
    assert (adversary.count, adversary.seen) == (0, [])


def test_table_shows_each_pair_the_worst_and_the_bound():
    text = str(og.tournament(og.HedgeGame(2, 1000), ["RWM", DProd()], [Oscillating(), "WorstCase"]))
    assert ["RWM", "2.327", "38.926", "38.926", "39.560"] in [line.split() for line in text.splitlines()]
    assert "DProd's worst regret to its own mixture: " in text
    assert "BROKEN" not in text


def test_players_with_one_label_stay_apart():
    learners = [EWA(name="A"), RWM(name="A"), DProd(name="A #2")]
    frame = og.tournament(GAME, learners, [Greedy()]).frame
    assert frame["learner"].to_list() == ["A", "A #3", "A #2"]
    assert frame["regret"].n_unique() == 3


def test_a_name_stays_text():
    text = str(og.tournament(GAME, [EWA(name="[bold]x[/y]\x1b[2J")], [Greedy()]))
    assert r"[bold]x[/y]\x1b[2J" in text


def test_a_broken_bound_is_loud():
    results = og.tournament(GAME, [Boastful(), EWA()], [Greedy()])
    assert not results.ok
    assert results.broken["learner"].to_list() == ["Boastful"]
    assert "BOUND BROKEN: Boastful against Greedy" in str(results)
    assert "regret 50 is above the bound 1 " in str(results)


def test_a_bound_that_is_met_exactly_is_no_alarm():
    assert og.tournament(GAME, Boastful(claim=50), Greedy()).ok


def test_a_broken_second_goal_is_loud():
    class TwoFaced(Boastful):
        def second_goal(self):
            return np.array([0, 0.5, 0.5]), 2.0

    assert "regret to its mixture 50 is above the bound 2 " in str(
        og.tournament(GAME, TwoFaced(claim=50), Greedy())
    )


def test_an_expected_bound_is_judged_over_repeats():
    game = og.HedgeGame(2, 200, sample=True)
    results = og.tournament(game, [EWA(), Boastful()], [WorstCase()], repeats=200)
    sound = results.frame.filter(learner="EWA")
    assert (sound["regret"] > sound["bound"]).mean() > 0.3
    assert results.broken["learner"].to_list() == ["Boastful"]


def test_a_failure_costs_only_its_own_match_and_is_never_averaged():
    results = og.tournament(GAME, [EWA()], [Flaky(), Greedy()], repeats=10)
    assert 0 < len(results.failures) < 10
    assert results.failures["adversary"].unique().to_list() == ["Flaky"]
    assert results.frame.filter(pl.col("error").is_null())["regret"].null_count() == 0
    assert results.pairs["regret"].is_null().to_list() == [True, False]
    assert "RuntimeError: out of ideas (raised by Flaky in round 3)" in str(results)
    assert "unknown" in str(results)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([Perceptron()], [Greedy()]), {}, "Perceptron cannot play HedgeGame"),
        (([Greedy()], [EWA()]), {}, r"Greedy\(\) is not a learner"),
        (([EWA], [Greedy()]), {}, "pass an instance"),
        (([], [Greedy()]), {}, "at least one learner"),
        ((["EWW"], [Greedy()]), {}, "did you mean EWA"),
        (([EWA()], [Greedy()]), {"repeats": 0}, "repeats must lie between"),
        (([EWA()], [Greedy()]), {"repeats": 10**12}, "repeats must lie between"),
        (([EWA()], [Greedy()]), {"seed": -1}, "seed must lie between"),
    ],
)
def test_bad_input_is_refused_before_any_match(arguments, options, message):
    with pytest.raises(og.BadInput, match=message):
        og.tournament(GAME, *arguments, **options)


def test_too_few_repeats_to_judge_an_expected_bound_are_pointed_out():
    results = og.tournament(og.HedgeGame(2, 200, sample=True), Boastful(), Greedy(), repeats=5)
    assert results.ok
    assert "Not judged: Boastful against Greedy" in str(results)


@pytest.mark.parametrize("count", [2, 3, 10])
def test_intervals_of_few_repeats_cover_the_mean(count):
    samples = np.random.default_rng(count).normal(size=(400, count))
    assert 0.92 <= np.mean([low <= 0 <= high for low, high in map(interval, samples)]) <= 0.98
