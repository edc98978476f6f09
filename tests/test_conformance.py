"""The conformance suite passes the built-in plugins, and rejects each kind of broken one."""

import textwrap

import pytest

from pkcore.conformance import Nonconforming, checks
from pkcore.registry import registry

BUILT_IN = checks("pkcore")
PRELUDE = """
import itertools, math, random
from typing import NamedTuple
import numpy as np
import pkcore

class Sound(NamedTuple):
    W: object
    count: np.ndarray

    def attempt(self, S, G, trial, prediction):
        loss = pkcore.remembered(trial, G.expect(S, self.W, trial.at, trial.x))
        if trial.feedback:
            self.stage(S, G, trial, 1 + int(self.count[0]))
        return loss

    def stage(self, S, G, trial, t):
        factors = G.room(self.W, trial.at, len(trial.x))
        for j in range(len(trial.x)):
            factors.b[j] = S.exp(-trial.x[j] / t)
        G.prepare(S, self.W, factors, False)

    def accept(self, S, G, trial):
        G.commit(S, self.W)
        self.count[0] += 1

    def members(self):
        return (self.W,)

    def share(self, S, i):
        return S.one

def learner(kind):
    fields = pkcore.Fields("loss", ("loss",), regret=False)
    return lambda graph, S: (kind(graph.start(S), np.zeros(1, int)), fields)

class Plain(pkcore.BareSemiring):
    zero, one = 0.0, 1.0
    def plus(self, a, b): return a + b
    def times(self, a, b): return a * b
"""

# The hook, the source of `it`, the claim that must fail, and part of the counter-example.
BROKEN = {
    "a count that is kept in attempt": (
        "learners",
        """
        class Eager(Sound):
            def stage(self, S, G, trial, t):
                super().stage(S, G, trial, t)
                self.count[0] += 1
        it = learner(Eager)
        """,
        "a refused trial changes nothing",
        "an attempt that is not accepted",
    ),
    "a count of questions": (
        "learners",
        """
        class Curious(Sound):
            def attempt(self, S, G, trial, prediction):
                self.count[0] += not trial.feedback
                return super().attempt(S, G, trial, prediction)
        it = learner(Curious)
        """,
        "predicting changes nothing",
        "at trial 1, marginals['0']",
    ),
    "a look at the outcome": (
        "learners",
        """
        class it(pkcore.Rule):
            reads = "x"
            def predict(self, paths, trial): return trial.y
            def factors(self, paths, trial, prediction): return None
        """,
        "predicting changes nothing",
        "when trial 1 comes with its y",
    ),
    "state that is marked transient": (
        "learners",
        'it = learner(pkcore.transient("count")(Sound))',
        "it resumes at any cut",
        "resumed after trial 1: at trial 2",
    ),
    "state that keys share": (
        "learners",
        'it = learner(pkcore.transient("count")(Sound))',
        "keys are independent",
        "between the trials of another key",
    ),
    "a view of the batch": (
        "learners",
        """
        class Peeking(Sound):
            def stage(self, S, G, trial, t):
                super().stage(S, G, trial, np.size(trial.x.base))
        it = learner(Peeking)
        """,
        "batches equal single trials",
        "one batch",
    ),
    "no seed": (
        "learners",
        """
        class it(pkcore.Rule):
            def exponents(self, paths, trial, prediction): return -trial.x * random.random()
        """,
        "a second run gives the same answers",
        "in a second run",
    ),
    "shares that do not sum to one": (
        "learners",
        """
        class Half(Sound):
            def share(self, S, i): return S.weight(S.number("1/2"))
        it = learner(Half)
        """,
        "P1–P4 hold",
        "P1: against the products of the weights",
    ),
    "a look inside the weights": (
        "learners",
        """
        class Prying(Sound):
            def stage(self, S, G, trial, t):
                super().stage(S, G, trial, len(self.W))
        it = learner(Prying)
        """,
        "it agrees with one weight for each enumerated path",
        "with a weight for each path: at trial 1",
    ),
    "a dense reading of a sparse trial": (
        "learners",
        """
        class Dense(Sound):
            def stage(self, S, G, trial, t):
                super().stage(S, G, trial._replace(at=np.arange(len(trial.at))), t)
        it = learner(Dense)
        """,
        "a sparse trial equals its dense form",
        "gives only the input 1",
    ),
    "NumPy's exp": (
        "learners",
        """
        class it(pkcore.Rule):
            def factors(self, paths, trial, prediction): return np.exp(-trial.x)
        """,
        "the backends agree",
        "in --backend mp",
    ),
    "single precision": (
        "learners",
        """
        class it(pkcore.Rule):
            def factors(self, paths, trial, prediction):
                return trial.x.astype(np.float32) if trial.x.dtype == float else trial.x
        """,
        "the backends agree",
        "in --backend mp: at trial 1",
    ),
    "a refusal of everything": (
        "learners",
        """
        class it(pkcore.Rule):
            def factors(self, paths, trial, prediction): return -trial.x
        """,
        "its answers depend on earlier trials",
        "it refuses every trial",
    ),
    "a forgotten return": (
        "learners",
        """
        class it(pkcore.Rule):
            def start(self, paths):
                if len(paths.inputs) != 2: raise pkcore.UsageError("two inputs only")
            def factors(self, paths, trial, prediction): 1 - trial.x / 2
        """,
        "its answers depend on earlier trials",
        "answers as a new learner does",
    ),
    "math's exp": (
        "learners",
        """
        class it(pkcore.Rule):
            def factors(self, paths, trial, prediction): return [1 - x * math.exp(-x) for x in trial.x]
        """,
        "it keeps more digits in mp than a double has",
        "has only the digits of a double",
    ),
    "a crash on losses of 0": (
        "learners",
        """
        class it(pkcore.Rule):
            def exponents(self, paths, trial, prediction): return -trial.x * (1 / float(trial.x.max()))
        """,
        "a refused trial changes nothing",
        'for {"loss": [0, 0]}',
    ),
    "an exit": (
        "learners",
        "class it(pkcore.Rule):\n    def factors(self, paths, trial, prediction): raise SystemExit(0)",
        "a second run gives the same answers",
        "SystemExit",
    ),
    "a misspelt kind of example": (
        "learners",
        "it, PK_EXAMPLES = learner(Sound), {'learners': ['it']}",
        "PK_EXAMPLES names only what is registered",
        "did you mean 'learner'?",
    ),
    "a theorem without a learner": ("theorems", "def it(graph, S): ...", "a learner has its name", "unknown learner"),
    "a bound that is false": (
        "learners",
        """
        it = learner(Sound)
        class Boast:
            def __init__(self, graph, S): ...
            def observe(self, trial): ...
            def bounds(self): return [pkcore.Bound("the boast", 1, "")]
        @pkcore.hookimpl
        def pk_theorems(): return {"it": Boast}
        """,
        "its theorems hold",
        "the boast gives 1",
    ),
    "a mean for a sum": (
        "backends",
        "class it(Plain):\n    def plus(self, a, b): return (a + b) / 2 if a and b else a + b",
        "the semiring laws hold",
        "(a + b) + c = a + (b + c) fails for a = 1, b = 1, c = 2",
    ),
    "a product that does not distribute": (
        "backends",
        "class it(Plain):\n    one = math.inf\n    def times(self, a, b): return min(a, b)",
        "the semiring laws hold",
        "a × (b + c) = a × b + a × c fails for a = 1, b = 1, c = 1",
    ),
    "a wrong star": (
        "backends",
        "class it(Plain):\n    def star(self, a): return 1 + a",
        "the semiring laws hold",
        "star(a) = one + a × star(a) fails for a = 1",
    ),
    "plain doubles": (
        "backends",
        """
        class it(Plain):
            properties = frozenset({"divide"})
            divide = ratio = lambda self, a, b: a / b
            exp, ln, power, larger = map(staticmethod, (math.exp, math.log, pow, max))
            less, regular = lambda self, a, b: a < b, lambda self, a: 0 < a < math.inf
        """,
        "its arithmetic is that of the real numbers",
        "2^−4096 is zero",
    ),
    "a random family": (
        "graphs",
        "def it(): return pkcore.Network.of([('s', 't', str(random.random()))])",
        "it gives a graph, and the same each time",
        "another graph the next time",
    ),
    "edges in a set": (
        "graphs",
        "def it(): return pkcore.Network.of([*{('s', 't', name) for name in 'abcdefghijklmnop'}])",
        "it gives a graph, and the same each time",
        "in a new process its inputs differ",
    ),
    "a parameter that is not keyword-only": (
        "graphs",
        "def it(n: int = 2): return pkcore.Network.of(['st'] * n)",
        "it loads, under a name of its own",
        "put * before it",
    ),
    "an input that is not there": (
        "graphs",
        """
        from dataclasses import replace
        def it(): return replace(pkcore.Network.of(["st", "st"]), reads=np.array([0, 2]))
        """,
        "it gives a graph, and the same each time",
        "reads is not within -1 to 1",
    ),
    "a wrong shortcut": (
        "graphs",
        """
        from dataclasses import replace
        def dot(z, x, out):
            out[:] = x @ z.T
            return 0.0
        def it(): return replace(pkcore.Network.of(["sa", "at"]), shortcut=lambda z: lambda x, out: dot(z, x, out))
        """,
        "its count and kernel agree with enumerated paths",
        "the kernel is",
    ),
    "an unchecked parameter": (
        "graphs",
        "def it(*, n: int): return pkcore.Network.of(['st'] * (6 // n))",
        "a parameter of 0 or −1 works, or is refused in a message",
        "with n=0",
    ),
    "a parameter that no spec can give": (
        "graphs",
        "def it(*, sizes: list[int] = ()): return pkcore.Network.of(['st'])",
        "it loads, under a name of its own",
        "sizes",
    ),
    "a slope that is off by two": (
        "losses",
        """
        class Square(NamedTuple):
            outcome = "real"
            def transfer(self, S, a): return a
            def value(self, S, a, y): return (a - y) * (a - y)
            def slope(self, S, a, y): return a - y
        def it(S): return Square()
        """,
        "it is convex and not negative, and slope is its derivative",
        "at a = -0.25, y = 0.0",
    ),
    "a reader that crashes": (
        "formats",
        """
        PK_EXAMPLES = {"format": [".it:s t\\n"]}
        def it(path): return pkcore.Network.of(line.split() for line in path.read_text("utf-8-sig").splitlines())
        """,
        "a damaged file works, or is refused in a message",
        r"on the file b'\xff\n'",
    ),
    "a byte order mark in a name": (
        "formats",
        """
        PK_EXAMPLES = {"format": [".it:s t\\n"]}
        def it(path): return pkcore.Network.of([path.read_text("utf-8").split()])
        """,
        "it reads its example, also as Windows saves it",
        "with a byte order mark",
    ),
    "a writer that drops names": (
        "writers",
        """
        def it(n): return "".join(f"{u} {v}\\n" for u, v in zip(n.tails, n.heads)).encode()
        @pkcore.hookimpl
        def pk_formats(): return {".it": lambda path: pkcore.Network.of(map(str.split, path.read_text().splitlines()))}
        """,
        "what it writes is read back as the same graph",
        "for a chain",
    ),
    "lines from 0": (
        "readers",
        """
        PK_EXAMPLES = {"reader": [".it:1 0 0\\n"]}
        def it(file, layout): return ((i, {"loss": line.decode().split()}) for i, line in enumerate(file))
        """,
        "it reads its example, also as Windows saves it",
        "lines count from 1",
    ),
}


@pytest.fixture
def plugin(tmp_path):
    def write(hook, source):
        name = ".it" if hook in ("formats", "writers", "readers") else "it"
        hooked = f"@pkcore.hookimpl\ndef pk_{hook}(): return {{{name!r}: it}}"
        (tmp_path / "mine.py").write_text("\n".join([PRELUDE, textwrap.dedent(source), hooked]), "utf-8")
        return str(tmp_path / "mine.py")

    yield write
    registry.cache_clear()


@pytest.mark.parametrize("subject", dict.fromkeys(check.subject for check in BUILT_IN))
def test_the_built_in_plugins_conform(subject):
    assert sum(check() for check in BUILT_IN if check.subject == subject)


def test_the_learner_that_the_broken_ones_change_conforms(plugin):
    assert sum(check() for check in checks(plugin("learners", "it = learner(Sound)"))) == 15


def test_a_learner_may_refuse_every_trial_on_cycles(plugin):
    gains = "class it(pkcore.Rule):\n    def exponents(self, paths, trial, prediction): return 3 * trial.x"
    assert sum(check() for check in checks(plugin("learners", gains))) == 15


def test_a_long_path_and_complex_numbers_conform(plugin):
    assert all(c() for c in checks(plugin("graphs", "def it(): return pkcore.described('regex:a^900')"))[:3])
    registry.cache_clear()
    turned = "class it(Plain):\n    def number(self, literal): return super().number(literal) * (0.1 + 0.3j)"
    assert sum(check() for check in checks(plugin("backends", turned))) == 3


@pytest.mark.parametrize(("hook", "source", "claim", "shown"), BROKEN.values(), ids=BROKEN)
def test_a_broken_plugin_is_rejected(plugin, hook, source, claim, shown):
    check = next(check for check in checks(plugin(hook, source)) if check.claim == claim)
    with pytest.raises(Nonconforming) as failure:
        check()
    assert shown in str(failure.value)


def test_a_counter_example_is_the_fewest_trials_on_the_smallest_graph(plugin, pk):
    result = pk(["plugins", "check", plugin(*BROKEN["state that is marked transient"][:2])])
    example = result.out.partition("FAIL  it resumes at any cut\n")[2].partition("  FAIL")[0].splitlines()
    assert result.status == 3 and len(example) == 4 and "--graph 'experts:n=2' --learner it" in example[1]


def test_what_stays_in_python_does_not_pass_as_compiled(plugin):
    check = checks(plugin("learners", "it = learner(lambda W, n: Sound(W, n.astype(object)))"), compiled=True)[-1]
    assert check.claim == "compiled code gives the same bits" and not check()


def test_a_bad_spec_is_bad_usage(pk):
    assert pk("plugins check hedge:eta=x").status == 2
