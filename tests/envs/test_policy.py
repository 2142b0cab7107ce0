"""A policy as a player."""

import numpy as np
import pytest
from support import kind
from test_envs import MATCHES, make

import olgame as og
from olgame.adversaries import Oscillating
from olgame.agents import EWA

GAME = og.HedgeGame(2, 20)


def network(env):
    """A float32 policy on which every number in the observation tells."""
    space = env.action_space
    weights = np.random.default_rng(0).normal(size=(*space.shape, *env.observation_space.shape))
    return lambda seen: np.float32(space.low + (1 - space.low) * np.sin(weights @ seen + 1) ** 2)


def run(env, function):
    (observation, info), ended = env.reset(seed=3), False
    while not ended:
        observation, _, ended, _, info = env.step(function(observation))
    return info["regret"], info["loss"]


@pytest.mark.parametrize("learns", [True, False])
@pytest.mark.parametrize(("game", "learner", "adversary"), MATCHES, ids=str)
def test_it_plays_as_in_the_environment(game, learner, adversary, learns):
    env = make(game, adversary=adversary) if learns else make(game, learner=learner)
    function = network(env)
    for policy in og.Policy(function), og.Policy(lambda seen: (function(seen), None)):
        match = og.play(game, *((policy, adversary) if learns else (learner, policy)), seed=3)
        assert (match.regret, match.loss) == pytest.approx(run(env, function), abs=1e-9)


@pytest.mark.parametrize(
    "game", [GAME, og.ExpertsGame(2, 20), og.LinearGame(3, 20), og.BanditGame(2, 20)], ids=str
)
def test_one_policy_can_be_anothers_opponent(game):
    name = kind(game).capitalize()
    learn = network(make(game))
    oppose = network(make(game, learner={"Linear": "Perceptron", "Bandit": "Exp3"}.get(name, "EWA")))
    match = og.play(game, og.Policy(learn), og.Policy(oppose), seed=3)
    assert run(make(game, adversary=og.Policy(oppose)), learn) == (match.regret, match.loss)
    assert run(make(game, learner=og.Policy(learn)), oppose) == (match.regret, match.loss)


def test_a_whole_number_is_a_discrete_action():
    def punish(seen):
        return np.array(1 << seen[3:].argmax())

    wanted = run(make(GAME, learner=EWA(), discrete=True), punish)[0]
    assert og.play(GAME, EWA(), og.Policy(lambda seen: (punish(seen), None))).regret == wanted > 0


def test_it_joins_a_tournament():
    leader = og.Policy(lambda seen: seen[:-1] == 0, name="leader")
    punisher = og.Policy(lambda seen: np.eye(2)[seen[3:].argmax()], name="punisher")
    frame = og.tournament(GAME, [leader, EWA()], [punisher, Oscillating()], repeats=2).frame
    assert frame["error"].null_count() == len(frame) == 8
    assert frame.filter(learner="leader")["regret"].to_list() == [5.0] * 4  # 10 times (1/2 + 1), less 10


def test_a_linear_nature_is_held_to_its_margin():
    game, wild = og.LinearGame(2, 100), lambda seen: np.append(seen[:2] + 0.01, -1)
    perceptron = og.agents.Perceptron()
    assert og.play(game, perceptron, og.Policy(wild, margin=0.5)).mistakes <= 4
    assert og.play(game, perceptron, og.Policy(wild, margin=None)).mistakes > 90


def test_errors_name_the_policy():
    for action, text in (
        ([2, 0], r"2\.0 at index 0"),
        ([1, 0, 0], r"an array of shape \(3,\)"),
        (None, "None"),
    ):
        with pytest.raises(og.IllegalMove, match=f"mine played {text} in round 1"):
            og.play(GAME, og.Policy(lambda _, action=action: action, name="mine"), Oscillating())
    with pytest.raises(og.BadInput, match="callable"):
        og.Policy("model.zip")
    with pytest.raises(og.BadInput, match="margin must"):
        og.Policy(abs, margin=2)
