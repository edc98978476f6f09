"""The same jobs, done with the best tools that a user could otherwise take. This file does not import pkcore."""

import numpy as np


def grid(n, both_ways=False):
    """Tails, heads and inputs of the n × n grid, in the order of `grid:rows=n,cols=n`."""
    v = np.arange(n * n)
    exists = np.stack([v % n < n - 1, v // n < n - 1], axis=1)
    tails, heads = np.stack([v, v], axis=1)[exists], np.stack([v + 1, v + n], axis=1)[exists]
    reads = np.arange(len(tails))
    if both_ways:
        tails, heads, reads = np.r_[tails, heads], np.r_[heads, tails], np.r_[reads, reads]
    kept = tails != v[-1]
    return tails[kept], heads[kept], reads[kept]


def automaton(tails, heads, costs):
    import pywrapfst as fst

    machine = fst.VectorFst("log64")
    machine.add_states(heads.max() + 1)
    machine.set_start(0)
    machine.set_final(heads.max())
    for u, v, cost in zip(tails, heads, costs, strict=True):
        machine.add_arc(u, fst.Arc(1, 1, fst.Weight("log64", cost), v))
    return machine


def hedge_by_pushing(n, trials):
    import pywrapfst as fst

    tails, heads, _ = grid(n)
    machine = automaton(tails, heads, np.zeros(len(tails)))
    for losses in map(iter, trials):
        for state in machine.states():
            arcs = machine.mutable_arcs(state)
            for arc in arcs:
                arc.weight = fst.times(arc.weight, fst.Weight("log64", next(losses)))
                arcs.set_value(arc)
        machine.push(remove_total_weight=True)


def first_weight(machine):
    return np.exp(-float(next(machine.arcs(machine.start())).weight))


class Levels:
    """A Hedge trial on a grid in NumPy, one diagonal at a time. In plain doubles, so it underflows in the end."""

    def __init__(self, n, tails, heads):
        level = tails // n + tails % n
        self.order = np.argsort(-level, kind="stable")
        self.tails, self.heads, self.K = tails[self.order], heads[self.order], np.ones(n * n)
        cuts = [0, *(np.flatnonzero(np.diff(level[self.order])) + 1), len(tails)]
        spans = map(slice, cuts, cuts[1:])
        self.levels = [(s, self.heads[s], *np.unique(self.tails[s], return_index=True)) for s in spans]

    def trial(self, w, x, eta):
        """The expected loss and the new weights. Arrays go in and out in the order `self.order`."""
        a, K, E = w * np.exp(-eta * x), self.K, np.zeros(len(self.K))
        for span, heads, vertices, starts in self.levels:
            K[vertices] = np.add.reduceat(a[span] * K[heads], starts)
            E[vertices] = np.add.reduceat(w[span] * (x[span] + E[heads]), starts)
        return E[0], a * K[self.heads] / K[self.tails]


class Linear:
    """A Hedge trial by one of scipy's sparse solvers. The matrix's structure is built once."""

    def __init__(self, tails, heads, cyclic):
        from scipy import sparse

        size = heads.max() + 1
        self.tails, self.heads, self.cyclic, self.sink = tails, heads, cyclic, np.eye(1, size, size - 1)[0]
        ends = np.r_[tails, :size], np.r_[heads, :size]
        self.matrix = sparse.csc_array((np.arange(1.0, len(tails) + size + 1), ends))
        self.flow = np.zeros(len(tails))
        self.slots, self.ones = self.matrix.data.astype(int) - 1, np.ones(size)

    def trial(self, w, x, eta):
        """As `Levels.trial`. One factorisation serves both solves: the flow is for the trial after this one."""
        from scipy.sparse.linalg import splu, spsolve_triangular

        a = w * np.exp(-eta * x)
        self.matrix.data = np.r_[-a, self.ones][self.slots]
        if self.cyclic:
            lu = splu(self.matrix, permc_spec="MMD_AT_PLUS_A", options={"SymmetricMode": True})
            K, F = lu.solve(self.sink), lu.solve(self.sink[::-1], "T")
        else:
            K = spsolve_triangular(self.matrix, self.sink, lower=False, unit_diagonal=True)
            F = spsolve_triangular(self.matrix.T, self.sink[::-1], unit_diagonal=True)
        onward = a * K[self.heads]
        expected, self.flow = self.flow @ x, F[self.tails] * onward / K[0]
        return expected, onward / K[self.tails]
