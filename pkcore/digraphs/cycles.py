"""Appendix A's linear system K = c + A·K on one strongly connected component, solved by elimination.

Only `plus`, `times` and `star` are used. So this serves every semiring, nothing cancels, and a divergent sum comes
out as infinity where a subtraction would have hidden it.
"""

from typing import NamedTuple

from pkcore.protocols import Array, Semiring


class Cycles(NamedTuple):
    """The components, and the pairs p = (earlier[p], later[p]) of vertices that elimination connects.

    The numbers are in one array, `lu`: each vertex's loop, then for each pair the edge up, then the edge down.
    """

    base: Array
    """The first vertex of each vertex's component."""
    closes: Array
    """Whether a vertex is the last of a component that has a cycle."""
    slot: Array
    """The place in `lu` of each edge within a component."""
    start: Array
    """Pairs start[k] … start[k + 1] − 1 have k as their earlier vertex."""
    later: Array
    earlier: Array
    into_start: Array
    into: Array
    """Pairs into[into_start[k] : into_start[k + 1]] have k as their later vertex."""


def parts(C: Cycles, lu: Array) -> tuple[Array, Array, Array]:
    size, pairs = len(C.base), len(C.later)
    return lu[:size], lu[size : size + pairs], lu[size + pairs :]


def clear(R: Semiring, C: Cycles, lu: Array, k: int) -> None:
    """Zero the entries that vertex k is the first to use."""
    loop, up, down = parts(C, lu)
    loop[k] = R.zero
    for p in range(C.start[k], C.start[k + 1]):
        up[p] = down[p] = R.zero


def eliminate(R: Semiring, C: Cycles, lu: Array, last: int, scratch: Array) -> None:
    """Add to each pair the detours through earlier vertices, and replace each loop by its star."""
    loop, up, down = parts(C, lu)
    row, column = scratch[0], scratch[1]
    for k in range(C.base[last], last + 1):
        for p in range(C.start[k], C.start[k + 1]):
            row[C.later[p]], column[C.later[p]] = up[p], down[p]
        around = loop[k]
        for p in C.into[C.into_start[k] : C.into_start[k + 1]]:
            i = C.earlier[p]
            leave, enter = R.times(down[p], loop[i]), R.times(loop[i], up[p])  # k → i*, and i* → k
            around = R.plus(around, R.times(leave, up[p]))
            beyond = slice(p + 1, C.start[i + 1])
            later, onward, back = C.later[beyond], up[beyond], down[beyond]
            for q in range(len(later)):
                j = later[q]
                row[j] = R.plus(row[j], R.times(leave, onward[q]))
                column[j] = R.plus(column[j], R.times(back[q], enter))
        loop[k] = R.star(around)
        for p in range(C.start[k], C.start[k + 1]):
            up[p], down[p] = row[C.later[p]], column[C.later[p]]


def solve(R: Semiring, C: Cycles, lu: Array, last: int, x: Array, transposed: bool) -> None:
    """Replace c by the solution of x = c + A·x, or of x = c + x·A."""
    loop, up, down = parts(C, lu)
    if transposed:
        up, down = down, up
    for k in range(C.base[last], last + 1):
        through = R.times(loop[k], x[k])
        for p in range(C.start[k], C.start[k + 1]):
            x[C.later[p]] = R.plus(x[C.later[p]], R.times(down[p], through))
    for k in range(last, int(C.base[last]) - 1, -1):
        total = x[k]
        for p in range(C.start[k], C.start[k + 1]):
            total = R.plus(total, R.times(up[p], x[C.later[p]]))
        x[k] = R.times(loop[k], total)
