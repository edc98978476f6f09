"""Appendix A's linear system K = c + A·K on one strongly connected component, solved by elimination.

Only `plus`, `times` and `star` are used. So this serves every semiring, nothing cancels, and a divergent sum comes
out as infinity where a subtraction would have hidden it.
"""

from typing import Any, NamedTuple

from pkcore.protocols import Array, Semiring


class Cycles(NamedTuple):
    """The components, and the pairs p = (earlier[p], later[p]) of vertices that elimination connects.

    The numbers are in one array, `lu`: each vertex's loop, then for each pair the edge up, then the edge down.
    """

    plain: Any
    """The semiring of scalars."""
    closes: Array
    """Whether a vertex is the last of a component that has a cycle."""
    twinned: Array
    """Whether the next pair into the same vertex has the same pairs after it."""
    base: Array
    """The first vertex of each vertex's component."""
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
    row, column, more_onward, more_back = scratch[0], scratch[1], scratch[2], scratch[3]
    for q in range(last + 1 - C.base[last]):
        more_onward[q] = more_back[q] = R.zero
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
            if C.twinned[p]:  # twins add up side by side, which compiles to vector instructions
                for q in range(len(later)):
                    more_onward[q] = R.plus(more_onward[q], R.times(leave, onward[q]))
                for q in range(len(later)):
                    more_back[q] = R.plus(more_back[q], R.times(back[q], enter))
                continue
            for q in range(len(later)):
                j = later[q]
                row[j] = R.plus(row[j], R.plus(more_onward[q], R.times(leave, onward[q])))
                column[j] = R.plus(column[j], R.plus(more_back[q], R.times(back[q], enter)))
                more_onward[q] = more_back[q] = R.zero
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


def push_pairs(S: Any, C: Cycles, lu: Array, K: Array, out: Array) -> None:
    """(6.1) for the pairs: what elimination would have made of the pushed weights, as scalars. `out` may be `lu`."""
    (loop, up, down), (loop_out, up_out, down_out) = parts(C, lu), parts(C, out)
    zero = S.ratio(S.zero, S.one)
    for k in range(len(K)):
        live = S.regular(K[k])
        loop_out[k] = S.ratio(loop[k], S.one) if live else zero
        for p in range(C.start[k], C.start[k + 1]):
            K_j = K[C.later[p]]
            both = live and S.regular(K_j)
            up_out[p] = S.ratio(S.times(up[p], K_j), K[k]) if both else zero
            down_out[p] = S.ratio(S.times(down[p], K[k]), K_j) if both else zero
