"""Instructions for a packet and for a call, which neither the host nor its load changes."""

import json

import numpy as np

from framework import audio
from framework.bench import Bench
from framework.meter import Meter, Reading
from framework.process import Failure
from framework.testbed import DTS

RECORD = DTS / "instructions.json"
RECORD_COMMAND = "dts/run recount"
MARGIN = 0.03

STREAMS = 320
SHORT_CALLS = 30
WINDOW_MS = 200
GLUT_CALLS_A_MS = 3
GLUT_MS = 3200
RECORDS_MS = 300  # for the last record to be posted


def _lay_out(meter: Meter) -> None:
    meter.serve("short", 'WaitRing(); Play("music.wav");')
    for name, calls in ("first", SHORT_CALLS), ("few", SHORT_CALLS), ("many", 3 * SHORT_CALLS):
        meter.place(calls, "short", stay=False, over_ms=20)
        meter.window(f"{name}-calls", RECORDS_MS)

    for name in "few", "many":
        meter.aim(rtp="cut")
        meter.hold(STREAMS, "ivr")
        meter.wait(RECORDS_MS)
        meter.window(f"{name}-sent", WINDOW_MS)

    meter.aim(rtp="home")
    meter.wait(WINDOW_MS)
    meter.window("two-way", WINDOW_MS)

    meter.hold(STREAMS // 2, "bridge")
    meter.wait(RECORDS_MS)
    meter.window("bridged", WINDOW_MS)


def _refusal(bench: Bench) -> float:
    """With its ACK, in a glut. One turn in a millisecond serves fewer than three calls."""
    meter = Meter(bench)
    meter.serve("short", 'WaitRing(); Play("music.wav");')
    meter.slow(1)
    meter.place(GLUT_CALLS_A_MS * GLUT_MS, "short", stay=False, over_ms=GLUT_MS)
    meter.wait(GLUT_MS)

    for name, calls_a_ms in ("few", GLUT_CALLS_A_MS), ("many", 5 * GLUT_CALLS_A_MS):
        meter.place(calls_a_ms * WINDOW_MS, "short", stay=False, over_ms=WINDOW_MS)
        meter.window(f"{name}-refused", WINDOW_MS)

    few, many = meter.count().values()
    return round((many.instructions - few.instructions)
                 / (many["calls_refused"] - few["calls_refused"]), 1)


def _each(less: Reading, more: Reading, counter: str, expected: int) -> float:
    """What both windows have, such as the turns of the loop, drops out."""
    if more[counter] - less[counter] != expected:
        raise Failure(f"{counter} went from {less[counter]} to {more[counter]}, not by {expected}")
    return round((more.instructions - less.instructions) / expected, 1)


def count(bench: Bench) -> dict[str, float]:
    meter = Meter(bench)
    _lay_out(meter)

    # So long that no script runs while packets are counted.
    audio.write(bench.folder / "music.wav", np.tile(audio.tune("music.wav"), 20))
    got = meter.count()
    packets = STREAMS * WINDOW_MS // 20

    return {
        "sent": _each(got["few-sent"], got["many-sent"], "rtp_sent", packets),
        "received": _each(got["many-sent"], got["two-way"], "rtp_received", 2 * packets),
        "relayed": _each(got["two-way"], got["bridged"], "rtp_relayed", packets),
        "call": _each(got["few-calls"], got["many-calls"], "calls_ended", 2 * SHORT_CALLS),
        "refusal": _refusal(bench),
    }


def recorded() -> dict[str, float]:
    return dict(json.loads(RECORD.read_text()))


def complaints(counts: dict[str, float], record: dict[str, float]) -> list[str]:
    """Fewer is a complaint too, or the gain could be lost again unseen."""
    return [f"{key}: {count:,.0f} instructions, and {record[key]:,.0f} are recorded ({change:+.1%})"
            for key, count in counts.items() if abs(change := count / record[key] - 1) > MARGIN]
