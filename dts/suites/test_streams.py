"""Stream, against servers on a WebSocket library that we did not write."""

import asyncio
import base64
import fcntl
import hmac
import json
import socket
import subprocess
import termios

import pytest

from framework import audio, certificates
from framework.baresip import Baresip
from framework.bots import Bots, await_event, listen, mark, media
from framework.process import PATIENCE_S, wait_until
from framework.sipp import Sipp


def mu_law(samples):
    command = "sox -D -t f64 -r 8000 -c 1 - -t ul -".split()
    return subprocess.run(command, input=samples.tobytes(), capture_output=True, check=True).stdout


def results_of(bench, streams, **site):
    """Makes a call for each URL and its options, all at once. Gives what each Stream gave."""
    flow = bench.write("flow.koo", f"""
        const STREAMS = {json.dumps(streams)};
        WaitRing();
        n = SharedAdd("calls", 1) - 1;
        Log(ToJson([n, Stream(STREAMS[n][0], STREAMS[n][1])]));
    """)
    server = bench.serve(bench.site(flow, **site))
    Sipp(bench.link, "listen", calls=len(streams))
    results = [result for _, result in sorted(map(json.loads, server.wait_for_log(len(streams))))]
    return results, server


async def hand_over(client):
    await client.send(mark("next:sales"))
    await client.wait_closed()


@pytest.mark.parametrize("codec, secure", [("PCMU", False), ("G722", True)])
def test_a_phone_and_a_server_hear_each_other(bench, link, codec, secure):
    heard = bytearray()
    events = []

    async def bot(client):
        speech = mu_law(audio.tune("bot"))
        async for message in client:
            message = json.loads(message)
            if message["event"] == "media":
                heard.extend(base64.b64decode(message["media"]["payload"]))
            else:
                events.append(message["event"])
            if message["event"] == "dtmf":
                # In fragments, and then far more than is ever played.
                text = media(speech)
                await client.send([text[:9], text[9:999], text[999:]])
                await client.send(mark("next:done"))
                await client.send(media(speech * 400))
        events.append(client.close_code)

    certificates.issue(link.sut, "bot", "DNS:localhost")
    with Bots(link.sut, bot, certificate="bot" * secure) as bots:
        url = bots.url.replace("127.0.0.1", "localhost")
        flow = bench.write("flow.koo", f'WaitRing(); Log(Stream("{url}/bot").next);')
        server = bench.serve(bench.site(flow, http={"authorities": "ca.pem"}))
        phone = Baresip(link, codec, repeats=True)
        phone.call(f"sip:100@{link.sut_address}")

        server.process.wait_until(
            lambda: len(heard) > 16000
            and audio.likeness("alice", audio.decode(bytes(heard), "PCMU"))[0] > 0.98,
            "the caller's voice")
        phone.press("5")
        phone.wait_for("CALL_CLOSED")
        server.process.wait_until(lambda: 1000 in events, "the close")

    assert events == ["connected", "start", "dtmf", "mark", "stop", 1000]
    assert audio.likeness("bot", audio.read(phone.recording()))[0] > 0.98
    assert server.log == ["done"]


def test_the_request_carries_the_scripts_headers_and_twilios_signature(bench, link):
    requests = []

    async def bot(client):
        requests.append((client.path, client.request_headers, await await_event(client, "start")))
        await client.close(4000, "thanks")

    with Bots(link.sut, bot) as bots:
        url = bots.url.replace("//", "//ann:p%40ss@") + "/bot?a=1"
        options = {"headers": {"X-Key": "k"}, "auth_token": "t", "account_sid": "AC1"}
        (result,), _ = results_of(bench, [[url, options]])

    ((path, headers, start),) = requests
    assert (path, headers["X-Key"], start["accountSid"]) == ("/bot?a=1", "k", "AC1")
    assert headers["Authorization"] == "Basic " + base64.b64encode(b"ann:p@ss").decode()
    signature = hmac.digest(b"t", f"ws://{headers['Host']}{path}".encode(), "sha1")
    assert base64.b64decode(headers["X-Twilio-Signature"]) == signature
    assert (result["cause"], result["code"], result["reason"]) == ("closed", 4000, "thanks")


def test_a_certificate_must_be_trusted_and_for_that_name(bench, link):
    certificates.issue(link.sut, "good", "IP:127.0.0.1")
    certificates.issue(link.sut, "stranger", "IP:127.0.0.1", authority="other")

    with (Bots(link.sut, hand_over, certificate="good") as good,
          Bots(link.sut, hand_over, certificate="stranger") as stranger):
        urls = [good.url, stranger.url, good.url.replace("127.0.0.1", "localhost")]
        results, _ = results_of(bench, [[f"{url}/hand_over", {}] for url in urls],
                                http={"authorities": "ca.pem"})

    assert results[0]["next"] == "sales"
    assert "unable to get local issuer certificate" in results[1]["error"]
    assert "hostname mismatch" in results[2]["error"]


@pytest.mark.parametrize("listed", ["intermediate", "server"])
def test_an_authority_need_not_be_a_root(bench, link, listed):
    certificates.issue(link.sut, "intermediate", "")
    certificates.issue(link.sut, "server", "IP:127.0.0.1", authority="intermediate")

    with Bots(link.sut, hand_over, certificate="server") as bots:
        (result,), _ = results_of(bench, [[f"{bots.url}/hand_over", {}]],
                                  http={"authorities": f"{listed}.pem"})

    assert (result["error"], result["next"]) == (None, "sales")


def test_each_way_that_a_server_fails_is_named_and_costs_no_other_call(bench, link):
    async def crash(client):
        await client.close(1011, "oops")

    async def vanish(client):
        await await_event(client, "media")
        client.transport.abort()

    async def slam(client):
        client.transport.pause_reading()  # so that its closing is a reset
        await asyncio.sleep(0.1)
        await client.send(media(bytes(8000)))
        await client.send(mark("next:sales"))

        # The reset would discard what the kernel is still pacing out.
        own = client.transport.get_extra_info("socket")
        while any(fcntl.ioctl(own, termios.TIOCOUTQ, bytes(4))):
            await asyncio.sleep(0.001)
        client.transport.close()

    async def freeze(client):
        client.transport.pause_reading()
        await asyncio.sleep(PATIENCE_S)

    async def huge(client):
        await client.send(" " * (5 << 20))
        await client.wait_closed()

    async def flood(client):
        while True:
            await client.send(" " * 1000000)

    async def patient(client):
        await client.send("not JSON")
        await asyncio.sleep(3)
        await hand_over(client)

    name_server = link.sut.open_socket(socket.AF_INET, socket.SOCK_DGRAM)
    name_server.bind(("127.0.0.1", 53))
    mute, web, gone = listen(link.sut), listen(link.sut), listen(link.sut)
    mute_at, web_at, gone_at = (f"127.0.0.1:{each.getsockname()[1]}" for each in (mute, web, gone))
    gone.close()

    async def refuse_upgrade(client):
        web.settimeout(PATIENCE_S)
        with (await asyncio.to_thread(web.accept))[0] as asker:
            asker.sendall(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
            await asyncio.to_thread(asker.makefile().read)

    with Bots(link.sut, crash, vanish, slam, freeze, huge, flood, patient, refuse_upgrade) as bots:
        soon = {"timeout": 2}
        cases = [
            (f"{bots.url}/patient", {}, None),
            (f"{bots.url}/slam", {}, None),
            (f"{bots.url}/refuse_upgrade", {}, None),
            (f"{bots.url}/?name=Ann Lee", {}, "the URL has a space"),
            (f"ws://{web_at}", {}, "the server answered with HTTP status 403"),
            (f"ws://{gone_at}", {}, f"cannot connect to {gone_at}: Connection refused"),
            (f"ws://{mute_at}", soon, f"timed out waiting for the answer of {mute_at}"),
            (f"wss://{mute_at}", soon, f"timed out starting TLS with {mute_at}"),
            ("ws://bot.test", soon, "timed out looking up bot.test"),
            ("http://bot.test", {}, "the URL must start with ws:// or wss://"),
            (f"{bots.url}/crash", {}, "the server closed the stream with code 1011: oops"),
            (f"{bots.url}/vanish", {}, "lost the connection to 127.0.0.1"),
            (f"{bots.url}/freeze", soon, "the server has stopped answering"),
            (f"{bots.url}/huge", {}, "the server sent a message of over 4 MiB"),
            (f"{bots.url}/flood", {}, "the server sends far more than can be played"),
        ]
        results, server = results_of(bench, [case[:2] for case in cases], dns="127.0.0.1")

    for result, (url, _, error) in zip(results, cases):
        assert (result["error"] or "").startswith(error) if error else not result["error"], url
    assert results[0]["next"] == results[1]["next"] == "sales"
    assert server.process.stderr.count("ignoring a message that is not JSON from 127.0.0.1") == 1


def test_a_server_that_never_stops_talking_is_made_to_wait(bench, link):
    sent = []

    async def chatter(client):
        text = media(bytes(300000))
        while True:
            await client.send(text)
            sent.append(len(text))

    with Bots(link.sut, chatter) as bots:
        server = bench.serve(bench.write("flow.koo", f"""
            WaitRing();
            h = start Stream("{bots.url}/chatter");
            Sleep(3);
            Log(Done(h));
        """))
        Sipp(link, "listen").succeed()

    assert server.log == ["false"]
    assert 8e6 < sum(sent) < 25e6


@pytest.mark.long
def test_servers_that_hold_too_much_together_lose_only_their_own_calls(bench, link):
    async def chatter(client):
        text = media(bytes(1000000))
        while True:
            await client.send(text)

    with Bots(link.sut, chatter) as bots:
        server = bench.serve(bench.write("flow.koo", f"""
            WaitRing();
            Log(Stream("{bots.url}/chatter").error);
        """))
        Sipp(link, "listen", calls=100, rate=50)
        assert set(server.wait_for_log(10)) == {
            "there is no room for so much speech that waits to be played"}
        report = server.report()

    assert report.up >= 70
    assert report.memory_bytes < 900e6


def test_stopping_ringway_tells_the_server(bench, link):
    events = []

    async def bot(client):
        events.append(await await_event(client, "media"))
        events.append(await await_event(client, "stop"))

    with Bots(link.sut, bot) as bots:
        server = bench.serve(bench.write("flow.koo", f'WaitRing(); Stream("{bots.url}/bot");'))
        Sipp(link, "listen")
        server.process.wait_until(lambda: events, "audio")
        server.stop()
        wait_until(lambda: len(events) == 2, "the stop")
