"""A run's figures are rounded once, here, so that each reads the same wherever it is shown."""


def missed(expected: float | None) -> float | None:
    """To one decimal, from the three that a stored result has."""
    return None if expected is None else round(round(expected, 3), 1)


def sharp(share: float) -> int:
    """In per cent, from the four decimals that a stored result has."""
    return round(100 * round(share, 4))
