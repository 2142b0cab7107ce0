"""The worst case of gradient descent, by an attack and by PEPit, and then of AdaGrad.

PEPit proves an upper bound with a semidefinite programme. That takes a minute or more, so it runs only with
`--pepit`, where it is installed.
"""

import importlib.util
import sys
import time

import olgame as og
from olgame.agents import OGD, AdaGrad

T = 40
game = og.ConvexGame(og.spaces.Ball(2), horizon=T)


def report(name, find):
    began = time.perf_counter()
    answer = find()
    print(f"{name:<16} {answer}, in {time.perf_counter() - began:.2g} s")


def attack(learner):
    found = og.attack(game, learner)
    return f"{found.regret:.4f}, {'exact' if found.exact else f'and at most {found.bound:.4f}'}"


def pepit():
    from PEPit.examples.online_learning import wc_online_gradient_descent

    # The same rate, 1 / sqrt(T), from a start within 1 of the comparator, as the ball's centre is.
    return f"at most {wc_online_gradient_descent(M=1, D=1, n=T, verbose=-1)[0]:.4f}"


og.attack(game, OGD())  # compiles, or loads the cache, so that the times below leave that out
report("OGD, attack", lambda: attack(OGD()))
if "--pepit" in sys.argv and importlib.util.find_spec("PEPit"):
    report("OGD, PEPit", pepit)
else:
    print("OGD, PEPit       skipped: pip install PEPit, and pass --pepit")

# AdaGrad's rate depends on the gradients, so its steps are not linear in them, as PEPit needs.
# An attack only plays the learner, and so takes any rule.
report("AdaGrad, attack", lambda: attack(AdaGrad()))
