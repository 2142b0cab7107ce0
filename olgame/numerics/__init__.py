"""Fast, stable loops for players to share. They work from plain Python and from compiled code.

Each takes vectors, and one that writes to a vector returns it. NumPy expressions work in compiled code too.
"""

from olgame.numerics.matrices import *  # noqa: F403
from olgame.numerics.products import *  # noqa: F403
from olgame.numerics.vectors import *  # noqa: F403
