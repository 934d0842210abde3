"""Printing of the `simatlas` logger's messages for the duration of a call."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm


class _TqdmHandler(logging.Handler):
    """Write each record to standard output without overwriting an active progress bar."""

    def __init__(self, format_message: Callable[[str], str]) -> None:
        super().__init__()
        self._format_message = format_message

    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(self._format_message(record.getMessage()))


@contextmanager
def print_log_messages(format_message: Callable[[str], str] = str) -> Iterator[None]:
    """Print messages of level INFO and above. The logger's configuration is restored on exit."""
    logger, handler = logging.getLogger("simatlas"), _TqdmHandler(format_message)
    previous_level, previous_propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(previous_level)
        logger.propagate = previous_propagate
