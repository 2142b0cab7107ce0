"""The separator through the origin with the largest margin."""

import numpy as np

from olgame.arrays import Matrix, Vector


def widest_separator(points: Matrix, labels: Vector) -> Vector | None:
    """The unit vector u that maximises the least y u.x, or None if none makes it positive.

    Labels are -1 and +1. A margin below about 1e-8 of the longest point may be missed.

    >>> widest_separator(np.array([[1.0, 1.0], [-1.0, 1.0]]), np.array([1, -1])).round(9) + 0
    array([1., 0.])
    """
    from scipy.optimize import nnls

    signed = np.asarray(points, dtype=float) * np.asarray(labels)[:, None]
    if not signed.any():
        return None
    signed /= np.abs(signed).max()
    # The shortest w with signed @ w >= 1 is a least-distance problem, whose dual is this one.
    system = np.vstack([signed.T, np.ones(len(signed))])
    dual, _ = nnls(system, np.append(np.zeros(signed.shape[1]), 1.0), maxiter=100 * sum(system.shape))
    # Solving on the support vectors avoids the cancellation in their weighted sum.
    support = signed[dual > 0]
    w = np.linalg.lstsq(support, np.ones(len(support)))[0]
    return w / np.linalg.norm(w) if (signed @ w).min() > 0.5 else None
