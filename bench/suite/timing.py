"""Times contenders in turns, so that a noisy machine slows all alike."""
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

Call = Callable[[], object]

TURN_SECONDS = 0.02
SLOW_SECONDS = 0.5  # a call this long needs no warming
HOPELESS = 5  # a slow contender that takes this many times as long as the fastest gets only one turn


@dataclass(frozen=True)
class Timer:
    rounds: int
    clock: Callable[[], float] = time.perf_counter

    def turn(self, call: Call) -> float:
        """The median of the calls that fit in a turn. The first warms the caches and wakes the threads."""
        wait_for_idle_threads()
        seconds: list[float] = []
        spent = 0.0
        while spent < (TURN_SECONDS + seconds[0] if len(seconds) > 1 else SLOW_SECONDS):
            start = self.clock()
            call()
            seconds.append(self.clock() - start)
            spent += seconds[-1]
        return statistics.median(seconds[1:] or seconds)

    def race(self, calls: Mapping[str, Call]) -> dict[str, float]:
        """Each contender's median over the rounds."""
        turns: dict[str, list[float]] = {name: [] for name in calls}
        names = list(calls)
        for _ in range(self.rounds):
            for name in names:
                turns[name].append(self.turn(calls[name]))
            best = min(min(seconds) for seconds in turns.values())
            names = [name for name in names[1:] + names[:1] if min(turns[name]) < max(SLOW_SECONDS, HOPELESS * best)]
        return {name: statistics.median(seconds) for name, seconds in turns.items()}


def wait_for_idle_threads() -> None:
    """Thread pools spin for a while after their work, and would take cores from the next contender."""
    for _ in range(200):
        before = time.process_time()
        time.sleep(0.005)
        if time.process_time() - before < 0.001:
            return
