"""Http against real servers, each in the test's own network namespace."""

import gzip
import json
import socket
import threading
from urllib.parse import parse_qsl, urlsplit

import pytest

from framework import certificates
from framework.process import PATIENCE_S
from framework.silence import silent_port
from framework.sipp import Sipp
from framework.web import Request, Web

MIB = 1 << 20


@pytest.fixture
def node(bench):
    return bench.namespace()


def start(bench, node, source, prefix=(), **keys):
    """One channel runs the source. Show(value) is how it reports."""
    flow = bench.write("flow.koo", f"""
        function Show(value) {{ Log(ToJson(value)); }}
        {source}
        Log("end");
        WaitRing();
    """)
    return node.start(*prefix, bench.testbed.program, "run", bench.site(flow, 1, **keys),
                      "--port", bench.memif, "--lcores", bench.testbed.sut_cpu)


def shown(process):
    process.wait_until(lambda: "end" in process.stdout.splitlines() or "error" in process.stderr,
                       "the end of the script")
    process.signal(2)
    lines = process.succeed().splitlines()
    assert "error" not in process.stderr
    return [json.loads(line) for line in lines[:lines.index("end")] if not line.startswith("ready")]


def run(bench, node, source, **keys):
    return shown(start(bench, node, source, **keys))


def with_hosts(bench, text):
    """A prefix that gives the program an /etc/hosts of its own."""
    return ("unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"',
            bench.write("hosts", text))


def own_socket(node, kind):
    """It neither listens nor answers."""
    unused = node.open_socket(socket.AF_INET, kind)
    unused.bind(("127.0.0.1", 0))
    return f"127.0.0.1:{unused.getsockname()[1]}"


@pytest.mark.parametrize("mode", ["coroutines", "threads"])
def test_values_arrive_as_they_were_over_one_connection(bench, node, mode):
    def answer(request):
        request.reply(404 if "none" in request.path else 200, "好\0".encode(),
                      {"X-Thing": "a", "x-thing": "b"})

    web = Web(node, answer)
    text = "a&b=c #?/+%20\"\\ 张三\r\nX: y"
    first, missing, head = run(bench, node, f"""
        url = "{web.url}";
        text = FromJson({json.dumps(json.dumps(text))});
        query = {{"n": [1, 2.5], "no": null, "on": true}};
        query[text] = text;
        Show(Http("GET", url + "/a b/张%2F?x=1#y", {{
            "query": query,
            "headers": {{"X-Name": "张三", "X-Empty": "", "User-Agent": "mine"}}}}));
        Http("post", url, {{"json": {{"name": text, "list": [1, null]}}}});
        Http("PUT", url, {{"form": {{"name": text}}}});
        Http("PATCH", url, {{"body": Repeat("x", {MIB}), "headers": {{"content-type": "a/b"}}}});
        Http("POST", Replace(url, "//", "//ann:p%40ss@"));
        Show(Wait(start Http("DELETE", url + "/none")));
        Show(Http("HEAD", url));
    """, mode=mode)

    assert first == {"ok": True, "status": 200, "body": "好\0", "error": None, "code": None,
                     "headers": {"content-length": "4", "x-thing": "a, b"}}
    assert (missing["ok"], missing["status"], missing["error"]) == (False, 404, None)
    assert (head["status"], head["body"]) == (200, "")

    get, post, put, patch, empty, delete, _ = web.seen
    assert [each.method for each in web.seen] == "GET POST PUT PATCH POST DELETE HEAD".split()
    assert urlsplit(get.path).path.upper() == "/A%20B/%E5%BC%A0%2F"
    assert parse_qsl(urlsplit(get.path).query) == [
        ("x", "1"), ("n", "1"), ("n", "2.5"), ("on", "true"), (text, text)]
    assert get.headers["X-Name"].encode("latin-1").decode() == "张三"
    assert (get.headers["X-Empty"], get.headers["User-Agent"]) == ("", "mine")
    assert json.loads(post.body) == {"name": text, "list": [1, None]}
    assert post.headers["Content-Type"] == "application/json"
    assert parse_qsl(put.body.decode()) == [("name", text)]
    assert (patch.body, patch.headers["Content-Type"]) == (b"x" * MIB, "a/b")
    assert empty.headers["Content-Length"] == "0" and "Content-Type" not in empty.headers
    assert empty.headers["Authorization"] == "Basic YW5uOnBAc3M="
    assert "Authorization" not in delete.headers
    assert len({each.client_port for each in web.seen}) == 1


def test_each_failure_is_a_value_that_tells_no_secret(bench, node):
    ok = b"HTTP/1.1 200 OK\r\n"
    replies = {
        "/full": lambda r: r.reply(200, gzip.compress(bytes(MIB)), {"Content-Encoding": "gzip"}),
        "/large": lambda r: r.reply(200, bytes(MIB + 1)),
        "/inflates": lambda r: r.reply(200, gzip.compress(bytes(8 * MIB)),
                                       {"Content-Encoding": "gzip"}),
        "/layers": lambda r: r.reply(200, gzip.compress(gzip.compress(b"x")),
                                     {"Content-Encoding": "gzip, gzip"}),
        "/corrupt": lambda r: r.reply(200, b"not gzip at all", {"Content-Encoding": "gzip"}),
        "/headers": lambda r: r.reply(200, b"", {f"X-{n}": "y" for n in range(200)}),
        "/long": lambda r: r.reply(200, b"", {"X": "y" * 40_000}),
        "/cut": lambda r: r.send_and_close(ok + b"Content-Length: 9\r\n\r\nhalf"),
        "/half": lambda r: r.send_and_close(ok + b"X: y\r\n"),
        "/mute": Request.send_and_close,
        "/garbage": lambda r: r.send_and_close(b"220 hunter2\r\n\r\n"),
        "/slow": Request.hang,
    }
    web = Web(node, lambda request: replies[urlsplit(request.path).path](request))
    here = f"http://ann:hunter2@127.0.0.1:{web.port}"
    expected = {
        **{here + path: code for path, code in zip(replies, [
            None, "too_large", "too_large", "bad_reply", "bad_reply", "too_large", "too_large",
            "closed", "closed", "closed", "bad_reply", "timeout"])},
        f"http://ann:hunter2@{own_socket(node, socket.SOCK_STREAM)}/hunter2": "connect",
        "http://ann:hunter2@bank.test/": "dns",
        "http://ann:hunter2/@bank.test/": "invalid",
        f"file://{bench.folder}/flow.koo": "invalid",
        here + "/x\r\nhunter2: y": "invalid",
        here + "/accounts/../full": "invalid",
        here + "/full/.?a=1": "invalid",
    }
    with node.open_socket(socket.AF_INET, socket.SOCK_DGRAM) as gone:
        gone.bind(("127.0.0.1", 0))
        dns = f"127.0.0.1:{gone.getsockname()[1]}"

    results = run(bench, node, f"""
        for (url in {json.dumps(list(expected))}) {{
            r = Http("GET", url, {{"query": {{"pin": "hunter2"}},
                                  "timeout": EndsWith(url, "slow") ? 0.3 : 30}});
            Show([r.code, r.status, Len(r.body), r.error]);
        }}
    """, dns=[dns])

    assert dict(zip(expected, (each[0] for each in results))) == expected
    assert results[0] == [None, 200, MIB, None]
    for _, status, length, error in results[1:]:
        assert (status, length) == (0, 0) and error and "hunter2" not in error


def test_a_request_is_not_sent_again_when_its_reused_connection_closes(bench, node):
    web = Web(node, lambda r: r.send_and_close() if r.path == "/pay" else r.reply())
    assert run(bench, node, f"""
        for (method in ["POST", "GET"])
            Show([Http("GET", "{web.url}").status, Http(method, "{web.url}/pay").code]);
    """) == [[200, "closed"]] * 2
    assert [each.path for each in web.seen] == ["/", "/pay"] * 2
    assert web.seen[0].client_port == web.seen[1].client_port


def test_a_connection_that_the_server_has_closed_is_replaced(bench, node):
    web = Web(node, lambda r: r.send_and_close(b"HTTP/1.1 204 No Content\r\n\r\n"), address="::1")
    process = start(bench, node, f"""
        Show(Http("POST", "{web.url}").status);
        while (!Reloading()) Sleep(0.01);
        Show(Http("POST", "{web.url}").status);
    """)
    process.wait_until(lambda: web.seen and not web.open_connections, "the server to close")
    process.signal(1)
    assert shown(process)[:2] == [204, 204]


def test_https_is_verified_and_redirects_give_nothing_away(bench, node):
    certificates.issue(node, "good", "DNS:localhost")
    certificates.issue(node, "stranger", "DNS:localhost", authority="other")

    def answer(request):
        query = dict(parse_qsl(urlsplit(request.path).query))
        request.reply(int(query.get("status", 200)), b"",
                      {"Location": query.get("to", request.path)})

    web, second, stranger = (Web(node, answer, name) for name in ("good", "good", "stranger"))
    plain = Web(node)
    moved = Web(node, lambda request: request.reply(307, b"", {"Location": plain.url}))
    assert run(bench, node, f"""
        function Try(url, status = null, to = null, follow = true) {{
            r = Http("POST", url, {{"query": {{"status": status, "to": to}}, "json": 1,
                                   "headers": {{"X-Key": "k"}}, "follow": follow}});
            Show(r.code ? r.code : r.status);
        }}
        url = "https://localhost:{web.port}";
        Try(url, 302, "/same");
        Try(url, 307, "https://localhost:{second.port}/other");
        Try(url, 302, "/kept", false);
        Try(url, 307);
        Try(url, 302, "{plain.url}");
        Try(url, 302, "ftp://127.0.0.1:{plain.port}/");
        Try(url, 302, "file://{bench.folder}/flow.koo");
        Try("http://localhost:{moved.port}/.a/..b");
        Try("{web.url}");
        Try("https://localhost:{stranger.port}");
    """, http={"authorities": "ca.pem"}) == [200, 200, 302, *["redirect"] * 5, "tls", "tls"]

    same, (other,) = web.seen[1], second.seen
    assert (same.method, same.path, same.body, same.headers["X-Key"]) == ("GET", "/same", b"", "k")
    assert (other.method, other.body, other.headers["Content-Type"]) == (
        "POST", b"1", "application/json")
    assert "X-Key" not in other.headers
    assert not plain.seen and not stranger.seen
    assert len({each.client_port for each in web.seen}) == 1

    assert run(bench, node, f'Show(Http("GET", "https://localhost:{web.port}").code);') == ["tls"]

    checked = bench.ringway("check", bench.site("flow.koo", http={"authorities": "flow.koo"}))
    assert checked.status == 1 and "flow.koo holds no usable certificates" in checked.stderr


def test_a_host_name_beyond_ascii_is_encoded(bench, node):
    encoded = "xn--bcher-kva.test"
    certificates.issue(node, "shop", f"DNS:{encoded}")
    web = Web(node, certificate="shop")

    assert run(bench, node, f"""
        Show(Http("GET", "https://bücher.test:{web.port}").error);
        Show(Http("GET", "https://{"ü" * 64}.test").error);
    """, prefix=with_hosts(bench, f"127.0.0.1 {encoded}\n"), http={"authorities": "ca.pem"}) == [
        None, "the URL cannot be used: Bad hostname"]
    assert web.seen[0].headers["Host"] == f"{encoded}:{web.port}"


def test_a_silent_address_gives_way_to_the_next(bench, node):
    web = Web(node)
    silent_port(node, "127.0.0.2", web.port)
    hosts = "127.0.0.2 first.test\n127.0.0.1 first.test last.test\n127.0.0.2 last.test\n"

    assert run(bench, node, f"""
        for (host in ["first.test", "last.test"])
            Show(Http("GET", "http://" + host + ":{web.port}").code);
        Show(Http("GET", "http://127.0.0.2:{web.port}", {{"timeout": 0.2}}).code);
    """, prefix=with_hosts(bench, hosts)) == [None, None, "timeout"]


def test_a_name_that_is_silent_on_ipv4_and_ipv6_uses_up_no_connections(bench, node):
    together = threading.Barrier(60)

    def answer(request):
        together.wait(PATIENCE_S)
        request.reply()

    web = Web(node, answer)
    port = silent_port(node, "::1", silent_port(node, "127.0.0.1"))
    hosts = with_hosts(bench, "127.0.0.1 down.test\n::1 down.test\n")

    assert run(bench, node, f"""
        function Burst(url, count, timeout) {{
            requests = [];
            for (i = 0; i < count; i++)
                Push(requests, start Http("GET", url, {{"timeout": timeout}}));
            for (request in requests)
                reply = Wait(request);
            return reply.status;
        }}
        for (n = 0; n < 12; n++)
            Burst("http://down.test:{port}", 20, 0.4);
        Show(Burst("{web.url}", {together.parties}, 30));
    """, prefix=(*hosts, "prlimit", "--nofile=256")) == [200]


def test_a_public_server_cannot_redirect_a_request_to_a_private_one(bench, node):
    public, private = "203.0.113.7", "10.0.0.7"
    for address in (public, private):
        node.ip(f"address add {address}/32 dev lo")

    def redirect(request):
        request.reply(302, b"", {"Location": request.path.removeprefix("/?to=")})

    outer, inner = (Web(node, redirect, address=address) for address in (public, private))
    hidden = [Web(node, address=address) for address in ("127.0.0.1", "::1", private)]
    elsewhere, neighbour = Web(node, address=public), Web(node)
    ways = [*((outer, web.url) for web in hidden), (outer, f"http://localhost:{hidden[0].port}"),
            (outer, elsewhere.url), (inner, neighbour.url)]

    assert run(bench, node, f"""
        for (url in {json.dumps([f"{first.url}/?to={second}" for first, second in ways])})
            Show(Http("GET", url).code);
    """) == [*["redirect"] * 4, None, None]
    assert not any(web.seen for web in hidden)


def test_dead_servers_and_a_dead_name_server_leave_room_for_the_living(bench, node):
    dead, living = [Web(node, Request.hang) for _ in range(2)], Web(node)
    process = start(bench, node, f"""
        stuck = [];
        for (url in ["{dead[0].url}", "{dead[1].url}", "http://bank.test"])
            for (i = 0; i < 300; i++)
                Push(stuck, start Http("GET", url, {{"timeout": 600}}));
        while (!Reloading()) Sleep(0.01);
        Show([Http("GET", "http://localhost:{living.port}").status, Done(stuck[0])]);

        last = stuck[599];
        for (h in stuck) Stop(h);
        Show(Wait(last).code);
        Show(Http("GET", "{living.url}/after").status);
        Log("end");
        Sleep(600);
    """, prefix=("prlimit", "--nofile=256"), dns=[own_socket(node, socket.SOCK_DGRAM)])

    process.wait_until(lambda: sum(len(web.seen) for web in dead) >= 75, "the stuck requests")
    process.signal(1)
    process.wait_until(lambda: len(living.seen) == 2, "the living server's requests")
    process.wait_until(lambda: not any(web.open_connections for web in dead), "the end of them")
    assert shown(process) == [[200, False], "stopped", 200]


@pytest.mark.long
def test_replies_that_are_left_unread_use_up_only_their_own_servers_memory(bench, node):
    body = gzip.compress(bytes(MIB))
    large, small = Web(node, lambda r: r.reply(200, body, {"Content-Encoding": "gzip"})), Web(node)
    assert run(bench, node, f"""
        for (i = 0; i < 200; i++) {{
            last = start Http("GET", "{large.url}");
            WaitAny([last], 30);
        }}
        other = Http("POST", "{small.url}", {{"body": Repeat("x", {MIB})}});
        Show([Wait(last).status, other.status]);
    """) == [[0, 200]]


def test_a_request_finishes_after_the_caller_has_gone_and_on_hangup_can_make_more(bench):
    gone = threading.Event()
    web = Web(bench.link.sut, lambda request: gone.wait(60) and request.reply(201))
    server = bench.serve(bench.write("flow.koo", f"""
        function OnHangup() {{ Log(Http("POST", "{web.url}/ended").status); }}
        WaitRing();
        Answer();
        Log(Http("POST", "{web.url}/pay", {{"timeout": 60}}).status);
        Sleep(1);
        Log("too late");
    """))
    Sipp(bench.link, "call").succeed()
    gone.set()
    assert server.wait_for_log(2) == ["201", "201"]
    assert [each.path for each in web.seen] == ["/pay", "/ended"]
