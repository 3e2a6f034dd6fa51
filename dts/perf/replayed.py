"""Loads from a generator that shares no code with Ringway, whose counts must agree with ours."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from framework import needs
from framework.bench import MEMIF_SERVER, Bench
from framework.ringway import Ringway, Window
from pcap import frames, junk, live, rtp
from pcap.frames import Capture, End
from perf import replay
from perf.calls import IVR, LOST_AT_MOST, RATE_TOLERANCE, held_figures
from perf.holding import MARGIN_S, PACKETS_PER_S, hold_calls
from perf.replay import Replay
from perf.result import HELD_S, Figure, Size

SERVER, SOURCE = "198.51.100.2", "198.51.100.128"
SIDE_SERVER, SIDE_SOURCE = "192.0.2.2", "192.0.2.128"  # of the port that takes the junk

FULL_LINK_PER_S = 10**10 // (8 * (rtp.FRAME_BYTES + replay.WIRE_BYTES))
JUNK_PER_S = 100_000
STRAYS_PER_S = 1_000_000
JUNK_CALLS = 25_000


def need_memif(bench: Bench) -> None:
    needs.cpus(2)
    if bench.testbed.tg_device:
        raise needs.Unavailable("this runs over memif only; docs/pktgen.md covers two hosts")


def leave_calls(bench: Bench, server: Ringway, calls: int, rate: int) -> list[rtp.Flow]:
    """Makes calls, and frees the server's memif for another client without hanging them up."""
    load = bench.load_memif(bench.write("caller.koo", f'Call("{MEMIF_SERVER}", 20); Sleep(3600);'),
                            "--calls", calls, "--rate", rate, "--channels", calls)
    time.sleep(calls / rate)
    load.report_when(lambda report: report.answered + report.failed >= calls, "every answer")
    flows, _ = live.find_flows(bench.testbed.program, bench.folder / "ringway-data")

    # Once it gives up on sending, nothing of the load's is left for it to count.
    unsent = server.report().counters["drop_send_queue_full"]
    load.process.kill()
    server.report_when(lambda report: report.counters["drop_send_queue_full"] > unsent,
                       "its noticing that the load has gone")
    return flows


@dataclass(frozen=True)
class Flood:
    generator: Replay
    capture: Capture
    steady: Window
    whole: Window
    sent: int  # these two are the generator's counts
    received: int

    def figures(self, counter: str, label: str, per_second: int) -> list[Figure]:
        """`counter` is where the server should count the capture's RTP."""
        name, whole, steady = self.generator.name, self.whole, self.steady
        taken = whole.count("frames_received")
        frames_moved = steady.count("frames_received") + steady.count("frames_sent")

        return [
            Figure("seconds", "for", steady.seconds, "s"),
            *_agreement(self.generator, self.sent, taken),
            Figure("miscounted", f"  of its RTP, packets not {label}",
                   taken - self.capture.announced(taken) - whole.count(counter),
                   at_least=0, at_most=0),
            Figure("generator_received", f"frames that {name} received", self.received),
            Figure("in_ring", "  the server sent more, which were left in the ring",
                   whole.count("frames_sent") - self.received, at_least=0,
                   at_most=2 ** replay.RING_BITS),
            _rate(self.generator, steady.count(counter) / steady.seconds, per_second),
            Figure("cpu", "CPU, of one core", steady.cpu_share, "%"),
            Figure("ns_per_packet", "scheduler time for each packet",
                   steady.count("busy_ns") / max(frames_moved, 1), "ns"),
        ]


def _agreement(generator: Replay, sent: int, received: int) -> list[Figure]:
    return [Figure("generator_sent", f"frames that {generator.name} sent", sent, at_least=1),
            Figure("uncounted", "  less those that the server received", sent - received,
                   at_least=0, at_most=generator.abandons)]


def _rate(generator: Replay, taken: float, offered: int) -> Figure:
    pace = f"of {offered:,} a second offered" if generator.paced else "from a flood with no pace"
    return Figure("packets_per_second", f"packets taken, {pace}", taken, "/s",
                  at_least=offered * (1 - RATE_TOLERANCE))


def _flood(bench: Bench, server: Ringway, capture: Capture, commands: str, per_second: int,
           seconds: float) -> Flood:
    before = server.report()
    generator = replay.prepare(bench, bench.memif_socket, capture, commands, per_second)
    generator.begin()
    server.report_when(lambda report: Window(before, report).count("frames_received") > 0,
                       "the first frame")
    time.sleep(MARGIN_S)
    first = server.report()
    time.sleep(seconds)
    steady = Window(first, server.report())

    sent, received = generator.finish(server)
    capture.path.unlink()
    time.sleep(MARGIN_S)
    return Flood(generator, capture, steady, Window(before, server.report()), sent, received)


def into_calls(bench: Bench, size: Size) -> list[Figure]:
    """RTP from Pktgen into calls that are up on one scheduler, over memif"""
    need_memif(bench)
    calls = size.calls or IVR.target
    server = bench.serve_memif(bench.flow("hold.koo"), "--channels", calls)
    flows = leave_calls(bench, server, calls, size.rate or 5000)
    flood = _flood(bench, server, rtp.write(bench.folder / "live.pcap", flows), "live.pkt",
                   calls * PACKETS_PER_S, size.seconds or HELD_S)
    steady = flood.steady

    return [
        Figure("calls", "calls up throughout, and aimed at", min(steady.last.up, len(flows)),
               at_least=calls),
        Figure("failed", "calls failed", steady.last.failed + steady.last.refused, at_most=0),
        *flood.figures("rtp_received", "counted in their calls", calls * PACKETS_PER_S),
        Figure("unsent", "packets towards the callers, skipped or dropped",
               (steady.count("rtp_skipped") + steady.count("drop_send_queue_full"))
               / (calls * PACKETS_PER_S * steady.seconds), "%", at_most=LOST_AT_MOST),
    ]


def into_closed_ports(bench: Bench, size: Size) -> list[Figure]:
    """RTP from Pktgen to ports with no call, at the rate of a 10 GbE link, over memif"""
    need_memif(bench)
    per_second = size.rate or FULL_LINK_PER_S
    server = bench.serve_memif(bench.flow("hold.koo"))
    capture = rtp.write_closed(bench.folder / "closed.pcap", frames.virtual_end(SOURCE),
                               frames.virtual_end(SERVER))
    flood = _flood(bench, server, capture, "closed.pkt", per_second, size.seconds or 10)
    return flood.figures("drop_closed_port", "counted at closed ports", per_second)


def serve_two_ports(bench: Bench, channels: int, flow: str = "hold.koo") -> tuple[Ringway, Path]:
    """Gives the socket of the second too."""
    socket = bench.memif_socket.with_name("side.sock")
    ports = [{"device": bench.memif, "address": f"{SERVER}/24", "addresses": 8},
             {"device": f"memif:{socket}", "address": f"{SIDE_SERVER}/24", "addresses": 8}]
    site = bench.site(bench.flow(flow), channels, ports=ports)
    return bench.start_server(bench.host, site, "--lcores", bench.testbed.sut_cpu), socket


def _beside_calls(bench: Bench, size: Size, write: Callable[[Path, End, End], Capture],
                  commands: str, counter: str, per_second: int) -> list[Figure]:
    """The calls are made, held and ended amid the flood. They share the generator's CPU."""
    need_memif(bench)
    calls = size.calls or JUNK_CALLS
    server, socket = serve_two_ports(bench, calls)
    capture = write(bench.folder / "flood.pcap", frames.virtual_end(SIDE_SOURCE),
                    frames.virtual_end(SIDE_SERVER))
    generator = replay.prepare(bench, socket, capture, commands, per_second)
    sent: list[int] = []

    generator.begin()
    server.report_when(lambda report: report.counters[counter] > 0, "the flood's beginning")
    held = hold_calls(bench, server, calls, 5000, size.seconds or HELD_S, callers_first=True,
                      afterwards=lambda: sent.append(generator.finish()[0]))

    ours, theirs = held.server_at_end, held.callers_at_end
    taken = held.server.count(counter) / held.server.seconds
    return [
        *held_figures(held, calls, 1),
        Figure("setup_p99_ms", "set-up time, 99th percentile", theirs.setup_ms["p99"], "ms"),
        *_agreement(generator, sent[0],
                    ours.counters["frames_received"] - theirs.counters["frames_sent"]),
        replace(_rate(generator, taken, per_second), key="junk_per_second"),
        Figure("junk_calls", "calls that the junk made", ours.calls - theirs.answered, at_most=0),
    ]


def junk_beside_calls(bench: Bench, size: Size) -> list[Figure]:
    """Junk SIP from Pktgen on one port, beside two-way calls on another, over memif"""
    return _beside_calls(bench, size, junk.write, "junk.pkt", "sip_received",
                         size.rate or JUNK_PER_S)


def strays_beside_calls(bench: Bench, size: Size) -> list[Figure]:
    """RTP from Pktgen to closed ports on one port, beside two-way calls on another, over memif"""
    return _beside_calls(bench, size, rtp.write_closed, "closed.pkt", "drop_closed_port",
                         size.rate or STRAYS_PER_S)
