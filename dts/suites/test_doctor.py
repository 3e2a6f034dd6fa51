"""`ringway doctor` and the set-up script, on imitated hosts. Nothing here touches the real one."""

import json
import os
import re

import pytest

from framework import imitation, needs, stand_ins
from framework.imitation import CPUS, PCI
from framework.testbed import REPOSITORY

NIC = "0000:af:00.0"
SITE = """
    lcores: {{control: {control}, schedulers: "{schedulers}"}}
    ports: [{{address: 192.0.2.10/24, addresses: 2, {port}}}]
    channels: [{{script: flow.koo, count: 50000}}]
    {more}
"""


def write_site(bench, schedulers="8-9", control=0, port=f'device: "{NIC}"', more=""):
    bench.write("flow.koo", "WaitRing();")
    bench.write("site.yaml", SITE.format(**locals()))


@pytest.fixture
def host(bench):
    write_site(bench)
    return imitation.server(bench.folder / "host")


@pytest.fixture
def guest(bench):
    write_site(bench, "1-2", port='device: "00:06.0"')
    return imitation.guest(bench.folder / "host")


def doctor(bench, *options):
    """The exit status, and what is wrong by check."""
    process = bench.ringway("doctor", "--root", "host", "--json", *options)
    findings = json.loads(process.stdout)["findings"]
    return process.status, {each["check"]: each for each in findings if each["level"] != "ok"}


def levels(findings):
    return {check: each["level"] for check, each in findings.items()}


def prepare(bench, host, *options, **environment):
    """The script's process, and what it asked of the stand-ins."""
    if os.geteuid() != 0:
        raise needs.Unavailable("the set-up script needs root, if only of a user namespace")

    # The shell's own redirections, or a program named by its path, would pass the stand-ins by.
    for each in doctor(bench, "site.yaml")[1].values():
        assert not re.search(r"[<>]|(^|[|&;] *|do )/", each["command"] or "")

    folder = bench.folder / f"bin-{len(bench.processes)}"
    environment |= stand_ins.install(host, folder, bench.testbed.program)
    process = bench.host.start("env", "-i", *(f"{key}={text}" for key, text in environment.items()),
                               REPOSITORY / "scripts/prepare-host", *options, "site.yaml")
    process.wait()
    return process, (folder / "calls").read_text().splitlines()


def test_a_site_whose_scripts_would_not_start_is_not_called_fit(bench, host):
    bench.write("site.yaml", "channels: {script: flow.koo}")
    assert doctor(bench, "site.yaml")[0] == 0

    bench.write("flow.koo", 'WaitRing(); Queue("sales");')
    status, found = doctor(bench, "site.yaml")
    assert (status, found["distributor"]["level"]) == (0, "warning")

    bench.write("flow.koo", "WaitRnig();")
    status, found = doctor(bench, "site.yaml")
    assert (status, found["site"]["level"]) == (1, "fault")
    process = bench.ringway("doctor", "--root", "host", "site.yaml")
    assert "flow.koo:1:1: error" in process.stderr and "can run" not in process.stdout


def test_the_script_mends_what_the_doctor_finds_on_a_new_server(bench, host):
    host.write("sys/kernel/mm/transparent_hugepage/enabled", "always madvise [never]")
    status, found = doctor(bench, "site.yaml")
    assert (status, levels(found)) == (1, {
        "binding": "fault", "hugepages": "fault", "isolation": "warning", "governor": "warning",
        "transparent": "warning"})
    assert "/node1/" in found["hugepages"]["command"]

    dry, calls = prepare(bench, host, "--dry-run")
    assert calls == []
    assert {line for line in dry.stdout.splitlines() if not line.startswith("#")} == {
        each["command"] for each in found.values() if each["remedy"] == "now"}

    process, calls = prepare(bench, host)
    assert process.status == 0 and "--boot mends that" in process.stdout
    assert calls[-1] == "tee /sys/bus/pci/drivers_probe" and "update-grub" not in calls
    assert [host.read(f"{CPUS}/cpu{cpu}/cpufreq/scaling_governor") for cpu in (7, 8, 9)] == [
        "powersave", "performance", "performance"]
    status, found = doctor(bench, "site.yaml")
    assert (status, list(found), doctor(bench, "--strict", "site.yaml")[0]) == (0, ["isolation"], 1)

    process, calls = prepare(bench, host, "--boot")
    assert calls[-1] == "update-grub" and "by a reboot" in process.stdout
    assert host.read("etc/default/grub.d/ringway-cpus.cfg") == (
        'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX isolcpus=managed_irq,domain,8-9,24-25 '
        'irqaffinity=0-7,10-23,26-31"')

    host.write(f"{CPUS}/isolated", "8-9,24-25")
    assert doctor(bench, "--strict", "site.yaml") == (0, {})
    assert prepare(bench, host, "--boot")[1] == []


@pytest.mark.parametrize("version, stack", [
    (4, []), (6, []), (4, ["bond0"]), (6, ["br0"]), (6, ["bond0", "bond0.7", "br7"])])
def test_the_script_does_nothing_if_the_nic_carries_the_default_route(bench, host, version, stack):
    host.stack(["ens1f0", *stack])
    host.add_default_route(["ens1f0", *stack][-1], version)

    process, calls = prepare(bench, host, "--boot", "--unsafe-no-iommu")

    assert (process.status, calls) == (1, [])
    assert f"ens1f0 carries the IPv{version} default route" in process.stderr
    assert not stack or f"through {stack[-1]}" in process.stderr


def with_virtual_function(host):
    host.add_device("0000:af:01.0", "iavf", "ens1f0v0", group=90)
    host.link(f"{PCI}/{NIC}/virtfn0", f"{PCI}/0000:af:01.0")
    host.add_default_route("ens1f0v0")


@pytest.mark.parametrize("change, reason", [
    (lambda host: host.add_route("ens1f0", "0000000A", 8), "carries an IPv4 route"),
    (lambda host: host.add_route("ens1f0", "20010db8" + "0" * 24, 64), "carries an IPv6 route"),
    (lambda host: host.stack(["ens1f0", "ovs-system"]), "is under ovs-system"),
    (lambda host: host.add_to_group("0000:18:00.0", 80), "eno1 carries the IPv4 default route"),
    (with_virtual_function, "ens1f0v0 carries the IPv4 default route"),
    (lambda host: (host.root / "proc/net/route").unlink(), "cannot be read"),
    (lambda host: (host.root / PCI / NIC / "net/ens1f0").rename(host.root / "away"), "namespace"),
    (lambda host: host.write("proc/net/dev", "    lo: 0 0\nens1f0v0: 0 0"), "ens1f0 is in another"),
    (lambda host: host.write(f"{PCI}/{NIC}/class", "0x010802"), "not an Ethernet controller"),
], ids=["route", "route6", "master", "group", "function", "unreadable", "hidden", "unshared",
        "disk"])
def test_a_nic_that_the_host_may_be_using_is_refused_too(bench, host, change, reason):
    change(host)

    status, found = doctor(bench, "site.yaml")

    (refusal,) = [each for each in found.values() if each["remedy"] == "refused"]
    assert status == 1 and reason in refusal["text"]
    assert "drivers_probe" not in json.dumps(found)


def test_one_member_of_a_bond_with_the_default_route_stops_it_all(bench, host):
    write_site(bench, port=f'device: bond:up, members: ["{NIC}", "18:00.0"]')

    process, calls = prepare(bench, host)

    assert (process.status, calls) == (1, []) and "eno1 carries" in process.stderr


def test_a_guest_is_bound_only_if_the_operator_waives_the_iommu(bench, guest):
    process, calls = prepare(bench, guest)
    assert process.status == 1 and "--unsafe-no-iommu mends that" in process.stdout
    assert not [call for call in calls if "/pci/" in call]

    assert prepare(bench, guest, "--unsafe-no-iommu")[0].status == 0
    assert levels(doctor(bench, "site.yaml")[1]) == {"iommu": "warning", "isolation": "warning"}

    guest.write("proc/self/status", "CapEff:\t0000000000007000")  # as the unit has them
    assert "CAP_SYS_RAWIO" in doctor(bench, "site.yaml")[1]["access"]["text"]


def test_a_guests_own_virtio_nic_is_refused(bench, guest):
    write_site(bench, "1", port='device: "00:05.0"')
    assert "ens5 carries the IPv4 default route" in doctor(bench, "site.yaml")[1]["route"]["text"]


def test_the_script_fails_if_the_kernel_gives_too_few_pages(bench, host):
    process, calls = prepare(bench, host, MOST_PAGES="10")

    assert process.status == 1 and "fault left: NUMA node 1 needs" in process.stdout
    assert len([call for call in calls if "nr_hugepages" in call]) == 1


def test_hugepages_are_counted_by_node_and_of_every_size(bench, host):
    host.set_hugepages(0, 4, kib=1 << 20)
    host.set_hugepages(1, 100, used=90)
    pages = doctor(bench, "site.yaml")[1]["hugepages"]
    need_mib = int(re.search(r"needs (\d+) MiB", pages["text"])[1])
    assert pages["level"] == "warning"
    assert pages["command"].startswith(f"echo {90 + (need_mib + 1) // 2} | tee ")

    host.set_hugepages(1, 1, used=1, kib=1 << 20)
    assert "hugepages" in doctor(bench, "site.yaml")[1]
    host.write("proc/77/comm", "ringway")
    host.write("proc/77/status", "HugetlbPages:\t 1048576 kB")
    assert "hugepages" not in doctor(bench, "site.yaml")[1]


def test_pools_by_the_device_need_pages_on_its_node(bench, host):
    write_site(bench, "1-2")
    assert doctor(bench, "site.yaml")[1]["hugepages"]["subject"] == "node0"
    write_site(bench, "1-2", control="0, pools: device")
    assert doctor(bench, "site.yaml")[1]["hugepages"]["subject"] == "node1"


def test_an_iommu_that_is_off_and_a_shared_group_hold_the_binding_back(bench, host):
    host.add_to_group("0000:af:00.1", 80)
    found = doctor(bench, "site.yaml")[1]
    assert found["group"]["remedy"] == "manual" and "0000:af:00.1" in found["group"]["command"]
    assert found["binding"]["command"] is None

    (host.root / PCI / NIC / "iommu_group").unlink()
    found = doctor(bench, "site.yaml")[1]
    assert found["iommu"]["remedy"] == "boot" and "intel_iommu=on" in found["iommu"]["command"]
    assert found["binding"]["command"] is None


def test_mlx5_keeps_its_driver_and_a_missing_vfio_file_is_named(bench, host):
    host.link(f"{PCI}/{NIC}/driver", "sys/bus/pci/drivers/mlx5_core")
    assert "mlx5_ib" in doctor(bench, "site.yaml")[1]["binding"]["command"]
    host.write(f"{PCI}/{NIC}/infiniband_verbs/uverbs0/dev", "")
    assert "binding" not in doctor(bench, "site.yaml")[1]

    host.link(f"{PCI}/{NIC}/driver", "sys/bus/pci/drivers/vfio-pci")
    assert "/dev/vfio/80, which is missing" in doctor(bench, "site.yaml")[1]["access"]["text"]


def test_the_nic_is_given_to_the_services_user(bench, host):
    _, calls = prepare(bench, host, "--user", "nobody")

    assert calls[-1] == "chown 65534 /dev/vfio/80"
    assert bench.ringway("doctor", "--user", "no-such-user").status == 2


def test_a_refusal_outlives_a_name_that_is_not_utf8(bench, host):
    host.stack(["ens1f0", os.fsdecode(b"br\xff")])
    assert doctor(bench, "site.yaml")[1]["route"]["remedy"] == "refused"


def test_limits_bind_only_a_user_without_the_capabilities(bench, host):
    write_site(bench, more="mode: threads")
    host.write("proc/sys/vm/max_map_count", 65530)
    assert {"maps", "memlock", "threads"} & doctor(bench, "site.yaml")[1].keys() == {"maps"}

    host.write("proc/self/status", "CapEff:\t0000000000000000")
    found = doctor(bench, "site.yaml")[1]
    assert [found[check]["command"] for check in ("memlock", "threads")] == [
        "ulimit -l unlimited", "ulimit -u 51000"]


@pytest.mark.parametrize("site, warning", [
    ({"schedulers": "8,8"}, "1:9: warning: CPU 8 has several schedulers"),
    ({"schedulers": "8,24"}, "CPUs 8,24 share cores as hyper-threads"),
    ({"control": 8}, "shares CPU 8 with a scheduler"),
    ({"control": 24}, "CPU 24 is a hyper-thread of the scheduler's CPU 8"),
    ({"schedulers": "7-8"}, f"{NIC} is on NUMA node 1, but is polled from CPU 7"),
    ({"schedulers": "7-8", "port": f'device: "{NIC}", lcores: 8'}, ""),
    ({"port": f'device: "{NIC}", rings: {{receive: 512}}'}, "ring of 512 fills"),
])
def test_check_warns_of_a_poor_mapping_and_passes(bench, host, site, warning):
    write_site(bench, **site)

    process = bench.ringway("check", "--root", "host", "site.yaml")

    assert process.status == 0 and warning in process.stderr
    assert len(process.stderr.splitlines()) == bool(warning)


def test_isolated_cpus_can_be_named_unless_the_control_group_lacks_them(bench, host):
    host.write(f"{CPUS}/isolated", "8-9")
    assert bench.ringway("check", "--root", "host", "site.yaml").status == 0

    host.write("proc/self/cgroup", "0::/system.slice/ringway.service")
    host.write("sys/fs/cgroup/system.slice/cpuset.cpus.effective", "0-8")
    host.write(f"{CPUS}/online", "0-8")
    process = bench.ringway("check", "--root", "host", "site.yaml")
    assert process.status == 1 and "names CPU 9, but this process may only use" in process.stderr


def test_without_a_site_the_doctor_lists_the_nics(bench, host):
    process = bench.ringway("doctor", "--root", "host")

    assert process.status == 0 and "0000:01:00.0" not in process.stdout
    assert "eno1 is on igb and NUMA node 0; eno1 carries the IPv4 default route" in process.stdout
    assert "ens1f0 is on ice and NUMA node 1; the host can spare it" in process.stdout


def test_a_faulty_site_gives_its_errors_and_no_findings(bench, host):
    bench.write("site.yaml", "lcore: 1")
    process = bench.ringway("doctor", "--root", "host", "--json", "site.yaml")
    assert (process.status, process.stdout) == (1, "") and "did you mean" in process.stderr


def test_run_refuses_a_missing_nic_in_the_doctors_words(bench):
    process = bench.ringway("run", bench.write("flow.koo", ""), "--port", "fffe:00:00.0")
    assert process.status == 1 and "there is no PCI device fffe:00:00.0" in process.stderr


def test_too_few_rtp_ports_for_the_channels_are_warned_of(bench, host):
    write_site(bench, more="rtp_ports: 10000-20000")
    warning = "50000 channels, but RTP ports for only 10000 calls"

    assert warning in doctor(bench, "site.yaml")[1]["rtp_ports"]["text"]
    assert warning in bench.ringway("check", "--root", "host", "site.yaml").stderr
