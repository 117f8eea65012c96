"""The library logs under the name "foveal", and is silent until a program asks to hear it."""

import logging

LOG = logging.getLogger("foveal")


def show_warnings() -> None:
    """Print them on standard error, as the command does."""
    assert logging.lastResort
    LOG.addHandler(logging.lastResort)


def is_heard() -> bool:
    """Whether the program has given foveal's warnings anywhere to go."""
    handlers = [*LOG.handlers, *(logging.root.handlers if LOG.propagate else [])]
    real = any(not isinstance(handler, logging.NullHandler) for handler in handlers)
    return real and LOG.isEnabledFor(logging.WARNING)
