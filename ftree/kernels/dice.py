"""Random draws that depend on the seed and the node's path alone, never on what else has grown."""

from typing import Any

from ftree.kernels.jit import helper, inlined
from ftree.kernels.layout import Array, Record, as_float, as_int

BLOCK = 32  # columns that are dealt together
ROLL_BITS = 24  # room for the rolls of one node
_FACES = 2**38 - 45  # a prime
_PRIME = 2**31 - 1
_MASK = 2**32 - 1


def root_dice(seed: int) -> int:
    return (seed + 1) * 0x9E3779B97F4A7C15 % _FACES


def child_dice(dice: Any, child: Any) -> Any:
    """For one child in a kernel, or for arrays of them."""
    return (dice * 0xB504F3 + child + 1) % _FACES


@helper
def roll(search: Record) -> float:
    """The next number in [0, 1): a counter, hashed in 31-bit steps so that nothing overflows."""
    search["dice"] += 1
    mixed = search["dice"] >> 32
    for salt in (search["dice"] & _MASK, search["dice"] >> 32, search["dice"] & _MASK):
        mixed = ((mixed ^ (mixed >> 16) ^ salt) * 0x45D9F3B + _PRIME) & _MASK
    return as_float(mixed ^ (mixed >> 16)) / 2.0**32


@inlined
def deal(deck: Array, dealt: int, useful: int, search: Record) -> int:
    """Bring the next columns to search to `deck[dealt:]`, and return where they stop.

    `useful` of those before them varied in the node; the others don't count as draws.
    """
    if search["merit"] >= search["flawless"]:
        return dealt
    stop = min(dealt + min(BLOCK, as_int(search["n_draws"]) - useful), len(deck))
    for place in range(dealt, stop if search["shuffle"] else 0):
        pick = place + int(roll(search) * (len(deck) - place))
        deck[place], deck[pick] = deck[pick], deck[place]
    return stop


@inlined
def random_cut(least: float, greatest: float, search: Record) -> float:
    share = roll(search)
    cut = least * (1.0 - share) + greatest * share
    return cut if least <= cut < greatest else least
