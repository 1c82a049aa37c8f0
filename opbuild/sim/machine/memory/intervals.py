"""Sets of byte ranges, as arrays of starts and ends."""

from typing import NamedTuple

import numpy as np

from opbuild.sim.machine.numbers.conversion import Array


class Owned(NamedTuple):
    """Ranges, each touched by one core or one iteration."""

    starts: Array
    ends: Array
    owners: Array

    def where(self, chosen: Array) -> "Owned":
        return Owned(self.starts[chosen], self.ends[chosen], self.owners[chosen])


def joined(*parts: Owned) -> Owned:
    return Owned(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


def union(starts: Array, ends: Array) -> tuple[Array, Array]:
    """The same bytes as sorted ranges that do not touch."""
    if len(starts) < 2:
        return starts, ends
    starts, ends = np.sort(starts), np.sort(ends)
    gaps = np.flatnonzero(starts[1:] > ends[:-1])
    return np.append(starts[0], starts[gaps + 1]), np.append(ends[gaps], ends[-1])


def are_disjoint(starts: Array, ends: Array) -> bool:
    return not (np.sort(starts)[1:] < np.sort(ends)[:-1]).any()


def union_by_owner(ranges: Owned) -> Owned:
    span = int(ranges.ends.max(initial=0)) + 1
    shift = ranges.owners * span
    starts, ends = union(ranges.starts + shift, ranges.ends + shift)
    return Owned(starts % span, ends % span, starts // span)


def depth(starts: Array, ends: Array, points: Array) -> Array:
    """How many of the ranges hold each point."""
    opened = np.sort(starts).searchsorted(points, "right")
    return np.asarray(opened - np.sort(ends).searchsorted(points, "right"))


def conflicting(writes: Owned, reads: Owned, commuting: Owned | None = None) -> tuple[Array, Array]:
    """The ranges that one owner writes and another touches.

    `commuting` writes do not conflict with each other.
    """
    kinds = (writes, reads) if commuting is None else (writes, reads, commuting)
    touched = union_by_owner(joined(*kinds))
    if are_disjoint(touched.starts, touched.ends):
        return touched.starts[:0], touched.ends[:0]
    merged = [union(kind.starts, kind.ends) for kind in kinds]
    edges = np.unique(np.concatenate([*touched[:2], *(side for kind in merged for side in kind)]))
    points = edges[:-1]
    held = [depth(*kind, points) > 0 for kind in merged]
    changed = held[0] if commuting is None else held[0] | (held[1] & held[2])
    chosen = np.flatnonzero(changed & (depth(touched.starts, touched.ends, points) > 1))
    return union(edges[chosen], edges[chosen + 1])


def points_of(starts: Array, ends: Array) -> Array:
    """Every byte of the ranges."""
    lengths = ends - starts
    return np.asarray(
        np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
    )
