"""A mixture's match is its member's own, in every interface."""

import copy
import json
import math
import pickle
import random

import numpy as np
import pytest
from typer.testing import CliRunner

import olgame as og
from olgame.adversaries import Bernoulli, FixedStrategy, Greedy, Oscillating, Random, Replay, WorstCase
from olgame.agents import EWA, FTL, FTPL, OGD, RWM, ABProd, Aggregating, Doubling
from olgame.cli import app
from olgame.core.table import Table
from olgame.names import as_player

HEDGE, EXPERTS = og.HedgeGame(n=2, horizon=12), og.ExpertsGame(n=2, horizon=12)


class Plain(og.HedgeLearner):
    keeps_history = True

    def act(self):
        share = (random.random() + self.rng.random() + self.history.losses[-1:, 1].sum()) / 3
        return [share, 1 - share]

    def update(self, losses):
        pass


@og.compiled
class Reads(og.HedgeAdversary):
    def respond(self, weights):
        return np.minimum(weights + self.totals / 20, 1.0)


class Brings(Greedy):
    def prepare(self, learner):
        return og.Mixture([Oscillating(), Greedy()])


def counting(observation, state):
    state = (state or 0) + 1 + observation[0]
    return [0.1 + state % 3 / 4, 0.3], state


def policies():
    return [
        og.Policy(lambda observation: 0.1 + observation[:2] / 2, name="plain"),
        og.Policy(counting, recurrent=True, name="recurrent"),
        og.Policy(counting, recurrent=True, simultaneous=True, name="simultaneous"),
        og.Policy(lambda stack: 0.2 + stack[:, :2] / 3, batched=True, observe="moves", name="batched"),
    ]


def second(t):
    return [0.25, 0.75]


LEARNERS = [EWA(), FTPL(), Plain(), Doubling(), Random(), second, *policies()]
NATURES = [Oscillating(), Reads(), Bernoulli([0.3, 0.6]), Greedy(), second, *policies()]
GAPS = Replay(advice=np.tile([[0.2, np.nan], [0.4, 0.9]], (6, 1)), outcomes=np.tile([0.0, 1.0], 6))
CASES = {
    "learners": (HEDGE, og.Mixture(LEARNERS), Reads()),
    "natures": (HEDGE, FTPL(), og.Mixture(NATURES)),
    "both": (HEDGE, og.Mixture(LEARNERS[::2]), og.Mixture(NATURES[::2])),
    "absences": (EXPERTS, og.Mixture([EWA(), RWM()]), og.Mixture([GAPS, Oscillating()])),
    "guests": (
        og.MatrixGame(3, 12),
        og.Mixture([FTL(), EWA()]),
        og.Mixture([RWM(), FixedStrategy([1, 0, 0])]),
    ),
}


def own(player, side, seed=0, repeat=0):
    return player.member(side, seed, repeat) if isinstance(player, og.Mixture) else player


@pytest.mark.parametrize(("game", "learner", "nature"), CASES.values(), ids=CASES)
def test_each_match_on_one_table_is_the_members_own(game, learner, nature):
    table, drawn = Table(game, learner, nature), set()
    table.board.keep_moves()
    seated = {id(one) for seat in (table.learner, table.nature) for one in getattr(seat, "members", [seat])}
    for repeat in range(50):
        table.start(3, repeat)
        table.play(game.horizon)
        pair = own(learner, "learner", 3, repeat), own(nature, "nature", 3, repeat)
        alone = og.play(game, *pair, seed=3, repeat=repeat, record=True)
        assert table.summary().regret == alone.regret
        for name, moves in alone.moves.items():
            np.testing.assert_array_equal(table.board.moves()[name], moves)
        drawn |= {id(table.learner), id(table.nature)}
    assert drawn == seated


def test_the_result_names_the_member_and_claims_no_bound():
    mixture = og.Mixture([EWA(), EWA(), "RWM"])
    matches = [og.play(HEDGE, mixture, og.Mixture([Greedy()]), seed=seed) for seed in range(20)]
    assert {match.learner_member for match in matches} == {"EWA", "EWA #2", "RWM"}
    assert all(match.bound is None and match.learner_drew for match in matches)
    assert "from Mixture([EWA, EWA, RWM]) against Greedy from Mixture([Greedy]):" in repr(matches[0])
    assert mixture.start(HEDGE).guarantee() is None
    assert og.play(HEDGE, Doubling(mixture), Greedy()).bound is None
    assert og.play(og.MatrixGame(2, 12), EWA(), mixture).adversary_bound is None
    assert og.play(HEDGE, EWA(), og.Mixture([Greedy()])).bound == og.play(HEDGE, EWA(), Greedy()).bound


def test_draws_follow_the_weights_and_are_independent():
    a, b, c = Random(), Random(), Random()
    mixture = og.Mixture({og.Mixture([a, b], [1, 2]): 3, c: 1, Random(): 0})
    np.testing.assert_allclose(mixture.weights, [0.25, 0.5, 0.25, 0])
    counts = np.zeros((4, 4))
    for repeat in range(2000):
        counts[tuple(mixture.players.index(mixture.member(s, 0, repeat)) for s in ("learner", "nature"))] += 1
    expected = 2000 * np.outer(mixture.weights, mixture.weights)
    assert (abs(counts - expected) <= 4 * np.sqrt(expected)).all()


def test_a_held_mixture_draws_once_a_match_and_apart_from_another():
    members, nature = [EWA(eta=0.1), EWA(eta=2.0)], Bernoulli([0.3, 0.6])
    mixture = og.Mixture(members)
    for holder, choices in (Doubling, [[0], [1]]), (ABProd, [[0, 0], [0, 1], [1, 0], [1, 1]]):
        met = set()
        for seed in range(16):
            match = og.play(HEDGE, holder(*[mixture] * len(choices[0])), nature, seed=seed)
            alone = [og.play(HEDGE, holder(*[members[i] for i in c]), nature, seed=seed) for c in choices]
            met.add([one.regret for one in alone].index(match.regret))
            assert match.learner_drew
        assert len(met) == len(choices)


def test_a_holder_takes_the_role_of_the_members():
    game = og.ConvexGame(og.spaces.Ball(2), 12)
    regret = og.play(game, Doubling(og.Mixture([OGD()])), "Random").regret
    assert regret == og.play(game, Doubling(OGD()), "Random").regret


def test_a_stand_in_may_be_a_mixture_and_draws_apart():
    nature = og.Mixture([Brings(), Bernoulli([0.3, 0.6])])
    states = {type(og.play(HEDGE, EWA(), nature, seed=seed).adversary_state) for seed in range(20)}
    assert states == {Oscillating, Greedy, Bernoulli}


def test_a_member_searches_once(monkeypatch):
    searches = []
    monkeypatch.setattr(og.attacks, "worst_adversary", lambda *given: searches.append(1) or Greedy())
    table = Table(HEDGE, EWA(), og.Mixture([WorstCase(), Oscillating()]))
    for repeat in range(20):
        table.start(0, repeat)
    assert len(searches) == 1


def test_a_tournament_repeats_it_and_stores_it(tmp_path):
    def regrets(mixture):
        results = og.tournament(HEDGE, [mixture], [Greedy()], repeats=12, jobs=1, out=tmp_path)
        assert results.frame["bound"].is_null().all()
        return results.frame.filter(learner=mixture.label)["regret"].to_list()

    for eta in 1.0, 1.0, 3.0:
        mixture = og.Mixture([FTL(), EWA(eta=eta, name="mine")])
        alone = [og.play(HEDGE, mixture.member("learner", 0, k), Greedy()).regret for k in range(12)]
        assert regrets(mixture) == alone
        assert len(set(alone)) == 2


def test_an_attack_averages_over_the_draw():
    """Each member alone has regret 12. A nature that cannot tell them apart gets half of that."""
    first, last = (lambda: [1.0, 0.0]), (lambda: [0.0, 1.0])
    found = og.attack(HEDGE, og.Mixture([first, last]), adaptive=False, budget=0.05)
    assert not found.exact
    assert found.bound is None
    assert abs(found.regret - 6) <= 4 * found.standard_error


def test_predictors_may_differ_in_absences_where_none_is_absent():
    mixture = og.Mixture([Aggregating(), lambda advice: advice[0]])
    assert og.attack(EXPERTS, mixture, budget=0.01).bound is None
    with pytest.raises(og.BadInput, match="cannot share a seat"):
        og.play(EXPERTS, mixture, GAPS)


def test_it_can_be_started_and_copied():
    mixture = og.Mixture([EWA(), FTL()], name="mine")
    for twin in mixture, copy.deepcopy(mixture), pickle.loads(pickle.dumps(mixture)):
        for seed in range(6):
            pair = twin.start(EXPERTS, seed), mixture.member("learner", seed).start(EXPERTS, seed)
            for live in pair:
                live.update([0.0, 1.0])
            assert pair[0].predict([0.2, 0.9]) == pair[1].predict([0.2, 0.9])


@pytest.mark.parametrize("role", ["learner", "adversary"])
def test_an_environment_draws_as_a_match_does(role):
    mixture = og.Mixture([EWA(), *policies()] if role == "learner" else [Greedy(), *policies()], range(1, 6))
    agent = og.Mixture([Greedy(), Reads()] if role == "learner" else [FTPL(), RWM()])
    env = og.make(HEDGE, **{role: mixture})
    assert len(env.unwrapped.matches.tables) == 5
    pilot, pair = og.Autopilot(agent, env), (mixture, agent)[:: 1 if role == "learner" else -1]
    for seed in range(12):
        place = env.reset(seed=seed)[1]["opponent"]
        assert env.unwrapped.opponents[place] == getattr(og.play(HEDGE, *pair, seed=seed), f"{role}_member")
        *_, info = [env.step(pilot.act()) for _ in range(12)][-1]
        assert math.isclose(info["regret"], og.play(HEDGE, *pair, seed=seed).regret, abs_tol=1e-12)


def test_simultaneous_members_pilot_a_parallel_environment():
    nature = og.Mixture([policies()[2], Oscillating()])
    env = og.parallel_env(HEDGE)
    pilots = dict(zip(env.possible_agents, [EWA(), nature], strict=True))
    pilots = {agent: og.Autopilot(player, env, agent) for agent, player in pilots.items()}
    for seed in range(6):
        env.reset(seed=seed)
        while env.agents:
            *_, infos = env.step({agent: pilot.act() for agent, pilot in pilots.items()})
        regret = infos[env.possible_agents[0]]["regret"]
        assert math.isclose(regret, og.play(HEDGE, EWA(), nature, seed=seed).regret, abs_tol=1e-12)


def test_check_tries_every_member(monkeypatch):
    monkeypatch.setattr(og.checks.contracts, "everyone", lambda game, side: [EWA()])
    with pytest.raises(og.BrokenContract, match="its member <lambda>"):
        og.check(og.Mixture({Greedy(): 1, (lambda: [2.0, 0.0]): 1e-9}), HEDGE)


def test_it_has_a_name_on_the_command_line():
    assert as_player("Mixture({Minimax: 1, 'Greedy': 3})", "nature").label == (
        "Mixture([Minimax, Greedy], weights=[0.25, 0.75])"
    )
    arguments = [
        "play",
        "--learner=Mixture([EWA(eta=0.5), FTL], [1, 0])",
        "--adversary=Mixture([Greedy])",
        "--json",
    ]
    printed = json.loads(CliRunner().invoke(app, arguments).stdout)
    assert (printed["learner_member"], printed["adversary_member"]) == ("EWA(eta=0.5)", "Greedy")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: og.Mixture([]), "one or more"),
        (lambda: og.Mixture("EWA"), "must be a list"),
        (lambda: og.Mixture([EWA]), "pass an instance"),
        (lambda: og.Mixture([None]), "is not a player"),
        (lambda: og.Mixture(["EWA", "FTL"], [1, -1]), "none negative"),
        (lambda: og.Mixture({"EWA": 1}, [1]), "not both"),
        (lambda: og.play(HEDGE, og.Mixture([EWA(), Greedy()]), Greedy()), "Greedy.. is not a learner"),
        (lambda: og.play(HEDGE, og.Mixture({"EWA": 1, "Exp3": 0}), Greedy()), "Exp3 cannot play"),
        (lambda: og.play(EXPERTS, og.Mixture([EWA(), Aggregating()]), "Oscillating"), "cannot share a seat"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(og.BadInput, match=message):
        make()
