"""`ringway ctl`, with SIPp at the far end."""

import json
import signal
import threading
import time

import pytest

from framework.process import wait_until
from framework.sipp import Sipp
from framework.web import Web

SITE = """
    channels:
      - {name: ivr, script: hold.koo, count: 20, numbers: ["1*"]}
      - {name: desk, script: desk.koo, count: 1, numbers: ["200"]}
      - {name: clerk, script: clerk.koo, count: 1}
"""


def serve(bench, more="", *options):
    bench.flow("hold.koo")
    bench.write("desk.koo", """
        WaitRing();
        Log("got", Called(), Connected());
        function OnHangup() { Log("ended"); }
        while (true)
            Getkeys(key, 1, 60);
    """)
    bench.write("clerk.koo", "if (Receive(message, 600)) Log(Type(message), ToJson(message));")
    return bench.serve(bench.write("site.yaml", SITE + more), *options)


@pytest.mark.parametrize("lcores", ["0", "0,1"])
def test_calls_are_listed_filtered_and_hung_up(bench, lcores):
    server = serve(bench, "", "--lcores", lcores)
    first = Sipp(bench.link, "listen", calls=6, number="101")
    others = Sipp(bench.link, "listen", calls=4, number="150")
    server.wait_for_calls(10)

    calls = bench.ctl("calls")
    assert sorted(call["called"] for call in calls) == ["101"] * 6 + ["150"] * 4
    assert {(call["direction"], call["state"], call["codec"], call["group"], call["at"])
            for call in calls} == {("in", "answered", "PCMA", "ivr", "hold.koo:4")}
    assert len(bench.ctl("calls", "--number", "15*")) == 4
    assert bench.ctl("calls", "--number", "15") == bench.ctl("calls", "--group", "desk") == []
    assert len(bench.ctl("calls", "--limit", 3)) == 3
    assert bench.ctl("status")["up"] == sum(lcore["up"] for lcore in bench.ctl("lcores")) == 10

    assert bench.ctl("hangup", "--number", "101") == {"ended": 6}
    first.succeed()
    one = bench.ctl("calls")[0]["call_id"]
    assert bench.ctl("hangup", one) == {"ended": 1}
    assert one in bench.ctl("hangup", one, status=1)["error"]
    assert one in bench.ctl("calls", one, status=1)["error"]
    assert "whole number" in bench.ctl("calls", "--limit", 0.5, status=2)["error"]
    assert "which calls" in bench.ctl("hangup", status=2)["error"]
    assert bench.ctl("hangup", "--all") == {"ended": 3}
    others.succeed()
    assert server.settle().failed == 0


def test_an_empty_list_says_so(bench):
    serve(bench)

    for command in ("calls", "trunks", "users"):
        assert bench.ringway("ctl", command).succeed() == "none\n"
        assert bench.ctl(command) == []


def test_an_outgoing_call_rings_only_once_its_far_end_says_so(bench, link):
    server = serve(bench)
    callee = Sipp(link, "callee_away")
    unheard = callee.uri.rsplit(":", 1)[0] + ":9"

    for uri, state in ((unheard, "calling"), (callee.uri, "ringing")):
        bench.host.start(bench.testbed.program, "ctl", "originate", uri, "ivr", "--from", state)
        wait_until(lambda: [call["state"] for call in bench.ctl("calls", "--number", state)]
                   == [state], f"a call that is {state}")

    bench.ctl("hangup", "--all")
    callee.succeed()
    server.stop()


def test_a_callers_text_cannot_work_the_terminal(bench):
    server = serve(bench)
    Sipp(bench.link, "listen", number="1%1b%5b2J%c2%9b%ff%e4%b8%ad")
    server.wait_for_calls(1)

    table = bench.ringway("ctl", "calls").succeed()

    assert r"1\u001b[2J\u009b" + "\ufffd中" in table and len(table.splitlines()) == 2
    assert bench.ctl("calls")[0]["called"] == "1\x1b[2J\x9b\ufffd中"
    assert "\x9b" not in bench.ringway("ctl", "calls", "--json").succeed()


def test_incoming_calls_that_go_unanswered_are_counted_by_cause(bench):
    bench.write("desk.koo", """
        WaitRing();
        if (Called() == "21") Reject(486); else if (Called() == "22") Sleep(60); else Answer();
        Sleep(60);
    """)
    bench.serve(bench.write("site.yaml", 'channels: {script: desk.koo, count: 9, numbers: "2*"}'))

    Sipp(bench.link, "refused", status=404, number="9", calls=2).succeed()
    Sipp(bench.link, "refused", status=486, number="21").succeed()
    Sipp(bench.link, "refused", status=488, number="20", codec="G723").succeed()
    Sipp(bench.link, "cancel_ringing", number="22").succeed()
    Sipp(bench.link, "call", number="20", hold_s=0).succeed()

    # A starved Ringway gets an INVITE twice, and refuses it twice.
    counts = bench.ctl("status")["unanswered"]
    assert counts.pop("404 Not Found") >= 2 and counts.pop("488 Not Acceptable Here") >= 1
    assert counts == {"486 Busy Here": 1, "487 Request Terminated": 1}
    assert 'unanswered_total{status="486"} 1' in bench.ringway("ctl", "metrics").succeed()


@pytest.mark.long
def test_ctl_gives_up_on_an_instance_that_is_stuck(bench):
    server = serve(bench)
    server.process.signal(signal.SIGSTOP)

    asked = bench.ringway("ctl", "status", timeout_s=30)

    server.process.signal(signal.SIGCONT)
    assert asked.status == 1 and "has not answered" in asked.stderr


def test_originate_hands_an_answered_call_to_a_script(bench):
    server = serve(bench)
    callee = Sipp(bench.link, "callee_answers", number="555")

    result = bench.ctl("originate", callee.uri, "desk", "--from", "777")

    assert (result["status"], result["cause"]) == (200, "answered")
    assert server.wait_for_log() == ["got 555 true"]
    (call,) = bench.ctl("calls")
    assert (call["call_id"], call["caller"], call["group"]) == (result["call_id"], "777", "desk")
    assert "no channel" in bench.ctl("originate", callee.uri, "desk", status=1)["error"]

    # The flow ends, as for a call that came in.
    bench.ctl("hangup", "--all")
    callee.succeed()
    assert server.wait_for_log(2)[1] == "ended"
    Sipp(bench.link, "call", number="200").succeed()


def test_originate_keeps_its_channel_while_it_rings_and_then_gives_it_back(bench, link):
    server = serve(bench)
    callee = Sipp(link, "callee_away")
    ringing = bench.host.start(bench.testbed.program, "ctl", "originate", callee.uri, "desk",
                               "--seconds", 2, "--json")
    server.report_when(lambda report: report.up == 1, "the call")

    Sipp(link, "refused", status=503, number="200").succeed()

    assert ringing.wait() == 1 and json.loads(ringing.stdout)["cause"] == "no_answer"
    callee.succeed()
    Sipp(link, "call", number="200").succeed()
    assert "trunk 'nowhere'" in bench.ctl("originate", "1@nowhere", "desk", status=1)["error"]
    server.settle()


def test_send_reaches_a_group_with_the_value_intact(bench):
    server = serve(bench)
    value = {"agent": "张三", "on": True, "n": [1, 2.5, None, -2**63]}

    for message in (json.dumps(value), "42", "pause", '"42"'):
        bench.ctl("send", "clerk", message)

    kinds, values = zip(*(line.split(" ", 1) for line in server.wait_for_log(4)))
    assert kinds == ("map", "integer", "string", "string")
    assert list(map(json.loads, values)) == [value, 42, "pause", "42"]
    assert "did you mean 'clerk'" in bench.ctl("send", "clark", 1, status=1)["error"]
    assert bench.ctl("send", "xyzzy", 1, status=1)["error"] == "there is no group 'xyzzy'"
    assert "not valid JSON" in bench.ringway("ctl", "send", "clerk", "{a: 1}").stderr
    assert "deep" in bench.ctl("send", "clerk", "[" * 200 + "]" * 200, status=1)["error"]


def test_trunks_and_users_show_what_is_known_and_no_password(bench, link):
    serve(bench, f"""
    trunks: [{{name: carrier, host: "{link.tg_address}:5999", probe: false, max_calls: 9}}]
    users: [{{name: "1001", password: sesame}}, {{name: "1002", password: sesame}}]
    """)
    Sipp(link, "register", user="1001", password="sesame", status=200).succeed()

    (trunk,) = bench.ctl("trunks")
    assert (trunk["name"], trunk["state"], trunk["max_calls"]) == ("carrier", "up", 9)
    assert trunk["servers_up"] == [f"{link.tg_address}:5999"]
    users = bench.ctl("users")
    assert [(user["name"], user["registered"]) for user in users] == [("1001", True),
                                                                      ("1002", False)]
    assert users[0]["address"].startswith(link.tg_address) and "sesame" not in str(users)
    assert bench.ctl("users", "1002") == users[1:]
    assert "mean 'carrier'" in bench.ctl("hangup", "--party", "carier", status=1)["error"]
    assert bench.ctl("calls", "--party", "carrier") == bench.ctl("calls", "--party", "1001") == []


def test_reload_prints_errors_as_check_does_and_names_what_needs_a_restart(bench):
    server = serve(bench)
    bench.write("desk.koo", "WaitRing();\nAnsewr();")

    failed = bench.ringway("ctl", "reload")

    assert failed.status == 1
    assert failed.stderr == (bench.ringway("check", "site.yaml").stderr
                             + "reload failed: nothing has changed\n")

    bench.write("desk.koo", "WaitRing(); Reject(486);")
    bench.write("site.yaml", SITE.replace("20,", "30,", 1))
    said = bench.ringway("ctl", "reload").succeed()

    assert "count of group 'ivr' needs a restart" in said and said.endswith("reloaded\n")
    Sipp(bench.link, "refused", status=486, number="200").succeed()
    assert server.log == []


def test_drain_refuses_new_calls_stops_dialling_and_exits_after_the_last_call(bench, link):
    callee = Sipp(link, "callee_answers")
    bench.flow("hold.koo")
    bench.write("desk.koo", """
        WaitRing();
        Answer();
        while (!Draining())
            Sleep(0.05);
        Log(Dial("100", 5).cause);
    """)
    bench.write("clerk.koo", f'Receive(go, 600); Log(Call("{callee.uri}", 5).cause);')
    server = bench.serve(bench.write("site.yaml", SITE))
    caller = Sipp(link, "listen", number="200")
    server.wait_for_calls(1)

    assert bench.ctl("drain") == {"state": "draining", "up": 1}

    # The call that is up may still be put through.
    wait_until(lambda: len(bench.ctl("calls")) == 3, "the Dial")
    Sipp(link, "refused", status=503).succeed()
    Sipp(link, "options_refused").succeed()
    bench.ctl("send", "clerk", 1)
    assert server.wait_for_log() == ["draining"]
    assert "no new calls" in bench.ctl("originate", callee.uri, "ivr", status=1)["error"]

    bench.ctl("hangup", "--group", "ivr")
    caller.succeed()
    assert server.finish().failed == 0 and server.log == ["draining", "answered"]
    assert "no instance is running" in bench.ringway("ctl", "status").stderr


def test_sigterm_lets_a_short_call_end_by_itself(bench):
    server = bench.serve(bench.site(bench.flow("hold.koo"), stop_seconds=600))
    caller = Sipp(bench.link, "call", hold_s=1.5)
    server.wait_for_calls(1)

    server.process.signal(signal.SIGTERM)

    caller.succeed()
    assert server.finish().failed == 0


def test_it_finds_an_instance_by_a_path_too_long_for_a_socket(bench):
    folder = "deep/" + "er" * 60
    bench.serve(bench.write(f"{folder}/flow.koo", "WaitRing();"))

    assert bench.ctl("--state", f"{folder}/ringway-data", "status")["state"] == "serving"
    assert "did you mean 'status'" in bench.ringway("ctl", "stats").stderr
    assert "did you mean '--json'" in bench.ringway("ctl", "status", "--jsn").stderr
    assert "--party" in bench.ringway("help", "ctl", "calls").succeed()


@pytest.mark.parametrize("ending, scenario", [("", "call"), ("Sleep(0.2); Hangup();", "listen")])
def test_drain_waits_for_a_request_that_has_outlasted_its_call(bench, link, ending, scenario):
    paid = threading.Event()
    web = Web(link.sut, lambda request: paid.wait(60) and request.reply(201))
    server = bench.serve(bench.write("flow.koo", f"""
        WaitRing();
        Answer();
        {ending}
        Log(Http("POST", "{web.url}/pay", {{"timeout": 60}}).status);
        Log(Sql("ledger", "CREATE TABLE paid (cents)").ok);
        Sleep(600);
    """))
    Sipp(link, scenario).succeed()

    assert bench.ctl("drain") == {"state": "draining", "up": 0}
    time.sleep(0.3)  # for a drain that does not wait to end
    paid.set()
    server.finish(timeout_s=30)
    assert server.log == ["201", "true"]
