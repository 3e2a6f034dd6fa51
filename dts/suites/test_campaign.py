"""The dialler's `campaign` tool, on lists as people save them."""

import sqlite3

import pytest

from framework.campaign import Campaign

CLEAN = 'Name,Phone,Time zone\n"Müller, Bo",+1 202 555 0101,America/Chicago\nDi,+442079460104,\n'
LOADED = {"+12025550101": ("Müller, Bo", "America/Chicago"),
          "+442079460104": ("Di", "Europe/London")}


@pytest.fixture
def campaign(bench):
    return Campaign(bench)


def load(campaign, data, *options):
    (campaign.folder.parent / "list.csv").write_bytes(data)
    return campaign.tool("load", "list.csv", *options)


def test_a_list_loads_once_however_it_is_saved_or_written(campaign):
    assert load(campaign, CLEAN.replace("\n", "\r\n").encode("utf-8-sig")).succeed() == (
        "added: 2, there already: 0\n")

    tabs = "Clients\n\nNAME\tphone_number\nBo\t(202) 555-0101\nBo\t2025550101.0\nBo\t12025550101\n"
    semicolons = 'sep=;\nTel.;Name\n="011 44 20 7946 0104";Dí\n;\n+44 (0)20 7946 0104;Dí\n'
    assert "added: 0" in load(campaign, tabs.encode("utf-16"), "--country", "us").succeed()
    assert "added: 0" in load(campaign, semicolons.encode("cp1252"), "--country", "US",
                              "--encoding", "cp1252").succeed()
    assert "added: 0" in load(campaign, "＋１２０２５５５０１０１".encode()).succeed()

    assert {number: (row["name"], row["zone"])
            for number, row in campaign.results().items()} == LOADED


def test_a_missing_module_is_named_with_the_packages_to_install(bench, campaign):
    process = bench.host.start("/usr/bin/python3", "-S", campaign.folder / "campaign", "status")

    assert process.wait() == 1
    assert process.stderr.count("\n") == 1 and "python3-phonenumbers" in process.stderr


def test_each_bad_row_is_named_and_nothing_is_loaded(campaign):
    data = ('phone,tz,note\n13800138000,8,"=1+1\nmore"\n1.38E+10,,\n138001,,\n13800138001,CST,\n'
            ',,Ann\n13800138002,,a,b\n14155550103999,,\n').encode()
    errors = load(campaign, data, "--country", "CN").stderr.splitlines()

    assert [error.split(": error: ")[0] for error in errors[:-1]] == [
        f"list.csv:{line}" for line in range(4, 10)]
    assert "a spreadsheet has ruined the number '1.38E+10'" in errors[0]
    assert campaign.results() == {}

    load(campaign, data, "--country", "CN", "--skip-bad").succeed()
    [row] = campaign.results().values()
    assert (row["number"], row["zone"], row["note"]) == (
        "+8613800138000", "UTC+08:00", "'=1+1\nmore")


@pytest.mark.parametrize("data, cause", [
    (b"phone\n020 7946 0104\n", "list.csv:2: error: '020 7946 0104' has no + and country code"),
    (b"phone,mobile\n+12025550101,+12025550102\n", "choose with --column"),
    (b"Number,Home phone\n+12025550101,+12025550102\n", "choose with --column"),
    (b"phone,zone\n+12025550101,3\n", "list.csv:2: error: the zone '3' may be a district"),
    (b"phone\n+18005550100\n", "list.csv:2: error: +18005550100 may be in time zones"),
    (b"phone,name\n+12025550101,M\xfcller\n", "list.csv:2: error: this is not utf-8"),
    (b'phone,name\n+12025550101,"Ann\n+12025550102,Bo\n', "list.csv:2: error: a quote"),
])
def test_nothing_is_guessed(campaign, data, cause):
    tool = load(campaign, data)
    assert tool.status == 1 and cause in tool.stderr


def test_a_row_with_no_zone_gets_that_of_the_option_or_else_of_its_number(campaign):
    load(campaign, b"+14155550103\n+12085550100\n+15550000001\n").succeed()
    load(campaign, b"tel,Client time zone\n+18005550100,\n+18005550101,UTC+5\n",
         "--zone", "europe/moscow").succeed()

    assert [row["zone"] for row in campaign.results().values()] == [
        "America/Los_Angeles", "America/Boise America/Los_Angeles", "", "Europe/Moscow",
        "UTC+05:00"]


def test_no_column_of_a_do_not_call_list_is_passed_over(bench, campaign):
    bench.write("list.csv", "Phone,Work phone\n2025550101,2025550102\n")
    assert "phone and work_phone could each be meant" in campaign.tool("block", "list.csv").stderr


def test_it_follows_ringway_to_another_state_folder(bench, campaign):
    load(campaign, CLEAN.encode(), "--state", "elsewhere").succeed()
    assert (bench.folder / "elsewhere" / "dialler.db").exists() and campaign.results() == {}


def test_a_database_that_cannot_be_opened_is_named(campaign):
    (campaign.folder / "ringway-data" / "dialler.db").mkdir(parents=True)
    assert "dialler.db: unable to open" in campaign.tool("status").stderr


def test_tables_of_a_later_version_are_left_alone(campaign):
    load(campaign, CLEAN.encode()).succeed()
    with sqlite3.connect(campaign.folder / "ringway-data" / "dialler.db") as database:
        database.execute("INSERT INTO dialler_versions VALUES (99)")

    assert "the tables have version 99" in campaign.tool("status").stderr
