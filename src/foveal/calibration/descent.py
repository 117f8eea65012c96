"""Minimising a smooth function by L-BFGS. SciPy has it, but would add a sixth to the install."""

from collections import deque
from collections.abc import Callable

import numpy as np

#: From a point to the function's value and gradient there.
Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]

#: How many of the latest steps stand in for the curvature.
MEMORY = 30
#: A step that lowers the value by less than this share of it is the last.
TOLERANCE = 2e-9


def minimise(objective: Objective, start: np.ndarray, steps: int = 200) -> np.ndarray:
    """The lowest point reached from `start` within so many steps."""
    point = np.asarray(start, float)
    value, gradient = objective(point)
    history: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=MEMORY)
    for _ in range(steps):
        move = -_newton_step(gradient, history)
        # Armijo's rule: shorten the move until it gives a part of the fall that its slope promises.
        for _ in range(20):
            lower, slope = objective(point + move)
            if lower <= value + 1e-4 * gradient @ move:
                break
            move *= 0.4
        else:
            break
        if move @ (slope - gradient) > 0:
            history.append((move, slope - gradient))
        point, fall, value, gradient = point + move, value - lower, lower, slope
        if fall <= TOLERANCE * max(abs(value), 1):
            break
    return point


def _newton_step(gradient: np.ndarray, history: deque[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """The inverse curvature times the gradient, from pairs of a move and its change of gradient."""
    if not history:
        return gradient / max(float(np.linalg.norm(gradient)), 1.0)
    step, shares = gradient.astype(float), []
    for move, change in reversed(history):
        shares.append(move @ step / (move @ change))
        step -= shares[-1] * change
    move, change = history[-1]
    step *= move @ change / (change @ change)
    for move, change in history:
        step += (shares.pop() - change @ step / (move @ change)) * move
    return step
