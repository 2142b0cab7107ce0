"""A table of labelled points, in the linear game."""

import numpy as np

from olgame.data import Comparison, Dataset, widest_separator
from olgame.data.rounds import Rounds
from olgame.data.table import MAX_CELLS
from olgame.data.units import Units
from olgame.errors import BadInput


class LinearDataset(Dataset):
    holds, columns, answer = "points", "Coordinates", "label"

    def compare(self, rounds: Rounds) -> Comparison:
        points, labels, bias, passes = rounds.values, rounds.answers, self.bias, self.passes
        if bias:
            points = np.column_stack([points, np.ones(len(points))])
            rounds.notes.append("A last coordinate of 1 is added, as a bias")
        if passes > 1 and points.size * passes > MAX_CELLS:
            raise BadInput(f"{passes:,} passes make more than {MAX_CELLS:,} coordinates; play fewer")
        rounds.refuse_outside(-1e150, 1e150, "but a coordinate is at most 1e150 in size")
        changes, share = int(np.count_nonzero(np.diff(labels))), np.mean(labels > 0)
        if 0 < 3 * changes <= 2 * share * (1 - share) * len(labels):  # a third of what chance would give
            rounds.notes.append(
                f"The rows are sorted by label, or nearly: it changes {changes:,} time{'s' * (changes > 1)}, "
                "so repeating the last label scores well. --shuffle plays them in a random order"
            )
        separator = widest_separator(points, labels)
        game = self.game(points.shape[1], len(points) * passes)
        moves = {
            "points": np.tile(points, (passes, 1)),
            "labels": np.tile(labels, passes),
            "separator": separator,
        }
        found = self.comparison(game, rounds, moves, units=Units("error rate", "mistakes"))
        found.radius = float(np.linalg.norm(points, axis=1).max())
        if separator is None:
            advice = "" if bias else "; --bias lets it leave the origin"
            found.notes.append(f"No plane separates the points, so there is no margin{advice}")
        else:
            found.margin = float((labels * (points @ separator)).min())
            found.add_comparator("widest separator", 0.0, weights=separator)
        return found
