# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What counts of each field's value. A field that is not named here counts bit for bit."""
from __future__ import annotations

import functools
from fnmatch import fnmatchcase
from typing import Callable

Reduce = Callable[[str], str]
_END_OF_LIST = ("0x100", "0x1")


def exact(value: str) -> str:
    return value


def size(value: str) -> str:
    """As exact(), but the comparison passes any value between stock's least and greatest."""
    return value


def free(value: str) -> str:
    """The caller's data, or a counter that passes through zero."""
    return "0"


def number(value: str) -> str:
    """Whichever number was free."""
    return "0" if value == "0" else "N"


def key(value: str) -> str:
    return value if value in _END_OF_LIST else number(value)


def at_most(most: int) -> Reduce:
    """A size that depends on the memory which was free."""
    return lambda value: value if int(value, 0) > most else "N"


def aligned(enough: int) -> Reduce:
    """An address. It may be aligned further by chance, so that does not count."""
    def reduce(value: str) -> str:
        address = int(value, 0)
        if not address:
            return "0"
        return f"N*{min(address & -address, enough)}" + "+4GiB" * (address >> 32 != 0)
    return reduce


# The first rule whose patterns match the structure and the field holds.
_RULES: list[tuple[str, str, Reduce]] = [
    ("config bar*", "value", number),
    ("config interrupt_line", "value", free),

    ("command */event", "token", free),
    ("command *", "in_param out_param va", aligned(4096)),
    ("command MAD_IFC*", "rlid", free),
    ("command *", "index count", number),
    ("command UNMAP_ICM*", "pages", size),
    ("mailbox MAP_*", "va pa", aligned(4096)),
    ("mailbox MAP_*", "log2size", at_most(6)),
    ("mailbox MAD_IFC", "class method status class_specific tid attr_* class_header data", free),
    ("mailbox MAD_IFC", "my_qpn rqpn rlid", free),
    ("mailbox *_MGM", "next_gid_index", number),
    ("* *MPT*", "start_address reg_wnd_len", number),
    ("* *MPT*", "mtt_adr_l mtt_seg_adr", aligned(64)),
    ("mailbox WRITE_MTT", "mtt_adr", aligned(8)),
    ("mailbox WRITE_MTT", "ptag", aligned(4096)),
    ("mailbox *_QP*", "ra_buff_indx", aligned(128)),
    ("mailbox *_QP*", "snd_wqe_base_adr_l", number),
    ("icm MTT", "page", free),
    ("icm MTT", "ptag", aligned(4096)),
    ("write ddr", "offset bytes", free),

    ("doorbell cq/[NS]*", "cq_param", exact),
    ("doorbell *", "wqe_counter cq_param nda", free),
    ("doorbell eq/ARM", "eq_param", exact),
    ("doorbell eq/*", "eq_param", free),
    ("doorbell recv", "credits", number),
    ("doorbell send", "wqe_cnt", size),
    ("record *", "index counter", free),
    ("write eq_set_ci", "counter", free),
    ("wqe *", "nda immediate swap_add compare data*.bytes", free),
    ("wqe *", "data*.byte_count data*.local_address remote_virt_addr", number),
    ("wqe */UD", "ud.av_address", aligned(32)),
    ("wqe vector", "rlid", number),
    ("wqe */MLX", "rlid", number),

    ("*", "*lkey *l_key rkey", key),
    ("*", "*qpn* *cqn* srqn qp_number cq_number ud.destination_qp pd ud.pd uar usr_page", number),
    ("*", "mem_key *.rlid *gid *_psn *db_record*", number),
]


@functools.lru_cache(maxsize=None)
def reducer(structure: str, field: str) -> Reduce:
    for structures, fields, reduce in _RULES:
        if fnmatchcase(structure, structures) and any(fnmatchcase(field, pattern)
                                                      for pattern in fields.split()):
            return reduce
    return exact
