"""More new calls than a scheduler can take, on one port, beside calls that are up on another."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass

from framework import needs
from framework.bench import Bench
from framework.ringway import Report, Window
from framework.testbed import DTS
from perf.calls import IVR, LATE_AT_MOST, LOST_AT_MOST, late
from perf.holding import hold_calls
from perf.replayed import SIDE_SERVER, SIDE_SOURCE, need_memif, serve_two_ports
from perf.result import Figure, Size

CALLS_UP = 2000
TIMES_PEAK = 3
SPARE_S = 2  # for each load to start and end
CALL_S = 5

# The callers cost as much as the server, so only a slowed one can be offered three times its fill.
TAKEN_NS = 800_000
GROWTH, STEP_S = 1.3, 2


@dataclass(frozen=True)
class Surge:
    steady: Window
    callers: Report

    def per_second(self, *counters: str) -> float:
        return sum(map(self.steady.count, counters)) / self.steady.seconds

    @property
    def answered(self) -> float:
        return self.per_second("calls_answered")


def _skipped(report: Report) -> float:
    return report.counters["rtp_skipped"] / max(report.counters["rtp_sent"], 1)


class Siege:
    """A server, and calls to it that each last `call_s`."""

    def __init__(self, bench: Bench, channels: int, call_s: float, flow: str = "hold.koo") -> None:
        need_memif(bench)
        self.bench, self._channels, self._rise_s = bench, channels, call_s + 1
        self.step_s = max(call_s, STEP_S)  # calls are admitted in waves as long as a call
        self._server, self._socket = serve_two_ports(bench, CALLS_UP + channels, flow)
        self._script = bench.script("surge.koo", f"""
            if (Call("sip:100@{SIDE_SERVER}", 20).status == 200 && {call_s}) {{
                talking = start Play("music.wav");
                Sleep({call_s});
            }}
        """)

    def duration_s(self, seconds: float) -> float:
        return 2 * self._rise_s + seconds + SPARE_S

    def surge(self, rate: float, seconds: float) -> Surge:
        before = self._server.report().calls
        load = self.bench.start_load(
            self.bench.host, self._script, "--port", f"memif:{self._socket}",
            "--address", SIDE_SOURCE, "--lcores", self.bench.testbed.tg_cpu, "--rate", round(rate),
            "--calls", round(rate * (self._rise_s + seconds + 0.5)),
            "--channels", self._channels + 10_000)

        self._server.report_when(lambda report: report.calls > before, "the first call")
        time.sleep(self._rise_s)
        first = self._server.report()
        time.sleep(seconds)
        return Surge(Window(first, self._server.report()), load.finish(status=None, timeout_s=60))

    def figures(self, find_peak: Callable[[], float], finding_s: float,
                seconds: float, rounds: int = 3) -> list[Figure]:
        outcomes: list[tuple[float, Surge]] = []

        def meanwhile(all_s: float) -> None:
            end, peak = time.monotonic() + all_s, find_peak()

            # A slow spell of the host can end the search early, and then the surge shows the peak.
            for _ in range(rounds):
                outcomes.append((peak, self.surge(TIMES_PEAK * peak, seconds)))
                if outcomes[-1][1].answered <= peak:
                    break
                peak = outcomes[-1][1].answered
            time.sleep(max(end - time.monotonic(), 0))

        held = hold_calls(self.bench, self._server, CALLS_UP, 5000,
                          finding_s + rounds * self.duration_s(seconds), meanwhile=meanwhile,
                          callers_first=True)
        (peak, surge), ours, theirs = outcomes[-1], held.server_at_end, held.callers_at_end
        skipped = _skipped(ours)

        return [
            Figure("peak", "calls answered at its peak", peak, "/s"),
            Figure("offered", "calls then offered, as a multiple of that",
                   surge.per_second("calls_answered", "calls_refused") / peak, "x",
                   at_least=0.97 * TIMES_PEAK),
            Figure("completed", "calls then answered, of the peak", surge.answered / peak, "%",
                   at_least=0.9, at_most=1.05),
            Figure("unrefused", "calls that failed with no 503",
                   surge.callers.failed - surge.callers.failures.get("503", 0), at_most=0),
            Figure("setup_p50_ms", "set-up time, median", surge.callers.setup_ms["p50"], "ms"),
            Figure("calls", "other calls up throughout", held.callers.last.up, at_least=CALLS_UP),
            Figure("lost", "packets lost or skipped, at worst",
                   max(ours.lost, theirs.lost, surge.callers.lost, skipped), "%",
                   at_most=LOST_AT_MOST),
            Figure("skipped", "  skipped by the server, for want of time", skipped, "%"),
            Figure("others_lost", "  of the other calls'", theirs.lost, "%"),
            Figure("callers_skipped", "  skipped by the surge's callers",
                   _skipped(surge.callers), "%"),
            Figure("late", "the other calls' packets over 2 ms late", late(held.callers), "%",
                   at_most=LATE_AT_MOST),
        ]


def of_channels(bench: Bench, size: Size) -> list[Figure]:
    """Three times the calls of 5 s that one scheduler has channels for, over memif"""
    channels = size.calls or IVR.target
    siege = Siege(bench, channels, CALL_S)
    return siege.figures(lambda: siege.surge(channels / CALL_S, CALL_S).answered,
                         siege.duration_s(CALL_S), size.seconds or 4 * CALL_S, rounds=1)


def _slow_down(bench: Bench) -> None:
    bench.host.run("cc", "-O2", "-o", "thief", DTS / "probes" / "thief.c")
    bench.host.start("taskset", "-c", bench.testbed.sut_cpu, "chrt", "-f",
                     os.sched_get_priority_min(os.SCHED_FIFO), bench.folder / "thief", TAKEN_NS)


def _peak(siege: Siege, first_rate: int, steps: int) -> float:
    peak = 0.0

    for rate in (first_rate * GROWTH ** step for step in range(steps)):
        answered = siege.surge(rate, siege.step_s).answered
        peak = max(peak, answered)
        if answered < 0.95 * rate:
            return peak
    raise needs.Unavailable("this CPU is too fast to be filled")


def of_media(bench: Bench, size: Size) -> list[Figure]:
    """Three times the calls of 5 s that fill a scheduler which listens to each, over memif"""
    siege, steps = Siege(bench, IVR.target, CALL_S, "beep_waiter.koo"), 6
    return siege.figures(lambda: _peak(siege, size.rate or 1500, steps),
                         steps * siege.duration_s(siege.step_s), size.seconds or 4 * CALL_S)


def of_cpu(bench: Bench, size: Size) -> list[Figure]:
    """Three times the calls of no length that fill a fifth of a CPU, over memif"""
    siege, steps = Siege(bench, IVR.target, 0), 11

    def find_peak() -> float:
        _slow_down(bench)
        return _peak(siege, 4000, steps)

    return siege.figures(find_peak, steps * (siege.step_s + SPARE_S), size.seconds or 20)
