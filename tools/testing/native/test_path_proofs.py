# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Has CBMC prove poll, clean and resize on small rings. path/proof.c says what is proved."""
import re
import subprocess

import pytest

from arbel_lab.common import TOP

# A CQE of each kind.
LAST_WORDS = {"send": 0x0a800000, "message": 0x04000000, "datagram": 0x64000000,
              "error": 0xfe000000}
DEFAULTS = {"ring": 4, "next_ring": 4, "polls": 0, "budget": 1, "last_word": "send", "any_tail": 0}


def cbmc(*arguments):
    return subprocess.run(["cbmc", "tools/testing/native/path/proof.c", "-Iinclude",
                           "-Itools/provider/env", "--drop-unused-functions", *arguments],
                          cwd=TOP, text=True, timeout=1800, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT).stdout


def rounds(loop, file, settings):
    """How far to unwind a loop. A bound that is too low fails the proof; one too high slows it."""
    if file.endswith("proof.c"):
        return 16
    if loop.startswith("arbel_poll_loops."):
        return settings["budget"] + 1
    if loop.startswith(("arbel_cq_", "arbel_poll_any")):
        return max(settings["ring"], settings["next_ring"])
    # The rest go through one page.
    return 2


def case(name, *, long=False, **settings):
    return pytest.param(name, settings, marks=[pytest.mark.long] * long,
                        id="-".join([name, *(f"{key}={value}" for key, value in settings.items())]))


@pytest.mark.parametrize("name, settings", [
    case("poll", polls=1),
    case("clean"),
    case("clean_in_resize"),
    case("resize", next_ring=8),
    case("resize", ring=8),
    case("poll", polls=1, any_tail=1, long=True),
])
def test_proof(name, settings):
    settings = {**DEFAULTS, **settings}
    settings["last_word"] = f"{LAST_WORDS[settings['last_word']]}U"
    problem = [*(f"-D{key.upper()}={value}" for key, value in settings.items()),
               "--function", f"prove_{name}"]
    loops = re.findall(r"^Loop (\S+):\s+file (\S+)", cbmc(*problem, "--show-loops"), re.M)
    bounds = ",".join(f"{loop}:{rounds(loop, file, settings)}" for loop, file in loops)
    report = cbmc(*problem, "--unwindset", bounds, "--unwinding-assertions")

    results = re.findall(r"^\[(\S+)\] (.*): ([A-Z]+)$", report, re.M)
    assert results, report[-4000:]
    unproved = [f"{claim}: {verdict}: {text}" for claim, text, verdict in results
                if verdict != ("FAILURE" if claim.startswith("witness.") else "SUCCESS")]
    assert not unproved, "\n".join(unproved)
    assert any(claim.startswith("witness.") for claim, _, _ in results)
