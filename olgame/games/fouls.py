"""What makes a move illegal, and how that is put to the user."""

from olgame.native import NOT_NUMBERS

# How far rounding may take a number out of its range, or the weights' sum from 1. It is about 80 of float32's
# steps. Such a number is clipped, and the learner pays by the weights' shares.
ROUNDING = 1e-5
# Beyond this a coordinate's square could overflow.
MAX_COORDINATE = 1e150

ROW, NUMBER, PASSED, WEIGHT, SUM, LOSS, ADVICE, PREDICTION, OUTCOME, PAYMENT = range(10)
PAIR, COORDINATE, LABEL, SEPARATOR, UNADVISED = range(10, 15)

_TEXTS = {
    ROW: "played {count} {when}; this move must be a row of {index} numbers",
    NUMBER: "played something other than one number {when}",
    WEIGHT: "played weight {value} for action {index} {when}; weights must lie in [0, 1]",
    SUM: "played weights that sum to {value} {when}; they must sum to 1",
    LOSS: "played loss {value} for action {index} {when}; losses must lie in [0, 1]",
    ADVICE: "played advice {value} for expert {index} {when}; advice must lie in [0, 1]",
    PREDICTION: "played prediction {value} {when}; a prediction must lie in [0, 1]",
    OUTCOME: "played outcome {value} {when}; an outcome must lie in [0, 1]",
    PAYMENT: "gave {value} {when}; a loss must lie in [0, 1]",
    PAIR: "played something other than a pair {when}; this move must be (point, label)",
    COORDINATE: "played {value} for coordinate {index} {when}; coordinates must be finite, and below 1e150",
    LABEL: "played label {value:.7g} {when}; a label must be -1 or +1",
    SEPARATOR: "declared a separator of length {value}; it must be finite and not zero",
    UNADVISED: "was asked for an outcome before its advice {when}; call advise() before each respond()",
    PASSED: "was given {count} {when}; it needs a row of {index} numbers",
}


class Foul(Exception):
    """Raised by the rules, which leave the details in the seat: compiled code cannot format a message."""


def clipped(value: float) -> float:
    """`value`, moved into [0, 1] if only rounding took it out."""
    if -ROUNDING <= value < 0:
        return 0.0
    return 1.0 if 1 < value <= 1 + ROUNDING else value


def sums_to_one(mass: float, count: int) -> bool:
    """Whether `count` weights were normalised. A running sum in float32 can lose a step for each of them."""
    return abs(mass - 1) <= ROUNDING or abs(mass - 1) <= min(count * 2.0**-24, 5e-4)


def accusation(who: str, rule: int, index: int, value: float, round_: int) -> str:
    count = "something other than a row of numbers"
    if value != NOT_NUMBERS:
        count = f"{value:.0f} number{'s' * (value != 1)}"
    return f"{who} " + _TEXTS[rule].format(index=index, value=value, count=count, when=f"in round {round_}")


def hint(rule: int, value: float, refused: str | None) -> str:
    """What to add to an accusation about a move of the wrong kind."""
    if refused is None or not (rule in (NUMBER, PAIR) or (rule == ROW and value == NOT_NUMBERS)):
        return ""
    return " (it was None: is a return missing?)" if refused == "None" else f" (it was {refused})"
