"""The guarantees of the built-in learners, which `pk verify` holds them to."""

from pkcore import hookimpl


@hookimpl
def pk_theorems() -> dict[str, str]:
    return {
        "bayes": "pk_theorems.routes:Bayes",
        "hedge": "pk_theorems.routes:hedge",
        "adahedge": "pk_theorems.routes:adahedge",
        "eg": "pk_theorems.forecasts:eg",
        "pruning": "pk_theorems.prunings:pruning",
        "ctw": "pk_theorems.prunings:ContextTree",
        "beg": "pk_theorems.mistakes:Beg",
        "winnow": "pk_theorems.mistakes:Winnow",
        "normalized-winnow": "pk_theorems.mistakes:NormalizedWinnow",
        "halving": "pk_theorems.mistakes:Halving",
    }
