# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Reads what "arbelctl status --json" says of a card."""


def troubles(card):
    return {trouble["id"]: trouble for trouble in card["troubles"]}
