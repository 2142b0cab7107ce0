"""Which draws an episode gets, and which opponent from a pool."""

import gymnasium as gym
import numpy as np
import pytest
import scipy.stats
from gymnasium.vector import AutoresetMode

import olgame as og
from olgame.adversaries import Replay, Uniform

HEDGE, GAME, EVEN = "olgame/Hedge-v0", og.HedgeGame(2, 1), [0.5, 0.5]
REPEATS = 0, 2**62, 2**62 + 1


def drawn(seed, repeat):
    return og.play(GAME, "EWA", Uniform(), seed=seed, repeat=repeat, record=True).losses[0].tolist()


def numbered(count, **keywords):
    """Opponents whose loss tells which they are."""
    return [Replay([[i / 8, 0]], **keywords) for i in range(count)]


def number(info):
    return (8 * info["losses"][..., 0]).astype(int).tolist()


def test_a_seeds_first_episode_is_plays_and_the_later_ones_are_far_from_it():
    env, envs = og.make(GAME, adversary="Uniform"), og.make_vec(GAME, 2, adversary="Uniform")
    aec, parallel = og.aec_env(GAME), og.parallel_env(GAME)
    for _ in range(2):
        for repeat in REPEATS:
            for one in env, envs, aec, parallel:
                one.reset(seed=None if repeat else 5)
            aec.step(EVEN)
            assert env.step(EVEN)[4]["losses"].tolist() == drawn(5, repeat)
            assert envs.step([EVEN] * 2)[4]["losses"].tolist() == [drawn(5, repeat), drawn(6, repeat)]
            for zoo in aec, parallel:
                assert og.Autopilot(Uniform(), zoo).act().tolist() == drawn(5, repeat)


@pytest.mark.filterwarnings("ignore:.*render_mode")
def test_so_are_those_of_stable_baselines():
    util = pytest.importorskip("stable_baselines3.common.env_util")
    envs = util.make_vec_env(HEDGE, 2, seed=5, env_kwargs={"horizon": 1, "adversary": "Uniform"})
    envs.reset()
    for repeat in REPEATS:
        infos = envs.step(np.array([EVEN] * 2))[3]
        assert [info["losses"].tolist() for info in infos] == [drawn(5, repeat), drawn(6, repeat)]


def test_a_default_tournament_meets_only_the_first_episode_of_seed_0():
    tested = set(og.tournament(GAME, "EWA", "Uniform", jobs=1).frame["loss"].to_list())
    envs = og.make_vec(GAME, 4, adversary="Uniform", autoreset_mode="SameStep")
    for seed, met in (0, [[0, 0]]), (1, []):
        envs.reset(seed=seed)
        losses = [envs.step([EVEN] * 4)[4]["final_info"]["loss"] for _ in range(50)]
        assert np.argwhere(np.isin(losses, list(tested))).tolist() == met


def test_no_tournament_has_as_many_repeats():
    with pytest.raises(og.BadInput, match="repeats must"):
        og.tournament(GAME, "EWA", "Uniform", repeats=REPEATS[1] + 1)


@pytest.mark.parametrize(
    "released",
    [
        "011010010111010111001010100100001101010101011100100100111011",
        "111020020222010121001120200200102201020102121100111200211022",
        "344150160566031464003351611401316404140315363311333500633166",
    ],
)
def test_a_list_draws_the_first_opponents_that_it_always_has(released):
    pool = numbered(int(max(released)) + 1)
    for adversary in pool, dict.fromkeys(pool, 3):
        envs = og.make_vec(GAME, len(released), adversary=adversary)
        envs.reset(seed=0)
        assert "".join(map(str, number(envs.step([EVEN] * len(released))[4]))) == released


def test_a_pool_draws_in_proportion_to_its_weights():
    weights = [1, 0, 6, 3, 0]
    envs = og.make_vec(GAME, 50, adversary=dict(zip(numbered(5), weights, strict=True)))
    places = [envs.reset(seed=None if episode else 0)[1]["opponent"] for episode in range(200)]
    counts = np.bincount(np.ravel(places), minlength=5)
    assert counts[1] == counts[4] == 0
    assert scipy.stats.chisquare(counts[[0, 2, 3]], [1000, 6000, 3000]).pvalue > 0.01


@pytest.mark.parametrize(
    "weights", [(0, 0), (2, -1), (1, np.nan), (1, np.inf), (1, None), (1, "a"), (1, [2])]
)
def test_bad_weights_are_refused(weights):
    with pytest.raises(og.BadInput, match="adversary's weights must be 2 numbers"):
        og.make(GAME, adversary=dict(zip(["Uniform", "Greedy"], weights, strict=True)))


def test_info_has_the_opponents_place_and_labels_are_kept_apart():
    env, places = og.make(GAME, adversary=numbered(3, name="old")), set()
    assert env.unwrapped.opponents == ("old", "old #2", "old #3")
    for seed in range(9):
        first, last = env.reset(seed=seed)[1], env.step(EVEN)[4]
        assert first["opponent"] == last["opponent"] == number(last)
        places.add(last["opponent"])
    assert places == {0, 1, 2}
    assert og.make(GAME, learner=["EWA"]).reset()[1]["opponent"] == 0
    assert "opponent" not in og.make(GAME, learner="EWA").reset()[1]


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_a_vectors_last_info_has_the_opponent_that_was_played(mode):
    envs = og.make_vec(GAME, 9, adversary=numbered(3), autoreset_mode=mode)
    following = envs.reset(seed=0)[1]
    for _ in range(3):
        info = envs.step([EVEN] * 9)[4]
        last = info.get("final_info", info)
        assert following["opponent"].tolist() == last["opponent"].tolist() == number(last)
        following = info if mode is AutoresetMode.SAME_STEP else envs.step([EVEN] * 9)[4]


def test_stable_baselines_monitors_the_opponent():
    vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
    from olgame.envs.sb3 import SB3VecEnv

    inner = SB3VecEnv(gym.make_vec(HEDGE, 9, horizon=1, adversary=numbered(3), autoreset_mode="SameStep"))
    envs = vec_env.VecMonitor(inner, info_keywords=("opponent",))
    envs.seed(0), envs.reset()
    for _ in range(3):
        following = [info["opponent"] for info in inner.reset_infos]
        infos = envs.step(np.array([EVEN] * 9))[3]
        assert following == [info["episode"]["opponent"] for info in infos] == list(map(number, infos))


def test_a_pool_does_not_hide_a_value_of_the_game():
    class Duel(og.Game):
        horizon: int
        turns = (
            og.Turn("nature", "respond", plays="opponent"),
            og.Turn("learner", "act", sees="opponent", plays="own"),
        )

        def spaces(self):
            return dict.fromkeys(["own", "opponent"], og.spaces.Interval(0, 1))

        def settle(self, own, opponent):
            return abs(own - opponent)

        def best_loss(self):
            return 0.0

    with pytest.raises(og.BadInput, match="info needs the key 'opponent'"):
        og.make(Duel(2), adversary=["Random", "Random"])
