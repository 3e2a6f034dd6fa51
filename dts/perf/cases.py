"""The cases by name. Each one's docstring is its title."""

from collections.abc import Callable

from framework.bench import Bench
from perf import calls, channels, coding, conferences, databases, detection, dialling, fairness
from perf import language, loading, operating, queueing, recording, sharing, speech, streams, web
from perf import breadth, endurance, forwarding, overload, peers, replayed, scaling
from perf.result import Figure, Load, Size

CASES: dict[str, Callable[[Bench, Size], list[Figure]]] = {
    "ivr": calls.ivr,
    "setup": calls.setup,
    "bridged": calls.bridged,
    "forwarding": forwarding.forwarding,
    "live": replayed.into_calls,
    "closed": replayed.into_closed_ports,
    "junk": replayed.junk_beside_calls,
    "strays": replayed.strays_beside_calls,
    "overload": overload.of_channels,
    "overload-media": overload.of_media,
    "overload-cpu": overload.of_cpu,
    "srtp": calls.srtp,
    "codecs": coding.codecs,
    "transcoded": coding.transcoded,
    "conference": conferences.conference,
    "audience": conferences.audience,
    "queue": queueing.queue,
    "recorded": recording.recorded,
    "dialler": dialling.dialler,
    "machines": detection.machines,
    "operated": operating.operated,
    "http": web.http,
    "sql": databases.sql,
    "redis": sharing.redis,
    "streams": streams.streams,
    "chunked": streams.chunked,
    "speech": speech.speech,
    "sipp": calls.sipp,
    "peers-ivr": peers.ivr,
    "peers-setup": peers.setup,
    "peers-bridged": peers.bridged,
    "waiting": channels.waiting,
    "wake": channels.wake,
    "modes": channels.modes,
    "spin": fairness.spin,
    "priority": fairness.priority,
    "lua": language.lua,
    "compile": language.compiler,
    "routes": loading.routes,
    "scaling": scaling.scaling,
    "handoff": scaling.hand_off,
    "breadth": breadth.breadth,
    "soak": endurance.soak,
    "restart": endurance.restart,
}

# The cases whose capacity is searched for.
LOADS: dict[str, Load] = {
    "ivr": calls.IVR,
    "setup": calls.SETUP,
    "bridged": calls.BRIDGED,
    "srtp": calls.SRTP,
    "conference": conferences.CONFERENCE,
    "audience": conferences.AUDIENCE,
    "queue": queueing.LOAD,
    "recorded": recording.LOAD,
    "dialler": dialling.LOAD,
    "http": web.LOAD,
    "streams": streams.STREAMS,
    "chunked": streams.STREAMS,
    "speech": speech.LOAD,
    "sipp": calls.SIPP,
}
