"""What a worker process does with a case. Each step yields fields of the case's row."""

import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..libraries import LIBRARIES, Cupric, Library, NumPy
from ..samples import Sample
from .call import Call
from .compare import difference, samples
from .operands import Cache
from .table import Case

Fields = dict[str, Any]
NAP, MOST_NAPS = 0.004, 100


@dataclass(frozen=True)
class Task:
    case: Case
    ask_numpy: bool = False
    """Whether NumPy should settle a difference from another peer."""
    with_peer: bool = True
    budget: float | None = None
    """Seconds of repeats under each library. Without any, the results are checked instead."""
    memory: int = 2**30
    """Bytes that the worker may keep between cases."""


class Bench:
    def __init__(self, peer: str) -> None:
        warnings.simplefilter("ignore")
        self.ours, self.peer = Cupric(), LIBRARIES[peer]()
        self.cache = Cache(0)
        # Opens the device, outside any case's time limit.
        self.ours.wait(None)

    def perform(self, task: Task) -> Iterator[Fields]:
        """`running` names the field that takes the blame if the process hangs or dies."""
        self.cache.capacity = task.memory // 2
        yield from self._check(task) if task.budget is None else self._time(task)
        # After a kernel's fault these raise, and the process is replaced.
        for library in (self.ours, self.peer):
            library.wait(None)
            if library.on_gpu:
                pool = library.xp.get_default_memory_pool()
                if pool.total_bytes() - pool.used_bytes() > task.memory // 2:
                    pool.free_all_blocks()

    def _sides(self, task: Task) -> list[tuple[str, Library]]:
        return [("error", self.ours), ("peer_error", self.peer)][: 1 + task.with_peer]

    def _samples(self, case: Case, library: Library) -> list[Sample]:
        call = Call(case, library, self.cache)
        found = list(samples(call.outcome(), library))
        if library is self.ours:
            call.settle()
        return found

    def _check(self, task: Task) -> Iterator[Fields]:
        case, results = task.case, {}
        for blame, library in self._sides(task):
            yield {"running": blame}
            try:
                results[library] = self._samples(case, library)
            except Exception as error:
                yield {blame: _described(error)}
        if self.ours not in results:
            return
        found = "no result"
        if self.peer in results:
            found = difference(case, results[self.ours], results[self.peer])
            yield {"check": "differs" if found else "agrees", "difference": found}
            if found and isinstance(self.peer, NumPy):
                yield {"check": "wrong"}
        if found and task.ask_numpy and not isinstance(self.peer, NumPy):
            yield {"running": "numpy_error"}
            try:
                found = difference(case, results[self.ours], self._samples(case, NumPy()))
            except Exception as error:
                yield {"numpy_error": _described(error)}
            else:
                yield {"check": "wrong", "difference": found} if found else {"check": "as NumPy"}

    def _time(self, task: Task) -> Iterator[Fields]:
        case, budget = task.case, task.budget
        if not self.ours.on_gpu:
            _wait_for_spinning_threads()
        for blame, library in self._sides(task):
            yield {"running": blame}
            try:
                call = Call(case, library, self.cache)
                if library is self.peer:
                    yield {"peer_seconds": call.median_seconds(budget)}
                else:
                    yield {"shapes": call.shapes(case.entry.names), **call.settle()}
                    yield {"seconds": call.median_seconds(budget)}
            except Exception as error:
                yield {blame: _described(error)}


def _wait_for_spinning_threads() -> None:
    """OpenBLAS's spin for about 0.1 s after a call, and would take cores from the next cases."""
    for _ in range(MOST_NAPS):
        before = time.process_time()
        time.sleep(NAP)
        if time.process_time() - before < NAP / 4:
            return


def _described(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:200]
