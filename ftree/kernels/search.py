"""The best split of each node, among the columns that it draws.

Threads that search different columns of a node tell each other their best merit through `lead`.
Whichever value a thread happens to read, it only skips splits that can't win.
"""

import numpy as np

from ftree.kernels.columns import search_column
from ftree.kernels.contest import column_bit, could_win, most_hopeful, still_open
from ftree.kernels.dice import BLOCK, deal
from ftree.kernels.histogram import PADDING, gather
from ftree.kernels.jit import inlined, kernel
from ftree.kernels.lanes import list_own_sums, search_lanes, suits_lanes
from ftree.kernels.layout import (
    Array,
    Binned,
    Record,
    Summary,
    Terms,
    Work,
)
from ftree.kernels.network import LANES
from ftree.kernels.request import Hand, Request, enter_node

_LARGE = 2000  # rows


@kernel
def search_nodes(
    request: Request,
    summary: Summary,
    targets: Array,
    binned: Binned,
    terms: Terms,
    work: Work,
    hand: Hand,
) -> None:
    hand.searches[0]["next_route"] = request.first_route
    for number in range(len(request.asked)):
        at = request.asked[number]
        search_node(at, number, request, summary, targets[0], binned, terms, work, hand)


@inlined
def search_node(
    at: int,
    number: int,
    request: Request,
    summary: Summary,
    target: Record,
    binned: Binned,
    terms: Terms,
    work: Work,
    hand: Hand,
) -> None:
    """The first round deals the columns in turn. In a large node it sorts no rows, but notes each
    column's hope; the second round searches in full those whose hope could still win.
    """
    gathered, deck, hopes, places, values, searches, abandoned, lanes = hand
    search, deck, start = searches[0], deck[: len(request.deck)], summary.nodes[at]["start"]
    found = request.found[number, request.first_slot :]
    rows = terms.rows[start : summary.nodes[at]["stop"]]
    enter_node(at, summary, target, request, work.notes, work.active, search)
    for place in range(len(deck)):
        deck[place] = request.deck[place]
    thorough = search["every_column"] or search["random"] or len(rows) < _LARGE
    dealt = useful = n_held = 0
    again = listed = False
    search["constant"] = summary.nodes[at]["constant"]
    for_lanes, held = places[BLOCK:], places[2 * BLOCK :]
    while True:
        first, dealt = dealt, dealt if again else deal(deck, dealt, useful, search)
        # Each column goes to the lanes or gets a histogram, unless it is known not to vary.
        count = n_lanes = 0
        for place in range(first, dealt):
            may_vary = search["constant"] & column_bit(deck[place]) == 0
            in_lanes = suits_lanes(len(rows), binned.columns[deck[place]], search)
            places[count], for_lanes[n_lanes], hopes[place] = place, place, -np.inf
            count, n_lanes = count + (may_vary > in_lanes), n_lanes + (may_vary & in_lanes)
        if n_lanes and not listed:
            list_own_sums(terms, start, len(rows), work.active[: search["width"]], lanes.own)
            listed = True
        for j in range(0, n_lanes, LANES):
            if still_open(search, for_lanes[j]):
                some = for_lanes[j : min(j + LANES, n_lanes)]
                useful += search_lanes(some, deck, rows, binned, lanes, work.notes, found, search)

        if first == dealt:  # the first round is over
            if thorough:
                break
            again, count = True, _list_hopeful(hopes[:dealt], request.lead[number], places, search)
            if count == 0:
                break

        columns = places[BLOCK : BLOCK + count]
        for j in range(count):
            columns[j] = deck[places[j]]
        for j in range(1 if again else count):
            if abandoned[0] or not still_open(search, places[j]):
                break
            lies = j if j < n_held and held[j] == columns[j] else 0
            while lies < n_held and held[lies] != columns[j]:
                lies += 1
            if lies == n_held:  # the columns that follow come along, at little cost
                lies, n_held = 0, gather(binned, rows, columns[j:], gathered)
                for k in range(n_held):
                    held[k] = columns[j + k]
            search["place"], search["hope"] = places[j], -np.inf
            varies = search_column(
                columns[j],
                gathered[lies * (len(rows) + PADDING) :][: len(rows)],
                start,
                thorough or again,
                binned,
                terms,
                work,
                values,
                request.routes,
                found[places[j] * search["every_column"]],
                search,
            )
            useful += varies
            search["constant"] |= column_bit(columns[j]) * (not varies)
            if not (thorough or again):
                hopes[places[j]] = search["hope"]
            request.lead[number] = max(request.lead[number], search["merit"])
    summary.nodes[at]["constant"] = search["constant"]


@inlined
def _list_hopeful(hopes: Array, lead: float, places: Array, search: Record) -> int:
    """List the place to search next, and then some that may follow. Returns their number."""
    places[0], count = most_hopeful(hopes, lead, search), 1
    if places[0] < 0:
        return 0
    hopes[places[0]] = -np.inf
    for place in range(len(hopes)):
        if count < BLOCK and could_win(search, hopes[place], place):
            places[count], count = place, count + 1
    return count
