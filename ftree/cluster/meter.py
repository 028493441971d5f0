"""One measure of progress for work that goes on in several threads."""

from threading import Lock

from ftree.threads import Progress, stop_if_abandoned

_TICKS = 100  # in a step


class Meter:
    """A step is one pass over the parts, or one tree."""

    def __init__(self, progress: Progress | None = None, steps: int = 1) -> None:
        self.progress, self.total, self.done = progress, steps * _TICKS, 0.0
        self.lock = Lock()

    def advance(self, share: float) -> None:
        stop_if_abandoned()
        if self.progress:
            with self.lock:
                self.done += share * _TICKS
                self.progress(min(int(self.done), self.total - 1), self.total)

    def finish(self) -> None:
        if self.progress:
            self.progress(self.total, self.total)
