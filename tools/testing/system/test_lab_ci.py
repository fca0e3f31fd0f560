# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The lab as a CI job meets it: from a folder of its own, with a status that it can trust."""
import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from arbel_lab.common import LAB, TOP, LabError
from stacks import on
from waiting import eventually

MIB = 1 << 20
TWO_BARE = "lab run --no-build --driver none --cpus 1 --nodes 2 --timeout 500"
AWKWARD = "a 'b' \"c\" $(id) `id` \\n =\n* \udcff"

# Tests are in the sysroot already, so this does only the mounts that belong to one command.
BWRAP = """\
[ "$1" = unshared ] || exec unshare --map-root-user --mount "$0" unshared "$@"
mount -t tmpfs tmpfs /run && mkdir /run/outputs || exit
while [ $# != 0 ] && [ "$1" != env ]; do
    case "$1 $3" in
    "--bind /share") mount --bind "$2" "$3" || exit ;;
    "--bind /run/outputs/"*) touch "$3" && mount --bind "$2" "$3" || exit ;;
    esac
    shift
done
cd /src && exec "$@"
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Puts the real "lab" on the PATH, and stand-ins for the host's programs."""
    programs, folder = tmp_path / "bin", tmp_path / "my project"
    programs.mkdir()
    for name, script in ("bwrap", BWRAP), ("mmdebstrap", "exit 1"), ("newuidmap", "exit 1"):
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)
    (programs / "lab").symlink_to(LAB / "lab")
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
    folder.mkdir()
    (folder / "argparse.py").write_text("raise SystemExit('the lab imported a file of the user')")
    monkeypatch.chdir(folder)


def shell(commands, **env):
    return subprocess.run(["sh", "-ec", commands], stdin=subprocess.DEVNULL, capture_output=True,
                          text=True, errors="surrogateescape", env={**os.environ, **env})


def packets(file, pattern):
    """tshark fails on a file that ends within a packet."""
    return len(subprocess.check_output(["tshark", "-r", file, "-Y", pattern]).splitlines())


def test_variables_reach_the_command_as_text():
    result = shell('lab exec --no-build --env GIVEN=old --env "GIVEN=$MINE" --env MINE '
                   "--env EMPTY= --env PYTHONPATH -- printenv GIVEN MINE EMPTY PYTHONPATH",
                   MINE=AWKWARD, PYTHONPATH="/mine")
    assert (result.returncode, result.stdout) == (0, f"{AWKWARD}\n{AWKWARD}\n\n/mine\n"), result


@pytest.mark.long
def test_the_manuals_commands():
    page = (TOP / "Documentation/your-program.md").read_text()
    blocks = dict(re.findall(r"^```(\w*)\n(.*?)^```$", page, re.M | re.S))
    Path("hello.c").write_text(blocks["c"])
    result = shell(blocks["sh"])
    assert (result.returncode, result.stdout) == (0, blocks[""]), result.stderr
    assert "received: Hello, node 2\n" in result.stderr
    assert "stopped" not in result.stderr and "was cut" not in result.stderr
    assert packets("hello.pcap", 'frame contains "Hello, node 2"')


@pytest.mark.long
def test_a_capture_and_a_trace_stop_at_their_sizes():
    result = shell("lab run --pcap cable --pcap-mib 2 --trace card --trace-mib 1 -- "
                   "lab-perftest ib_write_bw -s 1024 -n 5000")
    assert result.returncode == 0, result.stderr
    assert "lab: the capture was cut at 2 MiB; --pcap-mib" in result.stderr
    assert "lab: the trace was cut at 1 MiB; --trace-mib" in result.stderr
    assert 2 * MIB - 5000 < Path("cable").stat().st_size <= 2 * MIB
    assert packets("cable", "infiniband.reth") > 1000
    *lines, last = Path("card").read_text().splitlines(keepends=True)
    assert len("".join(lines)) <= MIB and "the trace is full" in last


@pytest.mark.long
def test_both_nodes_get_the_variables_and_the_dispatcher_and_a_server_is_stopped():
    Path("x.c").write_text("""#include <arbel-dispatch.h>
        #include <stdio.h>
        #include <stdlib.h>
        int main(void) {
            struct arbel_dispatch *dispatch;
            printf("<%s>\\n", getenv("MINE"));
            return arbel_dispatch_create(NULL, &dispatch) || arbel_dispatch_destroy(dispatch);
        }""")
    result = shell(f"""lab exec --share . -- sh -c \\
            'cd /share && cc x.c $(pkg-config --cflags --libs libarbel-dispatch)'
        {TWO_BARE} --share . --env MINE --peer '/share/a.out && touch /share/ran && sleep 1000' \\
            -- sh -c 'until [ -e /share/ran ]; do sleep 1; done; /share/a.out'""", MINE=AWKWARD)
    assert (result.returncode, result.stdout) == (0, f"<{AWKWARD}>\n"), result.stderr
    assert result.stderr.endswith(
        f"<{AWKWARD}>\nlab: node 2's command is stopped, because it outlasted node 1's by 10 s\n")


@pytest.mark.long
@pytest.mark.parametrize("peer,command,status,message", [
    ("echo '<3>a clue' >/dev/kmsg; exit 3", "sleep 1000", 3,
     r"node 2 failed with status 3 in: echo .*console ends:.* a clue\n.*1's command is stopped\n$"),
    ("echo c >/proc/sysrq-trigger", "sleep 1000", 125,
     "node 2 died in: echo c .*Kernel panic - not syncing: sysrq"),
    ("sleep 1000", "false", 1, "node 2's command is stopped, because node 1's ended with status 1"),
], ids=["peer-fails", "peer-panics", "node-1-fails"])
def test_the_first_failure_ends_the_run(peer, command, status, message):
    result = shell(f'{TWO_BARE} --peer "$PEER" -- {command}', PEER=peer)
    assert result.returncode == status and re.search(message, result.stderr, re.S), result.stderr


def children(parent, word):
    for pid in Path(f"/proc/{parent}/task/{parent}/children").read_text().split():
        with contextlib.suppress(OSError):
            if word in Path(f"/proc/{pid}/cmdline").read_text():
                yield int(pid)


@pytest.mark.long
@pytest.mark.parametrize("victim,phase,message", [
    ("lab_name=node2", "booting", "node 2 died"),
    ("lab_name=node2", "loading", "node 2 died"),
    ("lab_name=node2", "waiting for opensm", "node 2 died"),
    ("bin/arbel-model", "loading", "the model"),
])
def test_a_part_that_dies_early_is_blamed(victim, phase, message):
    with subprocess.Popen("lab run --nodes 2 --cpus 1 --timeout 500 -- sleep 1000".split(),
                          stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        assert any(line.startswith(f"lab: {phase}") for line in run.stderr)
        eventually(lambda: any(children(run.pid, victim)))
        os.kill(next(children(run.pid, victim)), signal.SIGKILL)
        said = run.stderr.read()
    assert run.returncode == 125, said
    assert len(re.findall(f"^lab: {message}.* was killed by signal 9", said, re.M)) == 1, said
    assert "node 1" not in said


@on("checksum-stock-peer")
def test_a_step_on_both_nodes_blames_the_right_ones(lab):
    first, second = lab.nodes
    waiting = {node: node.start("sleep 1000") for node in lab.nodes}
    with pytest.raises(LabError, match="(?s)^node 1 timed out in: sleep.*node 2 timed out in"):
        lab.finish(waiting, 0)
    with pytest.raises(LabError, match="(?s)^node 2 failed with status 4 .*console ends.*\nwhy$"):
        lab.finish({first: waiting[first], second: second.start("echo why; exit 4")}, 180)
    for job in waiting.values():
        job.signal(signal.SIGKILL)
