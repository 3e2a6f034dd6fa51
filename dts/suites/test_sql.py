"""Sql on SQLite files and on a real PostgreSQL."""

import json
import signal
import sqlite3
from contextlib import closing

import pytest

from framework.silence import silent_port
from framework.sipp import Sipp

FOR_EVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"

# Await(name) waits until the test makes a table of that name in the database "cues".
PRELUDE = """
    function Show(value) { Log(ToJson(value)); }
    function Await(name) { while (!Sql("cues", "SELECT * FROM " + name).ok) Sleep(0.01); }
"""


def start(bench, source, **keys):
    flow = bench.write("flow.koo", f"{PRELUDE}{source}\nLog('end'); WaitRing();")
    return bench.serve_memif(bench.site(flow, 1, **keys))


def shown(server):
    process = server.process
    process.wait_until(lambda: "end" in server.log or "error" in process.stderr, "the script's end")
    assert server.stop().counters["runs_failed"] == 0
    return [json.loads(line) for line in server.log[:server.log.index("end")]]


def connect(bench, name):
    (bench.folder / "ringway-data").mkdir(exist_ok=True)
    return closing(sqlite3.connect(bench.folder / f"ringway-data/{name}.db", timeout=30,
                                   isolation_level=None))


def cue(bench, name):
    with connect(bench, "cues") as cues:
        cues.execute(f"CREATE TABLE {name} (a)")


def checks(bench):
    return f'include "{bench.flow("sql_checks.koo", DB="shop")}";'


@pytest.mark.parametrize("mode", ["coroutines", "threads"])
def test_in_a_test_each_database_is_fresh_and_takes_no_time(bench, mode):
    flow = bench.write("flow.koo", checks(bench) + f"""
        began = Now();
        Rows(Sql(DB, Numbers(300000) + "SELECT max(i) FROM n"));
        Assert(Now() - began < 0.002);
        Fails(Sql("other", "SELECT * FROM t"), "query", "no such table");
        Rows(Sql("postgresql:///shop?host={bench.folder}", "CREATE TABLE t (a)"));
    """)
    bench.ringway("test", flow, "--mode", mode).succeed()
    assert not (bench.folder / "ringway-data").exists()


def test_a_name_is_a_file_in_the_state_folder(bench):
    assert shown(start(bench, checks(bench) + """
        for (query in ["PRAGMA synchronous = OFF", "CREATE TABLE temp.t (a)"])
            Fails(Sql(DB, query), "query", "share");
        Fails(Sql(DB, "SELECT load_extension('x')"), "query", "not authorized");
        Fails(Sql(DB, "SELECT :name"), "query", "plain ?");
        Same(Rows(Sql(DB, "SELECT ? AS s", "a" + Char(0) + "b"))[0].s, "a" + Char(0) + "b");

        // This one rolls back the whole of SQLite's transaction.
        handles = [];
        for (i = 0; i < 90; i++)
            Push(handles, start Sql(DB, "INSERT OR ROLLBACK INTO t (id) VALUES (?)",
                                    i % 9 == 5 ? 3 : 9000 + i));
        for (i = 0; i < 90; i++)
            Same(Wait(handles[i]).ok, i % 9 != 5);
    """, state="a/b")) == []

    with closing(sqlite3.connect(bench.folder / "a/b/shop.db")) as shop:
        assert shop.execute("SELECT count(*) FROM t").fetchone() == (383 + 80,)
    assert not list(bench.folder.rglob("other.db")) and not (bench.folder / "ringway-data").exists()


def test_postgresql_does_the_same_and_its_troubles_end_in_results(bench, postgres):
    wrong = postgres.url.replace("@", ":guessed@")
    server = start(bench, checks(bench) + f"""
        Same(Rows(Sql(DB, "SELECT $a$?$a$ || E'\\\\'?' AS s, '\\\\x4142'::bytea AS b, " +
                          "DATE '2027-01-31' AS d")),
             [{{"s": "?'?", "b": "AB", "d": "2027-01-31"}}]);
        Same(Rows(Sql(DB, "SELECT 89441000301234567891 AS n"))[0].n, "89441000301234567891");
        Fails(Sql(DB, "SELECT ?", "a" + Char(0)), "query", "NUL");
        Fails(Sql(DB, "SELECT repeat('x', 20000000)"), "too_large", "256 KiB");
        Fails(Sql("{wrong}", "SELECT 1"), "unavailable", "password authentication failed");
        Same(Sql("postgresql://a:guessed@[", "SELECT 1").error, "the database's URL is not valid");

        Rows(Sql("brief", "SELECT set_config('application_name', 'left', false)"));
        Same(Rows(Sql("brief", "SHOW application_name")), [{{"application_name": "ringway"}}]);
        code = Sql("brief", "SELECT pg_sleep(60)").code;
        while (!Sql("brief", "SELECT 1").ok) {{}}
        Rows(Sql(DB, "SELECT 1"));
        Show(code);
        Await("frozen");
        slow = start Sql("brief", "SELECT 1");
        behind = start Sql("brief", "SELECT 2");
        Show([Sql("cues", "SELECT 1").ok, Done(slow), Wait(slow).code, Wait(behind).code]);
        Await("stopped");
        Show(Sql(DB, "SELECT 1").code);
        Await("started");
        Show(Total());
    """, databases=[{"name": "shop", "timeout": 40, **postgres.keys},
                    {"name": "brief", "timeout": 1.5, "connections": 1, **postgres.keys}])

    server.wait_for_log(1)
    with postgres.frozen():
        cue(bench, "frozen")
        server.wait_for_log(2)
    postgres.stop()
    cue(bench, "stopped")
    server.wait_for_log(3)
    postgres.start()
    cue(bench, "started")

    assert shown(server) == ["timeout", [True, False, "timeout", "busy"], "unavailable", 383]
    assert postgres.rows("SELECT count(*) FROM t") == [{"count": 383}]


def test_a_silent_server_gives_way_to_the_next_in_the_url(bench, postgres):
    port = silent_port(bench.host, "127.0.0.1")
    both = postgres.url.replace("host=", f"port={port},5432&host=127.0.0.1,")
    server = start(bench, """
        Show(Sql("both", "SELECT 1").error);
        Show(Sql("alone", "SELECT 1").code);
        Show(Sql("refused", "SELECT 1").error);
    """, databases=[{"name": "both", "timeout": 40, **postgres.keys, "url": both},
                    {"name": "alone", "timeout": 0.3, "url": f"postgresql://127.0.0.1:{port}"},
                    {"name": "refused", "timeout": 40, "url": both.replace("@", ":guessed@")}])

    error, code, refusal = shown(server)
    assert (error, code) == (None, "busy")
    assert "password authentication failed" in refusal


def test_a_reply_whose_end_openssl_holds_back_is_read_whole(bench, postgres):
    server = start(bench, """
        for (count in [2000, 2001, 2002])
            Show(Sql("shop", "SELECT generate_series(1, ?)", count).ok);
    """, databases=[{"name": "shop", **postgres.behind_proxy()}])
    assert shown(server) == [True] * 3


def test_a_lock_or_a_slow_query_costs_only_those_who_wait(bench):
    with connect(bench, "shop") as shop:
        shop.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (a); BEGIN IMMEDIATE")
        server = start(bench, f"""
            write = start Sql("shop", "INSERT INTO t VALUES (1)");
            slow = start Sql("shop", "{FOR_EVER}");
            Show([Sql("shop", "SELECT * FROM t").ok, Done(write), Done(slow)]);
            Show([Wait(write).code, Wait(slow).code]);
            Await("free");
            Show(Sql("shop", "INSERT INTO t VALUES (2)").changed);
        """, databases={"name": "shop", "timeout": 1.5})
        server.wait_for_log(2)
        shop.execute("COMMIT")
        cue(bench, "free")

        assert shown(server) == [[True, False, False], ["busy", "timeout"], 1]
        assert shop.execute("SELECT * FROM t").fetchall() == [(2,)]


def test_every_write_that_returned_outlives_a_kill(bench):
    server = start(bench, """
        Sql("shop", "CREATE TABLE t (a INTEGER PRIMARY KEY)");
        for (n = 0; n < 1e9; n += 100) {
            handles = [];
            for (i = n; i < n + 100; i++)
                Push(handles, start Sql("shop", "INSERT INTO t VALUES (?)", i));
            for (h in handles)
                Assert(Wait(h).ok);
            Log(n + 100);
        }
    """)
    server.wait_for_log(10)
    server.process.signal(signal.SIGKILL)
    server.process.wait()

    written = int(server.log[-1])
    with connect(bench, "shop") as shop:
        (found,) = shop.execute("SELECT count(*) FROM t WHERE a < ?", [written]).fetchone()
    assert found == written


def test_a_query_under_way_finishes_when_the_caller_hangs_up(bench):
    with connect(bench, "shop") as shop:
        shop.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (a); BEGIN IMMEDIATE")
        server = bench.serve(bench.site(bench.write("flow.koo", """
            function OnHangup() { Log(Sql("shop", "SELECT * FROM t").rows); }
            WaitRing();
            Answer();
            Log(Sql("shop", "INSERT INTO t VALUES (?)", Called()).changed);
            Sleep(100);
        """), databases={"name": "shop", "timeout": 60}))
        Sipp(bench.link, "call", hold_s=0.1).succeed()
        shop.execute("COMMIT")

    assert sorted(server.wait_for_log(2)) == ["1", '[{"a": "100"}]']


def test_a_file_that_is_no_database_is_named(bench):
    bench.write("notes.txt", "These are not the rows that you are looking for.\n" * 20)
    (result,) = shown(start(bench, 'Show(Sql("shop", "SELECT * FROM t"));',
                            databases={"name": "shop", "file": "notes.txt"}))
    assert result["code"] == "unavailable"
    assert result["error"].endswith("notes.txt: file is not a database")


@pytest.mark.parametrize("call, refused", [
    ('Sql("a", "SELECT * FROM t WHERE a = " + k)', True),
    ("""Sql("a", "SELECT * FROM t WHERE a LIKE '%" + k + "%'")""", True),
    ('Sql("a", "INSERT INTO t VALUES (" + Caller() + ")")', True),
    ('SqlTransaction("a", ["SELECT 1", ["DELETE FROM t WHERE a>" + k]])', True),
    ('Sql("a", "SELECT * FROM " + k + " WHERE a = ?", "= " + k)', False),
    ('SqlTransaction("a", [["SELECT ?", "= " + k], k])', False),
    ('Sql("a", "SELECT * FROM t WHERE a = " + LIMIT)', False),
])
def test_a_value_pasted_into_a_query_is_a_compile_error(bench, call, refused):
    check = bench.ringway("check", bench.write(
        "flow.koo", f'const LIMIT = 3; WaitRing(); k = ""; Getkeys(k, 4, 5); {call};'))
    assert (check.status, "pasted into a query" in check.stderr) == (int(refused), refused)


def test_mistakes_in_the_site_are_named_and_quote_no_password(bench):
    bench.write("flow.koo", "WaitRing();")
    errors = bench.ringway("check", bench.write("site.yaml", """
        channels: {script: flow.koo}
        state: flow.koo
        databases:
          - {name: a.db}
          - {name: b, url: "mysql://me:hunter2@host/b"}
          - {name: b, file: b.db, password_file: flow.koo}
          - {name: c, timeout: soon, conections: 3}
        records: {keep_days: 0}
    """)).stderr

    for words in ("is not a folder", "letters, digits", "postgresql://user@host", "also named 'b'",
                  "password_file is for", "not 'soon'", "'connections'", "keep_days"):
        assert words in errors
    assert "hunter2" not in errors


def test_a_file_that_is_replaced_is_opened_anew_and_not_overwritten(bench):
    server = start(bench, """
        SqlTransaction("rates", ["CREATE TABLE t (a)", "INSERT INTO t VALUES ('old')"]);
        Show("written");
        Await("replaced");
        Show(Sql("rates", "SELECT a FROM t").rows);
        Sql("rates", "INSERT INTO t VALUES ('more')");
    """)
    server.wait_for_log()
    with connect(bench, "new") as new:
        new.executescript("CREATE TABLE t (a); INSERT INTO t VALUES ('new')")
    (bench.folder / "ringway-data/new.db").rename(bench.folder / "ringway-data/rates.db")
    cue(bench, "replaced")

    assert shown(server) == ["written", [{"a": "new"}]]
    with connect(bench, "rates") as rates:
        assert rates.execute("SELECT a FROM t").fetchall() == [("new",), ("more",)]


def test_a_reload_cannot_add_a_database_whose_name_would_mean_another_file(bench):
    server = start(bench, "")
    bench.site("flow.koo", 1, databases=[{"name": "crm", "file": "crm.sqlite"}])

    assert not server.reload()
    server.process.wait_until(lambda: "cannot add the database 'crm'" in server.process.stderr,
                              "the reason")
