# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Installing as an owner would, and going back."""
import json
import os
import re

import pytest

from arbel_lab import kernels, qemu
from arbel_lab.common import TOP
from arbel_lab.model import Model
from arbel_lab.options import Options
from installation import CARD, KEEP_OUT, PACKAGES, SHARE, STOCK_GUEST, Host, System, shell

pytestmark = pytest.mark.long


@pytest.fixture(scope="session")
def installed_by_make(built):
    system = System()
    assert KEEP_OUT in system.run(f"make -C {built} install")
    return system


def test_lintian(debs):
    System().run(f"lintian --allow-root --fail-on error {debs}/*.changes")


def test_rpmlint(rpms):
    assert " 0 errors" in System().run(
        f"rpmlint --rpmlintrc for-rpm/packaging/arbel.rpmlintrc {rpms}/*.rpm")


def test_both_kinds_of_package_hold_the_same_files(debs, rpms):
    def files(unpack):
        listing = System().run(f"mkdir /tmp/x; cd /tmp/x; {unpack}; find . ! -type d").split()
        return {re.sub(r"/lib(64|/[^/]+-linux-gnu)/", "/lib/", file) for file in listing
                if not re.search("/share/(doc|licenses)/", file)}
    in_debs = files(f"for file in {debs}/*.deb; do dpkg-deb -x $file .; done")
    in_rpms = files(f"for file in {rpms}/*.rpm; do bsdtar -xf $file; done")
    assert in_debs ^ in_rpms == {"./usr/share/initramfs-tools/hooks/arbel",
                                 "./usr/lib/libibverbs/arbel.driver"}


def red_hat_like():
    """A system with one kernel, which has few modules and no ib_mthca, and a bare dracut image."""
    system = System()
    system.run("""cd /lib/modules; for other in *; do [ $other = $(uname -r) ] || rm -r $other; done
        cd $(uname -r); mkdir few
        (cd kernel; cp -R --parents fs/configfs drivers/infiniband/core ../few)
        rm -r kernel; mv few kernel; depmod $(uname -r)
        cd /usr/lib/dracut/modules.d; rm -r $(ls | grep -v kernel-modules-extra)
        mkdir -p /etc/depmod.d; echo search updates extra built-in >/etc/depmod.d/dist.conf
        dracut /boot/initramfs-$(uname -r).img $(uname -r)""")
    return system


def test_rpms_install_upgrade_and_remove(rpms):
    system = red_hat_like()
    held = "lsinitrd /boot/initramfs-*.img | grep -o '[^/]*arbel[^/]*$' | grep '[.]' || true"
    rpm = 'rpm --nodeps --define "_install_script_path $PATH"'
    for options in "--install", "--upgrade --replacepkgs":
        output = system.run(f"{rpm} {options} {rpms}/*.rpm")
        assert KEEP_OUT in output and "ib_mthca" not in output and "failed" not in output, output
        assert system.run("dkms status arbel").strip().endswith(": installed")
        assert system.run(held).split() == ["arbel.conf"]
    assert system.run("modprobe -S $(uname -r) --resolve-alias "
                      "pci:v000015B3d00006282sv00000000sd00000000bc0Csc06i00") == "ib_arbel\n"

    system.run(f"{rpm} --erase $(rpm --query --all)")
    assert system.run(f"dkms status; {held}; find /etc /usr /var/lib/dkms -name ipxe -prune "
                      "-o -name '*arbel*' ! -type d -print") == ""


def test_dkms_skips_a_kernel_that_is_too_old(debs):
    system = System()
    system.run("sed -i s/rdma_stat_desc/other/ /usr/src/*-common/include/rdma/*.h")
    output = system.install(debs) + system.run("dkms status arbel")
    assert "too old for ib_arbel: it lacks struct rdma_stat_desc" in output
    assert "it will take no card" in output and "takes the cards" not in output, output
    assert "update-initramfs -u -k all" in output and output.endswith(": added\n"), output
    assert "update-initramfs -u -k all" in system.run(f"dpkg --remove {PACKAGES}")


def test_dkms_builds_for_every_kernel(debs):
    system = System()
    system.run("echo autoinstall_all_kernels=yes >/etc/dkms/framework.conf.d/all.conf")
    assert "takes the cards at the next boot" in system.install(debs)
    status = system.run("dkms status arbel")
    for name in "oldest", "stable", "newest":
        release = kernels.find(name).release
        assert re.search(rf", {re.escape(release)}, \S+: installed", status), status
        assert system.run(f"modinfo -k {release} -F vermagic ib_arbel").startswith(release)


def test_every_card_of_stock_is_claimed(installed):
    for device in "6282", "6274", "5E8C", "6278", "5A44":
        claims = installed.run("modprobe -S $(uname -r) --resolve-alias "
                               f"pci:v000015B3d0000{device}sv00000000sd00000000bc0Csc06i00").split()
        assert sorted(claims) == ["ib_arbel", "ib_mthca"]
    plan = installed.run("modprobe -S $(uname -r) --show-depends ib_mthca")
    assert plan.index("/ib_arbel.ko") < plan.index("/ib_mthca.ko")


def test_a_program_builds_against_the_dispatcher(installed):
    installed.run("cc -o /tmp/example /usr/share/doc/libarbel-dispatch-dev/examples/example.c "
                  "$(pkg-config --cflags --libs libarbel-dispatch librdmacm); ldd -r /tmp/example")


def make_initramfs(system, modules):
    """Returns its files. Booted, it says which driver has the card, and powers off."""
    return system.run(rf"""mkdir -p /tmp/conf/scripts/init-premount /tmp/conf/conf.d; cd /tmp/conf
        printf 'MODULES=list\nBUSYBOX=y\nCOMPRESS=gzip\nCOMPRESSLEVEL=1\n' >initramfs.conf
        echo {modules} >modules; ln -sfn /etc/initramfs-tools/hooks hooks
        printf '#!/bin/sh\n[ "$1" != prereqs ] || exit 0\nudevadm settle\n%s\npoweroff -f\n' \
            'ls -d /sys/bus/pci/drivers/ib_*/0* /sys/module/ib_mthca' >scripts/init-premount/show
        chmod +x scripts/init-premount/show
        mkinitramfs -d /tmp/conf -o /share/initrd $(uname -r); lsinitramfs /share/initrd""")


def boot_initramfs(folder, word):
    folder.mkdir()
    options = Options()
    model = Model(options, folder, folder)
    try:
        return shell([*qemu.machine(options, model, 1), "-serial", "stdio",
                      "-kernel", kernels.find("stable").image, "-initrd", SHARE / "initrd",
                      "-append", "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check "
                      f"init_on_alloc=1 {word}"], timeout=600)
    finally:
        model.stop()


@pytest.mark.parametrize("how", ["installed", "installed_by_make"])
def test_we_are_in_an_initramfs_only_beside_stock(request, how, tmp_path):
    system = request.getfixturevalue(how)
    files = make_initramfs(system, "ib_ipoib")
    assert "/ib_ipoib.ko" in files and "/ib_arbel.ko" not in files

    make_initramfs(system, "ib_mthca")
    for driver, word in ("ib_arbel", ""), ("ib_mthca", KEEP_OUT):
        console = boot_initramfs(tmp_path / driver, word)
        assert f"/drivers/{driver}/0000:01:00.0" in console, console
        assert "/sys/module/ib_mthca" in console and "No such file" not in console, console


@pytest.mark.parametrize("options, expected", [
    ("", set()),
    ("--add-drivers ib_mthca", {"ib_arbel.ko"}),
    ("--add rdma", {"ib_arbel.ko", "76-arbel.rules", "restore-name", "fall-back"}),
], ids=["plain", "beside-stock", "rdma"])
def test_we_are_in_a_dracut_image_only_where_a_card_is_wanted(installed_by_make, options, expected):
    """rdma-core's module for dracut is only in its RPM, so an empty one of that name stands in."""
    files = installed_by_make.run(f"""mkdir -p /usr/lib/dracut/modules.d/05rdma /etc/depmod.d
        echo 'check() {{ return 255; }}' >/usr/lib/dracut/modules.d/05rdma/module-setup.sh
        echo search updates extra built-in >/etc/depmod.d/dist.conf
        dracut --quiet --force --no-hostonly --no-compress --nostrip {options} \\
            --modules 'kernel-modules-extra arbel' /tmp/image $(uname -r); lsinitrd /tmp/image""")
    ours = re.findall(r"ib_arbel\.ko|76-arbel\.rules|restore-name|fall-back", files)
    assert set(ours) == expected
    assert "modprobe.d/arbel.conf" in files


def test_a_kernel_without_our_module_still_gets_its_initramfs(debs):
    files = System().run(f"""dpkg-deb -x {debs}/arbel-dkms_*.deb /
        printf 'MODULES=list\\nCOMPRESS=gzip\\n' >/etc/initramfs-tools/conf.d/small
        echo ib_mthca >/etc/initramfs-tools/modules
        mkinitramfs -l 1 -o /tmp/initrd $(uname -r); lsinitramfs /tmp/initrd""")
    assert "/ib_mthca.ko" in files and "/ib_arbel.ko" not in files


@pytest.mark.fresh
@STOCK_GUEST
def test_packages_in_a_guest(packages, lab):
    host = Host(lab)
    host.boot()
    host.expect_stock()

    host.install(packages)
    assert host.stack()[:2] == ["ibp1s0", "ib_mthca"]
    host.boot()
    host.use_ours("/usr/bin/arbelctl")

    host.run("arbelctl unbind")
    assert host.stack()[:2] == ["ibp1s0", "ib_mthca"]
    host.run("arbelctl bind")
    assert host.stack() == ["mthca0", "ib_arbel", "libarbel"]

    host.run(f"dpkg --remove {PACKAGES}")
    host.expect_stock()
    host.boot()
    host.expect_stock()


@pytest.mark.fresh
@STOCK_GUEST
def test_make_install_in_a_guest(built, lab):
    host = Host(lab)
    host.boot()
    host.expect_stock()

    host.run(f"make -C {built} install; mv {built} {built}.away")
    try:
        host.boot()
        host.use_ours("/usr/local/bin/arbelctl")
        host.run("cd /usr/local/lib/libibverbs; mv libarbel-rdmav*.so libarbel-rdmav33.so")
        assert "libarbel-rdmav33.so does not match" in host.run("arbelctl status")
    finally:
        (SHARE / "clone.away").rename(SHARE / "clone")

    host.run(f"make -C {built} uninstall")
    host.expect_stock()
    host.boot()
    host.expect_stock()


@pytest.mark.fresh
@pytest.mark.lab(driver="none", share=str(SHARE), kernel_args=(KEEP_OUT,))
def test_one_word_at_boot_keeps_us_out(built, lab):
    host = Host(lab)
    host.run(f"make -C {built} install")
    host.boot()
    host.use_stock()
    card = json.loads(host.run("arbelctl status --json"))["cards"][0]
    assert card["troubles"][0]["id"] == "module_blacklisted"


@pytest.mark.fresh
@STOCK_GUEST
def test_a_card_that_we_cannot_start_goes_to_stock(built, lab):
    host = Host(lab)
    host.run(f"make -C {built} install")
    # Late in our probe, with the firmware running and its tables in our memory. With nothing left
    # to fall back from, the driver gives up at once.
    host.run("echo options ib_arbel stock_behaviour=1 >/etc/modprobe.d/plain.conf")
    spoil = "lab-model fault 0 command CONF_SPECIAL_QP {} fail".format

    host.run(spoil(1))
    host.boot()
    host.use_stock()
    bind = "arbelctl bind 2>&1 | grep 'it now has ib_mthca'"
    # ib_mthca sends that command twice as it lets go of a card.
    ways = [("rmmod ib_mthca ib_arbel", 1, "modprobe ib_mthca"),
            ("rmmod ib_mthca ib_arbel", 1, "modprobe ib_arbel"),
            (f"echo 0000:01:00.0 >{CARD}/driver/unbind; rmmod ib_arbel", 1, "modprobe ib_arbel"),
            ("true", 3, bind),
            ("udevadm control --stop-exec-queue; rmmod ib_mthca", 1,
             f"{bind}; udevadm control --start-exec-queue")]
    for before, nth, load in ways:
        host.run(f"{before}; {spoil(nth)}; {load}")
        host.use_stock()
    assert host.run("dmesg | grep -c 'ib_arbel.*failed with error'") == f"{1 + len(ways)}\n"


@pytest.mark.fresh
@STOCK_GUEST
def test_a_kernel_with_no_stock_driver(built, lab):
    host = Host(lab)
    host.run("rm -r /lib/modules/$(uname -r)/kernel/drivers/infiniband/hw/mthca; depmod")
    assert "ib_mthca" not in host.run(f"make -sC {built} install")
    host.boot()
    host.use_ours("/usr/local/bin/arbelctl")
    assert "no ib_mthca" in host.node.run("arbelctl unbind", check=False).stderr
    host.run("/usr/local/libexec/arbel/fall-back 0000:01:00.0")
    assert "no other driver" in host.run(f"make -sC {built} uninstall 2>&1")
    assert host.stack()[1] == "ib_arbel"


@pytest.mark.fresh
@pytest.mark.lab(driver="none", share=str(SHARE), chip="compat")
def test_a_card_in_tavor_mode_is_taken_over_unless_its_owner_declines(built, lab):
    """By the changelog's own command."""
    decline = re.search(r"^echo .*take_tavor.*", (TOP / "CHANGELOG.md").read_text(), re.M)[0]
    host = Host(lab)
    host.run(f"make -C {built} install")
    host.boot()
    host.use_ours("/usr/local/bin/arbelctl")

    host.run(decline.replace("sudo ", ""))
    host.boot()
    host.expect_stock()
    host.pass_traffic()
    card = json.loads(host.run("arbelctl status --json"))["cards"][0]
    assert card["troubles"][0]["id"] == "tavor_declined"


@pytest.mark.parametrize("prefix", ["/usr", "/opt/arbel"])
def test_destdir_and_prefix(built, prefix):
    system = System()
    make = f"make -sC {built} DESTDIR='/tmp/staged here' PREFIX={prefix}"
    listing = "find '/tmp/staged here' ! -type d -printf '/%P\\n'"
    files = system.run(f"{make} install; {listing}").split()
    assert {f"{prefix}/bin/arbelctl", f"{prefix}/lib/libarbel-dispatch.so"} < set(files)
    fixed = ("/etc/", "/usr/lib/dracut/")
    assert [file for file in files if not file.startswith((f"{prefix}/", *fixed))] == [
        f"/lib/modules/{kernels.find('stable').release}/updates/ib_arbel.ko"]
    assert system.run("grep -rIlE '@[A-Z_]+@|staged' '/tmp/staged here' || true") == ""
    assert system.run(f"{make} uninstall; {listing}") == ""
    assert sorted(os.listdir(system.home / "changes")) == ["tmp", "usr"]


def test_in_a_kernel_tree(origin):
    """By the manual's own commands; built in, in a separate folder, under W=1 and sparse."""
    steps = re.search(r"### In a kernel tree\n\n```sh\n(.*?)```",
                      (TOP / "Documentation/installing.md").read_text(), re.S)[1]
    output = System().run(f"""mkdir /tmp/linux
        tar -xf /usr/src/linux-source-*.tar.xz -C /tmp/linux --strip-components=1 \\
            --exclude='*/drivers/gpu/*.[ch]' --exclude='*/drivers/net/*.[ch]' --exclude='*.dts*'
        cd origin
        {steps.replace("LINUX", "/tmp/linux")}
        cd /tmp/linux; export KBUILD_OUTPUT=/tmp/objects
        make -s tinyconfig >/dev/null
        for option in 64BIT SMP PCI PCI_MSI NET INET INFINIBAND INFINIBAND_USER_ACCESS \\
            INFINIBAND_ARBEL MODULES KUNIT INFINIBAND_ARBEL_KUNIT_TEST
        do scripts/config --file /tmp/objects/.config -e $option; done
        make -s olddefconfig; make -s -j2 prepare
        echo DRIVER
        make -s -j2 W=1 C=1 CF=-D__CHECK_ENDIAN__ drivers/infiniband/hw/arbel/
        cd /tmp/objects/drivers/infiniband/hw/arbel; test -s tests/ib_arbel_test.o
        nm built-in.a | grep -c ' arbel_probe$'""")
    assert output.split("DRIVER\n")[1] == "1\n", output
