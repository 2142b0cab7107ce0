"""`super()` and annotations mean the same on every version of Python."""

import sys

import numpy as np
import pytest

import olgame as og
from olgame.agents import EWA

GAME = og.HedgeGame(6, 2)


class Root(og.HedgeAdversary):
    STEP = 0.01

    @property
    def floor(self):
        return 0.02

    def level(self, x, by=1.0):
        return x / by

    @staticmethod
    def half(x):
        return x / 2


class Left(Root):
    STEP = 0.5

    @property
    def floor(self):
        return super().floor + 0.1

    def level(self, x, by=1.0):
        return super().level(x, by=4.0) + 0.01


class Right(Root):
    def level(self, x, by=1.0):
        return super().level(super().level(x, by), 3.0)


class Diamond(Left, Right):
    def respond(self, w):
        parent = super()
        return [
            super().level(w[0]),
            super(Left, self).level(w[0]),
            super(Right, self).level(w[0]),
            super().floor + super(Left, self).STEP,
            super().half(w[1]) if self.t else super(Diamond, self).STEP,  # noqa: UP008
            parent.level(0.5),
        ]


def test_super_follows_the_method_resolution_order():
    native = og.compiled(type("Native", (Diamond,), {}))
    plain, compiled = (og.play(GAME, EWA(), cls(), record=True).losses for cls in (Diamond, native))
    assert len(set(plain[0])) == 6
    np.testing.assert_allclose(compiled, plain, rtol=1e-14)


def test_super_of_another_object_is_refused():
    @og.compiled
    class Odd(Root):
        def respond(self, w):
            return w * super(Root, w).floor

    with pytest.raises(og.CompileError, match=r"(?s)on self and one of its classes.*super\(Root, w\)"):
        og.play(GAME, EWA(), Odd())


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from Python 3.14")
def test_an_annotation_can_name_what_is_defined_later():
    class Notes:
        remark: Later  # noqa: F821

    @og.compiled
    class Early(Notes, og.HedgeAdversary):
        level: float = 1
        extra: Later | None = None  # noqa: F821
        seen: og.Vector = og.state()

        def respond(self, w):
            self.seen = w * self.level
            return self.seen

    class Later:
        pass

    assert Early(level=2).label == "Early(level=2.0)"
    assert og.play(GAME, EWA(), Early()).totals == pytest.approx([1 / 3] * 6)
