"""The convex adversary that looks one round ahead."""

from olgame import Vector, compiled
from olgame.games.convex.plans import Pushing


@compiled
class Opposing(Pushing):
    """Plays the z that makes the learner's point lose most, compared with the centre of the domain.

    For the linear loss that is the unit vector from the centre to the point, and for the quadratic the
    farthest z. It makes Follow the Leader swing from side to side.

    Examples
    --------
    >>> import olgame as og
    >>> Opposing().start(og.ConvexGame(2, horizon=1)).respond([0, -0.5]).tolist()
    [0.0, -1.0]
    """

    def respond(self, x: Vector) -> Vector:
        return self.against(x)
