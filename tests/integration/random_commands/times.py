"""Deadlines that are long past or far off, so that no key dies on one server before the other.

A time from now gives each server its own deadline, within the coming year. Absolute times lie outside that year, and
must come back exactly.
"""

import time

from .draw import INT64_MAX

DAY_MS = 86_400_000
TODAY_MS = int(time.time() * 1000) // DAY_MS * DAY_MS
SKEW_MS = 60_000

# For each option of SET: the milliseconds in its unit, and whether it counts from now.
FORMS = {"EX": (1000, True), "PX": (1, True), "EXAT": (1000, False), "PXAT": (1, False)}


def time_in(draw, form):
    unit_ms, from_now = FORMS[form]
    if draw.chance(0.1):
        return draw.one_of(0, -1, INT64_MAX // unit_ms, INT64_MAX // unit_ms + 1, -INT64_MAX // unit_ms - 1)
    if from_now:
        return draw.randint(2 * DAY_MS, 360 * DAY_MS) // unit_ms
    if draw.chance(0.1):
        return draw.randint(1, 10**9)
    # Few enough that GT and LT meet equal deadlines.
    return (TODAY_MS + draw.one_of(400, 700, 900, 10**5) * DAY_MS + draw.one_of(0, 499, 500)) // unit_ms


def deadline_option(draw):
    form = draw.choice(list(FORMS))
    return form, time_in(draw, form)


def same_time(form):
    """Compares replies that give a deadline in this form, or a negative code."""
    unit_ms, from_now = FORMS[form]

    def agree(ours, theirs):
        inexact = from_now or theirs.value * unit_ms < TODAY_MS + 399 * DAY_MS
        if ours.kind == theirs.kind and theirs.value >= 0 and inexact:
            return abs(ours.value - theirs.value) * unit_ms <= SKEW_MS
        return ours == theirs

    return agree
