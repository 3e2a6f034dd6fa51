"""Http in `ringway test`, where the replies are canned and the clock is virtual."""

import pytest

URL = 'const URL = "https://bank.test";\n'


def rehearse(bench, *options, **scripts):
    files = [bench.write(f"{name}.koo", URL + source) for name, source in scripts.items()]
    return bench.ringway("test", *options, *files)


def test_replies_are_chosen_by_method_url_and_turn(bench):
    rehearse(bench, only="""
        function Try(method, path, options = {}) {
            r = Http(method, URL + path, options);
            return r.code ? r.code : r.status;
        }
        HttpReply("*", "*", {"status": 404});
        HttpReply("GET", URL + "/a/*", {"json": {"n": 1}, "headers": {"X-A": 2}});
        HttpReply("GET", URL + "/a/[b]?x=1", {"status": 201});
        HttpReply("post", URL + "/pay", {"fail": "connect", "times": 2});
        HttpReply("POST", URL + "/pay", {"status": 503, "times": 1});
        HttpReply("POST", URL + "/pay");

        r = Http("GET", URL + "/a/1", {"query": {"q": "x y"}, "headers": {"X-Key": "k"}});
        Assert(r == {"ok": true, "status": 200, "body": "{\\"n\\":1}", "error": null, "code": null,
                     "headers": {"content-type": "application/json", "x-a": "2"}});
        Assert(HttpRequests() == [{"method": "GET", "url": URL + "/a/1?q=x%20y",
                                   "headers": {"x-key": "k"}, "body": ""}]);
        Assert(HttpRequests() == []);

        Assert(Try("GET", "/a/[b]", {"query": {"x": 1}}) == 201);
        Assert(Try("GET", "/a/[b]", {"query": {"x": 2}}) == 200);
        Assert(Try("PUT", "/a/1") == 404);
        for (expected in ["connect", "connect", 503, 200, 200])
            Assert(Try("POST", "/pay", {"json": [1]}) == expected);
        Assert(HttpRequests()[7].body == "[1]");

        HttpReply("GET", URL + "/slow", {"delay": 100});
        HttpReply("GET", URL + "/dead", {"fail": "timeout"});
        began = Now();
        Assert(Try("GET", "/slow") == "timeout" && Round(Now() - began) == 10);
        Assert(Try("GET", "/slow", {"timeout": 200}) == 200 && Round(Now() - began) == 110);
        Assert(Try("GET", "/dead", {"timeout": 5}) == "timeout" && Round(Now() - began) == 115);

        HttpRequests();
        for (headers in [{"X": "a\\r\\nY: b"}, {"X Y": "a"}, {"": "a"}, {"Content-Length": 1},
                         {"X": Repeat("x", 40000)}])
            Assert(Try("GET", "/", {"headers": headers}) == "invalid");
        Assert(Try("GET", "/", {"query": {"q": Repeat("&", 6000)}}) == "invalid");
        Assert(Try("POST", "/", {"form": {"q": Repeat("x", 70000)}}) == "invalid");
        Assert(HttpRequests() == []);
    """).succeed()


@pytest.mark.parametrize("mode", ["coroutines", "threads"])
def test_requests_finish_first_when_the_caller_hangs_up(bench, mode):
    assert rehearse(bench, "--mode", mode, flow="""
        noted = null;
        function OnHangup() { Log("noted", Done(noted), Wait(noted).status); }
        WaitRing();
        Answer();
        noted = start Http("POST", URL + "/note", {"timeout": 200});
        Log("paid", Http("POST", URL + "/pay", {"timeout": 200}).status);
        Log("booked", Http("POST", URL + "/book").status);
        Sleep(0.1);
        Log("too late");
    """, caller="""
        HttpReply("POST", URL + "/pay", {"delay": 50});
        HttpReply("POST", URL + "/book", {"delay": 5, "status": 201});
        HttpReply("POST", URL + "/note", {"delay": 150, "status": 202});
        Call("flow", 5);
        Sleep(1);
        Hangup();
    """).succeed().splitlines() == ["paid 200", "booked 201", "noted true 202"]


@pytest.mark.parametrize("source, message", [
    ('Http("GET", "https://a:hunter2@bank.test/x?pin=hunter2");',
     "only.koo:2: error: a test has no network, and no HttpReply matches GET https://bank.test/x"),
    ('url = URL + "/hunter2"; Http(url, "GET");', 'argument 1 must be a method, such as "GET"'),
    ('Http("GET", URL, {"timeout": 0});', '"timeout" must be more than 0 seconds'),
    ('Http("GET", URL, {"query": {"a": {}}});', '"query" must be a map of strings'),
    ('Http("PUT", URL, {"json": 1, "body": ""});', '"body" and "json" cannot both be given'),
    ('HttpReply("GET", URL, {"fail": "oops"});', '"fail" must be a code'),
])
def test_a_mistake_is_named(bench, source, message):
    process = rehearse(bench, only=source)
    assert process.status == 1
    assert message in process.stderr and "hunter2" not in process.stderr
