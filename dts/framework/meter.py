"""Drives tests/meter/: a server and its callers in one process, on a virtual clock."""

import json
import platform
import re
import struct
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from framework import needs
from framework.bench import Bench
from framework.process import Failure
from framework.testbed import DTS, REPOSITORY

SERVER = "198.51.100.2"
CALLERS = "198.51.100.128"
PROBER_PORT = 5999  # what the server sends to this port of CALLERS is `heard`
CALLS_AN_ADDRESS = 12_000
CALLS_A_MS = 20
SETTLE_MS = 100
UNIX_SECONDS = 1_700_000_000
TIMEOUT_S = 600

VALGRIND_TOOLS = Path("/usr/libexec/valgrind")


@dataclass
class Reading:
    """What the server's schedulers did in one window."""

    # Every counter; `ns` for the turns that found work, `longest_ns` of those, `longest_step_ns`
    # for one with the turns inside it, and `control_ns`.
    counts: dict[str, int]
    instructions: int = 0
    moves: Counter[tuple[str, str]] = field(default_factory=Counter)  # by file and function

    def __getitem__(self, counter: str) -> int:
        return self.counts[counter]


class Meter:
    """Its methods lay out a timeline, which time(), count() or trace() then plays."""

    def __init__(self, bench: Bench, schedulers: int = 1, **keys: object) -> None:
        self.heard: list[str] = []  # in the last play
        self._bench = bench
        self._schedulers = schedulers
        self._keys = keys
        self._steps = [f"wait={SETTLE_MS}"]
        self._now_ms = SETTLE_MS
        self._channels: Counter[str] = Counter()
        self._callers: list[dict[str, object]] = []
        self._scripts = {"ivr": bench.flow("hold.koo"),
                         "bridge": bench.flow("forward.koo", TARGET=f"sip:party@{CALLERS}")}

    def serve(self, number: str, source: str, channels: int = 0) -> None:
        """It also gets a channel for each call that is placed to it."""
        self._scripts[number] = self._bench.script(f"{number}.koo", source)
        self._channels[number] += channels

    def moment(self, ms_from_now: int = 0) -> float:
        """As a script's Now() has it."""
        return UNIX_SECONDS + (self._now_ms + ms_from_now) / 1000

    def wait(self, ms: int) -> None:
        self._steps.append(f"wait={ms}")
        self._now_ms += ms

    def aim(self, **aims: str) -> None:
        """Where `sip` and `rtp` arrive from now on: "home", "astray" or "cut"."""
        self._steps += [f"{kind}={aim}" for kind, aim in aims.items()]

    def slow(self, turns: int) -> None:
        """From now on the server has so many in each millisecond, or with 0 all that it needs."""
        self._steps.append(f"turns={turns}")

    def place(self, calls: int, number: str, stay: bool = True, over_ms: int = 0,
              **options: str) -> None:
        """They begin at random in the time that is given. Unless they stay, they end at once."""
        script = self._bench.write(f"callers{len(self._callers)}.koo", f"""
            Sleep({self._now_ms / 1000} + Random() * {over_ms / 1000});
            Call("sip:{number}@{SERVER}", 20, {json.dumps(options)});
            {'while (Connected()) Play("music.wav");' if stay else 'Hangup();'}
            Sleep(86400);
        """)
        self._callers.append({"script": script, "count": calls})
        self._channels[number] += calls

    def put(self, packets: list[bytes]) -> None:
        """These IPv4 packets arrive at the same moment."""
        path = self._bench.folder / f"{len(self._steps)}.packets"
        path.write_bytes(b"".join(struct.pack("H", len(packet)) + packet for packet in packets))
        self._steps.append(f"put={path.name}")

    def hold(self, calls: int, number: str, **options: str) -> None:
        """Places them, and waits until they are up."""
        ramp_ms = max(calls // CALLS_A_MS, 20)
        self.place(calls, number, True, ramp_ms, **options)
        self.wait(ramp_ms + SETTLE_MS)

    def window(self, name: str, ms: int) -> None:
        self._steps.append("begin")
        self.wait(ms)
        self._steps.append(f"end={name}")

    def _site(self, name: str, address: str, schedulers: int, groups: object,
              **keys: object) -> str:
        cpu = self._bench.testbed.sut_cpu
        port = {"device": self._bench.memif, "address": f"{address}/24",
                "addresses": 1 + self._channels.total() // CALLS_AN_ADDRESS}
        return self._bench.write(name, json.dumps({
            "lcores": {"schedulers": [cpu] * schedulers}, "ports": [port], "channels": groups,
            **keys}))

    def _play(self, *launcher: object, **environment: str) -> dict[str, Reading]:
        program = self._bench.testbed.program.parent / "tests/meter/meter"
        if not program.exists():
            raise needs.Unavailable(f"there is no {program}; scripts/setup builds it")

        # With room to spare, so that each call finds a channel on its home scheduler.
        served = [{"script": self._scripts[number], "numbers": number,
                   "count": calls * min(self._schedulers, 2)}
                  for number, calls in self._channels.items() if calls]
        parties = {"script": "hold.koo", "numbers": "party", "count": max(self._channels.values())}
        process = self._bench.host.start(
            *launcher, program,
            self._site("server.yaml", SERVER, self._schedulers, served, **self._keys),
            self._site("callers.yaml", CALLERS, 1, [*self._callers, parties]), *self._steps,
            name="meter", environment=environment)

        output = process.succeed(TIMEOUT_S)
        lines = re.findall(r'^{"name".*', output, re.MULTILINE)
        self.heard = re.findall(r"^heard: ([^\0]*)", output, re.MULTILINE)
        if "error:" in process.stderr:
            raise Failure(f"a script failed\n{process}")
        return {counts.pop("name"): Reading(counts) for counts in map(json.loads, lines)}

    def _play_under(self, *options: str, **environment: str) -> dict[str, Reading]:
        # Valgrind then shows every program the same Haswell, whoever made the real CPU.
        if platform.machine() != "x86_64" or " avx2 " not in Path("/proc/cpuinfo").read_text():
            raise needs.Unavailable("this needs an x86-64 CPU with AVX2")
        return self._play("valgrind", "--quiet", "--vgdb=no", "--log-file=valgrind.log", *options,
                          **environment)

    def time(self) -> dict[str, Reading]:
        return self._play()

    def count(self) -> dict[str, Reading]:
        """With instructions. It leaves NAME.callgrind for each window."""
        readings = self._play_under("--tool=callgrind", "--instr-atstart=no",
                                    "--collect-atstart=no", "--callgrind-out-file=callgrind")
        for part, (name, reading) in enumerate(readings.items(), 1):
            profile = self._bench.folder / f"callgrind.{part}"
            (total,) = re.findall(r"^totals: (\d+)", profile.read_text(), re.MULTILINE)
            reading.instructions = int(total)
            profile.rename(profile.with_name(f"{name}.callgrind"))
        return readings

    def trace(self) -> dict[str, Reading]:
        """With the cache lines that would move between the schedulers' cores."""
        host, folder = self._bench.host, self._bench.folder
        host.run("cc", "-O2", "-fno-stack-protector", "-fno-builtin", "-static", "-nodefaultlibs",
                 "-nostartfiles", "-u", "_start", "-Wl,-Ttext-segment=0x58000000", "-I", REPOSITORY,
                 "-o", "cache_lines-amd64-linux", DTS / "probes" / "cache_lines.c",
                 *host.run("pkg-config", "--libs", "valgrind").split())
        preload = "vgpreload_core-amd64-linux.so"
        if not (folder / preload).exists():
            (folder / preload).symlink_to(VALGRIND_TOOLS / preload)

        readings = self._play_under("--tool=cache_lines", VALGRIND_LIB=str(folder))
        for name, moves, file, function in re.findall(r"^moved (\S+) (\d+) (\S+) \d+ (\S+)",
                                                      (folder / "valgrind.log").read_text(), re.M):
            if "librte_net_ring" not in file:  # the meter's own port
                readings[name].moves[Path(file).name, function] += int(moves)
        return readings
