"""A number about a match, and the seat from which it watches one."""

import inspect
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from olgame.core.component import Component
from olgame.core.fields import FromSeat
from olgame.core.parameters import show
from olgame.core.signatures import parameters_of
from olgame.core.spaces import Interval
from olgame.core.turns import Turn
from olgame.errors import BadInput
from olgame.native import is_own

ANY_NUMBER = Interval(-math.inf, math.inf, noun="value")


class Measure(Component):
    """A number about a match: an attack's goal or limit, a tournament's column, or an environment's reward.

    Any function of a recorded `Match` serves as one. A subclass is kept as the match goes, with no recording.
    It is written as a player is: parameters, state marked `state()`, and `@compiled` for native code.

    reset(self)
        Optional: sets up the state before each match. `self.game` is the game.
    update(self, ...)
        Optional: takes, by name, any of the round's values that a match records, and `paid`, which is what
        the learner paid in the round.
    value(self, ...)
        Returns the number so far, and changes no state. It can take, by name, the learner's total `loss`,
        the comparator's `best_loss`, and the actions' `totals`.

    Examples
    --------
    >>> import olgame as og
    >>> class WorstRound(Measure):
    ...     most: float = og.state()
    ...     def update(self, paid):
    ...         self.most = max(self.most, paid)
    ...     def value(self):
    ...         return self.most
    >>> og.play(og.HedgeGame(n=2, horizon=10), "FTL", "Greedy", measures={"worst": WorstRound()}).measures
    {'worst': 1.0}
    """

    game: ClassVar[Any] = FromSeat(lambda seat: seat.occupant.game)
    averages: ClassVar[bool] = False
    """Whether its mean over a game's own draws is its value in the game without them."""
    _needs: ClassVar[tuple[str, ...]] = ()  # the optional moves that it cannot do without

    if TYPE_CHECKING:
        update: ClassVar[Any]
        value: ClassVar[Any]

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if not is_own(cls) and "averages" not in vars(cls) and vars(cls).keys() & {"update", "value"}:
            cls.averages = False

    def __eq__(self, other: object) -> bool:
        return self.has_parameters_of(other) if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(type(self))

    def __call__(self, match: Any) -> float:
        """Its value for a finished match, which must be recorded if the measure has an `update`."""
        if not hasattr(match, "_measured"):
            raise BadInput(f"{self.label} measures a match, such as og.play returns, and not {match!r:.60}")
        return match._measured(self)

    @property
    def label(self) -> str:
        """Its name in results: the class and the parameters that were set."""
        return repr(self).removesuffix("()")

    def for_game(self, game: Any) -> "Measure":
        """Optional: refuse a game that does not fit, or return another measure to keep instead."""
        return self

    def for_actions(self, n: int) -> None:
        """Optional, where `value` takes the `totals`: refuse this number of them."""

    def takes(self, method: str) -> list[str]:
        """The names of a method's arguments."""
        function = getattr(type(self), method, None)
        return parameters_of(function)[0] if callable(function) else []

    def _call(self, turn: Turn, arguments: list[str]) -> str:
        return f"player.{turn.method}({', '.join(arguments)})"


class OfMatch(Measure):
    """A measure that Python works out from the finished match."""

    needs_moves: ClassVar[bool] = True
    effort: ClassVar[int] = 0
    """How many times as long as a compiled match `of` takes. An attack then tries fewer sequences."""

    def of(self, match: Any) -> Any:
        raise NotImplementedError


class FunctionMeasure(OfMatch):
    function: Callable[[Any], Any]

    def __deepcopy__(self, memo: dict[int, Any]) -> "FunctionMeasure":
        return self

    def __repr__(self) -> str:
        return show(self.function)

    def of(self, match: Any) -> Any:
        return self.function(match)


def checked_measure(measure: Any) -> Measure:
    """The measure itself, or the one that a function of a match stands for."""
    if isinstance(measure, type) and issubclass(measure, Measure):
        raise BadInput(f"{measure.__name__} is a class; pass an instance, as in {measure.__name__}()")
    if isinstance(measure, Measure):
        return measure
    if not callable(measure) or isinstance(measure, type):
        raise BadInput(f"{measure!r} is not a measure: give one of olgame.measures, or a function of a match")
    try:
        inspect.signature(measure).bind(None)
    except TypeError:
        raise BadInput(f"a measure takes a match and nothing else, unlike {show(measure)}") from None
    except ValueError:  # some built-in functions have no signature
        pass
    return FunctionMeasure(measure)
