"""The HTTP API and the metrics, judged by curl, promtool and OpenAPI's own schema."""

import json
import re
import socket
from pathlib import Path

import jsonschema
import pytest

from framework import certificates
from framework.process import Failure
from framework.sipp import Sipp

TOKEN = "0123456789abcdef0123"
BEARER = ("-H", f"Authorization: Bearer {TOKEN}")
OPENAPI_SCHEMA = Path("/usr/share/openapi-specification/schemas/v3.0/schema.json")


def serve(bench, script="WaitRing(); Answer(); Sleep(60);", **api):
    bench.write("token", f"\ufeff{TOKEN} \r\n")
    return bench.serve(bench.site(bench.write("flow.koo", script),
                                  api={"token_file": "token", **api}))


def ask(bench, path, *options, origin="http://127.0.0.1:8086"):
    out = bench.link.sut.run("curl", "-sS", "--noproxy", "*", "-w", "%{http_code}", *options,
                             origin + path)
    return int(out[-3:]), out[:-3]


def test_it_is_off_unless_the_site_asks_for_it(bench):
    bench.serve(bench.write("flow.koo", "WaitRing();"))

    assert bench.link.sut.run("ss", "-Hltn") == ""


def test_nothing_is_told_or_done_without_the_token(bench):
    server = serve(bench)

    for wrong in ((), ("-H", f"Authorization: Bearer {TOKEN[:-1]}"), ("-H", "Authorization: x")):
        assert ask(bench, "/metrics", *wrong)[0] == 401
        assert ask(bench, "/v1/drain", "-d", "{}", *wrong)[0] == 401

    assert json.loads(ask(bench, "/v1/status", *BEARER)[1])["state"] == "serving"
    assert re.fullmatch(r"LISTEN .* 127\.0\.0\.1:8086 .*\n", bench.link.sut.run("ss", "-Hltn"))
    server.stop()
    assert TOKEN not in server.process.stdout + server.process.stderr


def test_wrong_requests_are_told_why(bench):
    serve(bench)
    bench.write("large.json", json.dumps({"group": "flow", "message": "x" * 300_000}))

    for path, options, status, words in [
        ("/v1/stats", (), 404, "no such command"),
        ("/v1/drain", (), 405, "POST"),
        ("/v1/calls?numbr=1", (), 400, "did you mean 'number'"),
        ("/v1/calls?limit=many", (), 400, "limit must be"),
        ("/v1/hangup?all=perhaps", ("-d", ""), 400, "all must be"),
        ("/v1/hangup", ("-d", '{"all": false}'), 400, "which calls"),
        ("/v1/hangup", ("-d", '{"number": ""}'), 400, "not empty"),
        ("/v1/hangup", ("-d", '{"number": null}'), 400, "must be text"),
        ("/v1/hangup?number=1&number=2", ("-d", ""), 400, "twice"),
        ("/v1/hangup?number=1", ("-d", '{"number": "2"}'), 400, "twice"),
        ("/v1/send?group=flow&message=%7Ba", ("-d", ""), 400, "not valid JSON"),
        ("/v1/send", ("-d", "group=flow"), 400, "JSON"),
        ("/v1/send", ("-d", '{"group": "flow"}'), 400, "message is missing"),
        ("/v1/send", ("-d", "@large.json"), 413, "256 KiB"),
    ]:
        got, body = ask(bench, path, *BEARER, *options)
        assert got == status and words in json.loads(body)["error"], (path, options, body)


def test_a_message_in_the_query_is_json_and_a_string_in_the_body_stays_one(bench):
    server = serve(bench, "Receive(message, 600); Log(Type(message));")

    ask(bench, "/v1/send?group=flow&message=%5B1%5D", *BEARER, "-d", "")
    server.wait_for_log()
    ask(bench, "/v1/send?group=flow", *BEARER, "-d", '{"message": "[1]"}')

    assert server.wait_for_log(2) == ["array", "string"]


def test_the_description_is_valid_and_has_every_command_of_ctl(bench):
    serve(bench)

    description = json.loads(ask(bench, "/v1/openapi.json", *BEARER)[1])

    jsonschema.validate(description, json.loads(OPENAPI_SCHEMA.read_text()))
    listed = re.findall(r"(?m)^  (\w+) ", bench.ringway("ctl", "--help").succeed())
    assert "originate" in listed and list(description["paths"]) == [f"/v1/{n}" for n in listed]


def test_off_loopback_it_needs_tls(bench, link):
    bench.write("token", TOKEN)
    site = bench.site(bench.write("flow.koo", "WaitRing();"),
                      api={"token_file": "token", "listen": "0.0.0.0:8443"})
    assert "needs 'certificate'" in bench.ringway("check", site).stderr

    bench.write("token", f"{TOKEN}\u00a0")
    assert "one word of ASCII" in bench.ringway("check", site).stderr

    certificates.issue(link.sut, "api", "IP:127.0.0.1")
    serve(bench, listen="0.0.0.0:8443", certificate="api.pem", key="api.key")

    assert ask(bench, "/v1/status", *BEARER, "--cacert", "ca.pem",
               origin="https://127.0.0.1:8443")[0] == 200
    with pytest.raises(Failure, match="SSL"):
        ask(bench, "/v1/status", *BEARER, "--cacert", "ca.pem", "--tlsv1.0", "--tls-max", "1.1",
            "--ciphers", "DEFAULT@SECLEVEL=0", origin="https://127.0.0.1:8443")


def test_a_request_that_waits_does_not_spoil_the_exit(bench, link):
    server = serve(bench)
    callee = Sipp(link, "callee_away")
    waiting = bench.host.start(bench.testbed.program, "ctl", "originate", callee.uri, "flow")
    server.report_when(lambda report: report.up == 1, "the call")

    server.stop()

    callee.succeed()
    assert waiting.wait() == 1


@pytest.mark.one_scheduler
def test_the_metrics_are_clean_under_promtool_and_agree_with_the_report(bench):
    server = serve(bench, """
        WaitRing();
        Count("choices", 1, {"said": "a\\"b\\\\c\\n"});
        Gauge("depth", 7);
        Observe("wait_seconds", 0.3);
        Answer();
        Sleep(60);
    """)
    Sipp(bench.link, "listen", calls=3)
    server.wait_for_calls(3)
    bench.link.tg.open_socket(socket.AF_INET, socket.SOCK_DGRAM).sendto(
        b"junk", (bench.link.sut_address, 4000))
    server.report_when(lambda report: report.counters["drop_closed_port"], "the drop")

    text = ask(bench, "/metrics", *BEARER)[1]

    bench.host.run("sh", "-c", f"promtool check metrics < {bench.write('metrics.txt', text)}")
    series = dict(line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#")
    assert all(name.startswith("ringway_") for name in series)
    assert {
        "ringway_calls_up": "3",
        'ringway_service_up{service="records"}': "1",
        'ringway_calls_answered_total{scheduler="0"}': "3",
        'ringway_drops_total{reason="closed_port",scheduler="0"}': "1",
        'ringway_channels_free{group="flow"}': "17",
        r'ringway_script_choices_total{said="a\"b\\c\n"}': "3",
        "ringway_script_depth{}": "7",
        "ringway_script_wait_seconds_count{}": "3",
    }.items() <= series.items()
    assert bench.ctl("metrics")["answered"] == 3


def test_dpdk_telemetry_has_the_counters(bench):
    runtime = {"RUNTIME_DIRECTORY": str(bench.memif_socket.parent)}
    server = bench.serve(bench.flow("hold.koo"), environment=runtime)
    Sipp(bench.link, "listen", calls=2)
    server.wait_for_calls(2)

    answer = bench.host.start("sh", "-c", "echo /ringway/counters | dpdk-telemetry.py",
                              environment=runtime).succeed()

    assert json.loads(answer.splitlines()[-1])["/ringway/counters"]["calls_answered"] == 2
