"""How long to wait before trying a camera or the broker again."""

FIRST_SECONDS = 0.5
LONGEST_SECONDS = 5.0


class Backoff:
    """Doubles up to a cap, and never gives up."""

    def __init__(self) -> None:
        self._seconds = FIRST_SECONDS

    def reset(self) -> None:
        self._seconds = FIRST_SECONDS

    def next_seconds(self) -> float:
        seconds, self._seconds = self._seconds, min(2 * self._seconds, LONGEST_SECONDS)
        return seconds
