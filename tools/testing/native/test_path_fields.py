# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Compares every field in include/arbel/hw with Mellanox's layouts, which iPXE's source carries.

A field must have the name and the very bits of one of theirs, or of a run of theirs. The tables
below say which is meant where the names differ. They hold no position: those come from the two
sets of headers alone. Tavor mode's own fields are left out, since iPXE no longer has their layouts.
"""
import functools
import re
from pathlib import Path

import pytest

from arbel_lab.common import TOP

PRM = Path("/usr/src/ipxe/src/drivers/infiniband/MT25218_PRM.h")

EVENTS = ["hcr_completion_event", "completion_event", "completion_queue_error", "port_state_change",
          "qp_ee_event"]

# Each structure of ours, and theirs that describe it. "A@B.C" is A, placed at the member C of B.
LAYOUTS = {
    "adapter": "query_adapter",
    "atomic": "wqe_segment_atomic",
    "av": "ud_address_vector address_path",
    "bind": "wqe_segment_bind",
    "cq_db": "cq_cmd_doorbell",
    "cqc": "completion_queue_context",
    "cqe": "completion_queue_entry completion_with_error",
    "data": "wqe_segment_data_ptr wqe_segment_data_inline",
    "datagram": "wqe_segment_ud",
    "dbrec": "qp_db_record cq_arm_db_record cq_ci_db_record",
    "diag": "transport_and_ci_error_counters",
    "eqc": "eqc",
    "eqe": "event_queue_entry " + " ".join(f"{event}@event_queue_entry.event_data"
                                           for event in EVENTS),
    "fw": "query_fw",
    "hcr": "hca_command_register",
    "init": "init_hca",
    "init_ib": "init_ib",
    "lim": "query_dev_lim",
    "mad_ifc": "mad_ifc",
    "map": "virtual_physical_mapping",
    "mgm": "mgm_entry",
    "mpt": "mpt",
    "qpc": "queue_pair_ee_context_entry",
    "remote": "wqe_segment_remote_address",
    "send_db": "send_doorbell",
    "set_ib": "set_ib",
    "srqc": "srq_context",
    "wqe": "wqe_segment_next wqe_segment_ctrl_send@send_wqe_segment.wqe_segment_ctrl_send "
           "wqe_segment_ctrl_mlx@send_wqe_segment.wqe_segment_ctrl_send",
}

# Fields that the layouts lack, or place elsewhere.
UNLIKE = {
    "cqe.pkey_index": "they give the word's four uses one name; mthca reads the high half",
    "adapter.vsd_head": "the vendor's data is opaque to them; mthca finds Topspin's mark here",
    "adapter.vsd_tail": "the same mark, at the other end",
    "init.sinai_keys": "Sinai came after them; mthca sets this bit, which they reserve",
    **dict.fromkeys(["cqc.tr", "cqc.e_eqn", "mpt.m_io", "srqc.eq"],
                    "they reserve it, but mthca has always filled it in"),
    **dict.fromkeys(["mad_ifc.sender_qpn", "mad_ifc.sender_sl", "mad_ifc.has_grh",
                     "mad_ifc.path_bits", "mad_ifc.sender_lid", "mad_ifc.pkey_index"],
                    "they have it one word lower than mthca, which has run on cards"),
}


def our_fields():
    """Each field's first bit and the one past its last, counted from bit 0 of word 0."""
    headers = [path for path in sorted((TOP / "include/arbel/hw").rglob("*.h"))
               if path.name != "field.h" and path.parent.name != "tavor"]
    text = "".join(path.read_text() for path in headers).replace("\\\n", "")
    found = re.findall(r"define ARBEL_(\w+)\s+ARBEL_FIELD(?:64)?\(struct arbel_(\w+),(.*)\)", text)
    assert len(found) == len(re.findall(r"ARBEL_FIELD(?:64)?\(", text)), "a field was not parsed"
    fields = {}
    for name, structure, numbers in found:
        offset, high, low = [*(int(number, 0) for number in numbers.split(",")), 63, 0][:3]
        name = name.lower().removeprefix(f"{structure}_")
        fields[f"{structure}.{name}"] = (8 * offset + low, 8 * offset + high + 1)
    return fields


@functools.cache
def their_structures():
    """For each, the name and bits of every member, nested ones too; and under "", its own bits."""
    text = re.sub(r"/\*.*?\*/", "", PRM.read_text(errors="replace"), flags=re.S)
    structures = {}
    for name, body in re.findall(r"struct arbelprm_(\w+)_st\s*{(.*?)}", text, re.S):
        members, bit = [], 0
        for inner, member, count, width in re.findall(
                r"(?:pseudo_bit_t|arbelprm_(\w+)_st)\s+(\w+)(?:\[(\d+)\])?(?:\[(0x\w+)\])?;", body):
            *nested, (_, _, size) = structures[inner] if inner else [("", 0, int(width, 16))]
            members += [(part, bit + first, bit + end) for part, first, end in nested]
            members.append((member, bit, bit := bit + size * int(count or 1)))
        structures[name] = [*members, ("", 0, bit)]
    return structures


def their_members(structure):
    for layout in LAYOUTS[structure].split():
        name, *place = re.split("[@.]", layout)
        base = next(first for member, first, _ in their_structures()[place[0]]
                    if member == place[1]) if place else 0
        yield [(member, base + first, base + end)
               for member, first, end in their_structures()[name]]


def their_names():
    """From their-names.txt: a heading for each structure, and under it OURS=THEIRS."""
    names = {}
    text = (TOP / "tools/testing/native/path/their-names.txt").read_text()
    for word in re.sub("#.*", "", text).split():
        if word.endswith(":"):
            structure = word[:-1]
        else:
            ours, theirs = word.split("=")
            names[f"{structure}.{ours}"] = theirs
    return names


def candidates(field, theirs):
    """The bits that the name gives, in each layout that has it."""
    for members in their_members(field.split(".")[0]):
        def named(*names):
            return [(first, end) for member, first, end in members if member in names]

        if ".." in theirs:
            start, stop = theirs.split("..")
            yield from ((first, end) for first, _ in named(start) for _, end in named(stop))
        elif theirs.endswith("~"):
            yield from ((first // 32 * 32, end) for first, end in named(theirs[:-1]))
        else:
            yield from named(theirs)
            yield from ((first, end) for first, _ in named(f"{theirs}_h")
                        for _, end in named(f"{theirs}_l"))


def test_fields_lie_where_mellanox_puts_them():
    fields, names = our_fields(), their_names()
    wrong = []
    for field, bits in fields.items():
        theirs = set(candidates(field, names.get(field, field.split(".")[1])))
        if (bits in theirs) == (field in UNLIKE):
            wrong.append(f"{field}: our bits are {bits}, and theirs {theirs or 'unknown'}")
    print(f"{len(fields) - len(UNLIKE)} of {len(fields)} fields agree")
    assert len(fields) > 300 and not wrong, "\n".join(wrong)
    assert {*names, *UNLIKE} - set(fields) == set(), "these fields are no more"


@pytest.mark.parametrize("field", [field for field in UNLIKE if field.startswith("mad_ifc")])
def test_mad_ifc_differs_by_just_one_word(field):
    first, end = our_fields()[field]
    assert (first - 32, end - 32) in candidates(field, their_names()[field])
