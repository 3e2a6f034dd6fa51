"""`ringway check`, as its user sees it."""

import re

import pytest


def errors(bench, file):
    process = bench.ringway("check", file)
    assert (process.status, process.stdout) == (1, "")
    return process.stderr


def places(text):
    return re.findall(r"^(\S+:\d+:\d+): error: ", text, re.MULTILINE)


def test_a_sound_flow_passes_and_is_not_run(bench):
    bench.flow("example.koo")
    bench.write("noisy.koo", 'Log("ran");')
    site = bench.write("site.yaml",
                       "channels: [{script: example.koo, numbers: 1}, {script: noisy.koo}]")

    for file in ("example.koo", "noisy.koo", site):
        process = bench.ringway("check", file)
        assert (process.status, process.stderr) == (0, "")
        assert "ran" not in process.stdout


def test_every_error_is_found_in_one_pass(bench):
    text = errors(bench, bench.write("flow.koo", """
        WaitRnig();
        Sleep(1, 2, 3);
        Getkeys("k", 1, 20);
        Play("absent.wav");
        Log(nobody);
        return;
        Log("never");
    """))

    assert [place.split(":")[1] for place in places(text)] == ["1", "2", "3", "4", "5", "7"]
    assert "WaitRing" in text and "absent.wav" in text


def test_an_error_shows_its_line_with_a_caret(bench):
    text = errors(bench, bench.write("flow.koo", "count = 1;\nLog(cuont);\n"))

    message, line, caret = text.splitlines()[:3]
    assert re.fullmatch(r"flow\.koo:2:5: error: .*cuont.*count.*", message)
    assert (line, caret) == ("Log(cuont);", "    ^")


def test_full_width_punctuation_is_named_with_what_was_meant(bench):
    text = errors(bench, bench.write("flow.koo", "Log(“你好”)；\n"))

    assert places(text)[0] == "flow.koo:1:5"
    assert re.search(r"error: .*；.*;", text)
    assert re.search(r'error: .*“.*"', text)


def test_errors_are_placed_in_included_files_and_in_each_script_of_a_site(bench):
    bench.write("flows/menus.koo", "function Menu() {\n    Slep(1);\n}\n")
    bench.write("flows/ivr.koo", 'include "menus.koo";\nMenu();\n')
    bench.write("flows/acd.koo", "x = ;\n")
    site = bench.write("site.yaml", "channels: [{script: flows/ivr.koo}, {script: flows/acd.koo}]")

    assert places(errors(bench, site)) == ["flows/menus.koo:2:5", "flows/acd.koo:1:5"]


def test_a_prompt_outside_the_allowed_folders_is_refused(bench):
    bench.script("other.koo", 'Play("shared/beep.wav");')
    bench.write("flows/ivr.koo", 'WaitRing();\nPlay("../shared/beep.wav");\n')
    site = bench.write("site.yaml", "folders: shared\nchannels: {script: flows/ivr.koo}")

    assert "../shared/beep.wav" in errors(bench, "flows/ivr.koo")
    assert bench.ringway("check", site).status == 0


def test_an_argument_that_is_sure_to_be_refused_is_an_error(bench):
    text = errors(bench, bench.write("flow.koo", """
        WaitRing();
        Dial("1", 20, {"form": Caller()});
        Reject(200);
        HttpReply("GET", "*", {"status": 99});
        EndStream({"nxt": "desk"});
    """))

    assert places(text) == ["flow.koo:2:15", "flow.koo:3:8", "flow.koo:4:23", "flow.koo:5:11"]


def warnings(bench, *groups):
    process = bench.ringway("check", bench.write("site.yaml", f"channels: [{', '.join(groups)}]"))
    assert process.status == 0
    return re.findall(r"^site\.yaml:\d+:\d+: warning: (.*)", process.stderr, re.MULTILINE)


def test_queues_that_no_group_runs_are_warned_of(bench):
    bench.write("in.koo", 'WaitRing(); Queue("sales");')
    bench.write("login.koo", 'AgentLogin("1001");')
    bench.write("own.koo", "function Queue() {} Queue();")
    bench.write("acd.koo", 'Distribute({"sales": {}});')
    groups = ["{script: in.koo, numbers: 800}", "{script: login.koo}", "{script: own.koo}"]

    first, second = warnings(bench, *groups)

    assert "'in' calls Queue" in first and "Distribute" in first and "AgentLogin" in second
    assert warnings(bench, *groups, "{script: acd.koo, count: 1}") == []
    assert bench.ringway("check", "in.koo").stderr == ""


def test_a_group_that_no_call_can_reach_is_warned_of(bench):
    bench.write("ivr.koo", "WaitRing();")
    bench.write("clerk.koo", "Sleep(1);")

    (warning,) = warnings(bench, "{script: ivr.koo}", "{script: clerk.koo}")

    assert "'ivr' calls WaitRing, but has no numbers" in warning
    assert warnings(bench, "{script: ivr.koo}") == []
    for terms in ("numbers: 1", "numbers: []", "callers: 1"):
        assert warnings(bench, f"{{script: ivr.koo, {terms}}}", "{script: clerk.koo}") == []


def test_what_a_group_includes_and_never_calls_counts_for_nothing(bench):
    bench.write("common.koo", """
        function Enqueue() { WaitRing(); Queue("sales"); }
        function Serve() { Distribute({"sales": {}}); }
        function OnStep(n) {}
    """)
    bench.write("clerk.koo", 'include "common.koo";\nSleep(1);')
    bench.write("in.koo", 'include "common.koo";\nEnqueue();')

    (warning,) = warnings(bench, "{script: clerk.koo}", "{script: in.koo, numbers: 800}")

    assert "'in' calls Queue" in warning


def test_a_start_and_a_reload_warn_too(bench):
    bench.write("in.koo", 'WaitRing(); Queue("sales");')
    server = bench.serve(bench.write("site.yaml", "channels: {script: in.koo}"))

    assert "no group runs the queues" in server.process.stderr
    assert "no group runs the queues" in bench.ringway("ctl", "reload").succeed()


@pytest.mark.parametrize("command, file", [
    ("run", "caller.koo"), ("load", "caller.koo"), ("check", "site.yaml")])
def test_a_function_of_tests_is_said_to_be_one(bench, command, file):
    bench.write("caller.koo", 'Call("1", 5);\nExpectHangup();\nhttpRequests();\n')
    bench.write("site.yaml", "channels: {script: caller.koo}")

    process = bench.ringway(command, file)

    assert process.status == 1
    for name in ("ExpectHangup", "httpRequests"):
        assert f"'{name}' is only for tests: run this script with 'ringway test'" in process.stderr
