"""A policy as a player."""

from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from support import kind
from test_envs import MATCHES, make

import olgame as og
from olgame.adversaries import Oscillating, Replay
from olgame.agents import EWA, ABProd, Doubling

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


def remembering(function):
    def step(seen, state):
        state = seen if state is None else (state + seen) / 2
        return function(state), state

    return step


def stateful(step):
    states = [None]

    def function(seen):
        action, states[0] = step(seen, states[0])
        return action

    return function


@pytest.mark.parametrize("learns", [True, False])
@pytest.mark.parametrize(("game", "learner", "adversary"), MATCHES, ids=str)
def test_a_recurrent_one_over_raw_moves_plays_as_in_the_environment(game, learner, adversary, learns):
    env = make(game, observe="moves", **{"adversary": adversary} if learns else {"learner": learner})
    step = remembering(network(env))
    policy = og.Policy(step, recurrent=True, observe="moves")
    match = og.play(game, *((policy, adversary) if learns else (learner, policy)), seed=3)
    assert (match.regret, match.loss) == pytest.approx(run(env, stateful(step)), abs=1e-9)


def test_each_match_starts_without_a_state():
    def count(seen, state):
        return [1.0, 0.0] if state is None else [0.0, 1.0], 1

    results = og.tournament(GAME, [og.Policy(count, recurrent=True)], [Replay([[1, 0]] * 20)], repeats=3)
    assert results.frame["regret"].to_list() == [1.0] * 3


def test_a_state_is_never_dropped():
    with pytest.raises(og.BadInput, match="returned a state, which would be dropped"):
        og.play(GAME, og.Policy(lambda seen: (np.ones(2), (np.zeros(4), np.zeros(4)))), Oscillating())
    with pytest.raises(og.BadInput, match=r"must return \(action, state\)"):
        og.play(GAME, og.Policy(lambda seen, state: np.ones(2), recurrent=True), Oscillating())


def test_raw_moves_are_what_was_shown():
    env = make(og.HedgeGame(3, 2), adversary=Replay([[1, 0.25, 0], [0, 0, 0.5]]), observe="moves")
    assert env.reset(seed=0)[0].tolist() == [0, 0, 0, 1]
    assert [env.step([1, 1, 1])[0].tolist() for _ in range(2)] == [[1, 0.25, 0, 0.5], [0, 0, 0.5, 0]]
    env = make(
        og.BanditGame(3, 2), adversary=Replay([[1, 0.25, 0.5]] * 2), observe="moves", action="discrete"
    )
    assert env.reset(seed=0)[0].tolist() == [0, 0, 1]
    assert env.step(2)[0].tolist() == [2, 0.5, 0.5]
    env = og.parallel_env(GAME, observe="moves")
    assert env.reset(seed=0)[0]["nature_0"].tolist() == [0, 0, 1]
    seen = env.step({"learner_0": [0.25, 0.75], "nature_0": [1, 0]})[0]
    assert seen["nature_0"][:2].tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    "game", [og.HedgeGame(3, 9), og.BanditGame(3, 9), og.PortfolioGame(3, 9), og.MatrixGame(3, 9)], ids=str
)
def test_logits_and_choices_are_weights(game):
    logits = np.array([2.0, -30.0, 0.5])
    for action, given, weights in (
        ("logits", logits, np.exp(logits) / np.exp(logits).sum()),
        (
            "discrete",
            2,
            np.eye(3)[2],
        ),
    ):
        env, usual = og.make(game, action=action), og.make(game)
        wanted = run(usual, lambda seen, weights=weights: weights)
        assert run(env, lambda seen, given=given: given) == pytest.approx(wanted)
        policy = og.Policy(
            lambda seen, given=given: given, action="logits" if action == "logits" else "weights"
        )
        assert og.play(game, policy, game.usual_adversary, seed=3).loss == pytest.approx(wanted[1])
    assert env.action_space == gymnasium.spaces.Discrete(3)


def test_options_that_do_not_fit_are_refused():
    with pytest.raises(og.BadInput, match="observe must be 'summary' or 'moves'"):
        og.make(GAME, observe="raw")
    with pytest.raises(og.BadInput, match="action='discrete'"):
        og.make(GAME, discrete=True)
    with pytest.raises(og.BadInput, match="a distribution"):
        og.make(og.LinearGame(2, 5), action="logits")
    with pytest.raises(og.BadInput, match="has no option action"):
        og.play(GAME, EWA(), og.Policy(abs, action="logits"))
    env = og.make(GAME, action="logits")
    env.reset()
    with pytest.raises(og.IllegalMove, match="nan at index 1"):
        env.step([0, np.nan])


PARALLEL = [game for game, *_ in MATCHES] + [og.MatrixGame(3, 9, alternate=True), og.PortfolioGame(2, 9)]


@pytest.mark.parametrize("recurrent", [False, True])
@pytest.mark.parametrize("game", PARALLEL, ids=str)
def test_a_simultaneous_pair_plays_as_in_the_parallel_environment(game, recurrent):
    env, steps = og.parallel_env(game), {}
    for agent in env.possible_agents:
        spaces = SimpleNamespace(
            action_space=env.action_space(agent), observation_space=env.observation_space(agent)
        )
        function = network(spaces)
        steps[agent] = (
            remembering(function) if recurrent else lambda seen, state=None, f=function: (f(seen), None)
        )
    functions, seen = {agent: stateful(step) for agent, step in steps.items()}, env.reset(seed=3)[0]
    while env.agents:
        seen, *_, infos = env.step({agent: function(seen[agent]) for agent, function in functions.items()})
    pair = [og.Policy(step, recurrent=recurrent, simultaneous=True) for step in steps.values()]
    assert og.play(game, *pair, seed=3).loss == pytest.approx(infos["nature_0"]["loss"], abs=1e-9)

    env.reset(seed=3)
    pilots = {agent: og.Autopilot(policy, env, agent) for agent, policy in zip(steps, pair, strict=True)}
    while env.agents:
        again = env.step({agent: pilot.act() for agent, pilot in pilots.items()})[-1]
    assert again["nature_0"]["loss"] == infos["nature_0"]["loss"]


def test_a_simultaneous_nature_sees_the_last_weights_of_a_hedge_learner_among_experts():
    seen = []
    spy = og.Policy(lambda obs: seen.append(obs) or [0.2, 0.8, 1.0], simultaneous=True, observe="moves")
    match = og.play(og.ExpertsGame(2, 3), EWA(), spy, record=True)
    assert [obs[2] for obs in seen[1::2]] == pytest.approx([0, *match.predictions[:2]])


def test_a_held_policy_plays():
    def ewa(seen):
        return np.exp(-np.sqrt(8 * np.log(2)) * seen[:2].astype(float))  # tuned for whichever horizon it has

    for game, holder in (
        (og.HedgeGame(2, 100), Doubling),
        (og.HedgeGame(2, 100), lambda inner: ABProd(inner, EWA(eta=0.1))),
        (og.ExpertsGame(2, 100, "absolute"), lambda inner: ABProd(inner, EWA(eta=0.1))),
    ):
        regrets = [og.play(game, holder(inner), "Random").regret for inner in (og.Policy(ewa), EWA())]
        assert regrets[0] == pytest.approx(regrets[1], abs=1e-4)

    def since_restart(seen, state):
        state = (state or 0) + 1
        return 1 / state, state

    match = og.play(
        og.ExpertsGame(2, 7), Doubling(og.Policy(since_restart, recurrent=True)), "Random", record=True
    )
    assert (1 / match.predictions).round().tolist() == [1, 1, 2, 1, 2, 3, 4]


def test_autopilot_flies_a_policy_with_its_own_actions():
    policy = og.Policy(lambda seen: -seen[:2], action="logits")
    env = make(GAME, adversary="Uniform", action="logits")
    pilot = og.Autopilot(policy, env)
    assert run(env, lambda seen: pilot.act())[0] == og.play(GAME, policy, "Uniform", seed=3).regret
    with pytest.raises(og.BadInput, match="without action='logits'"):
        og.Autopilot("EWA", env)


def test_a_policy_in_a_file_goes_by_its_name(tmp_path):
    (tmp_path / "agents.py").write_text(
        "import olgame as og\nmine = og.Policy(lambda seen: [1, 1])\n"
        "other = og.Policy(mine.function, name='PPO')"
    )
    labels = [og.play(GAME, f"{tmp_path}/agents.py:{name}", "Greedy").learner for name in ("mine", "other")]
    assert labels == ["mine", "PPO"]


def test_a_policy_keeps_to_the_seats_that_observe_alike():
    hedge, matrix = og.HedgeGame(3, 10), og.MatrixGame(3, 10)
    function = network(env := og.make(hedge))
    policy = og.Policy.from_env(function, env)
    assert og.play(matrix, policy, policy).regret == og.play(matrix, *[og.Policy(function)] * 2).regret
    raw = og.Policy.from_env(function, og.make(hedge, observe="moves"))
    for game, pair in (
        (hedge, ("EWA", raw)),
        (matrix, ("EWA", raw)),
        (og.PortfolioGame(3, 10), (raw, "Seesaw")),
    ):
        with pytest.raises(og.BadInput, match="it was trained for a seat that sees Box"):
            og.play(game, *pair)


def test_a_policy_is_refused_where_the_same_spaces_are_encoded_otherwise():
    class Plain(og.HedgeGame):
        LearnerEncoding = None  # the last losses and not the gaps, and weights that are projected

    for options in {}, {"observe": "moves"}:
        policy = og.Policy.from_env(lambda seen: 1 - seen[:2] / 5, og.make(GAME, **options))
        with pytest.raises(og.BadInput, match=r"through HedgeLearnerEncoding, and .* through Encoding"):
            og.play(Plain(2, 20), policy, Oscillating())
    raw = og.Policy.from_env(lambda seen: -seen[:2], og.make(GAME, observe="moves", action="logits"))
    assert og.play(Plain(2, 20), raw, Oscillating()).regret == og.play(GAME, raw, Oscillating()).regret


def test_a_policy_that_was_trained_as_a_learner_is_checked_as_one(monkeypatch):
    sides = []  # the check itself attacks it, which is slow
    monkeypatch.setattr("olgame.checks.contracts._faults", lambda _, game, side: sides.append(side) or {})
    for opponent in {"adversary": "Uniform"}, {"learner": "EWA"}:
        og.check(og.Policy.from_env(abs, og.make(GAME, **opponent)), GAME)
    assert sides == ["learner", "nature"]


def test_a_holders_label_names_its_policy():
    assert Doubling(og.Policy(abs, batched=True, name="PPO")).label == "Doubling(learner=Policy(name='PPO'))"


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
