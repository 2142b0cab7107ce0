"""Array annotations. They tell the compiler how to lay out a field."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Shape(NamedTuple):
    dtype: str
    ndim: int


Vector = Annotated[NDArray[np.float64], Shape("float64", 1)]
Matrix = Annotated[NDArray[np.float64], Shape("float64", 2)]
Indices = Annotated[NDArray[np.int64], Shape("int64", 1)]
