"""The guarantees of the built-in learners, which `pk verify` holds them to."""

from pkcore import hookimpl


@hookimpl
def pk_theorems() -> dict[str, str]:
    modules = {
        "routes": "bayes hedge adahedge",
        "forecasts": "eg",
        "prunings": "pruning ctw",
        "mistakes": "beg winnow normalized-winnow halving",
    }
    return {
        name: f"pk_theorems.{module}:{name.replace('-', '_')}"
        for module, names in modules.items()
        for name in names.split()
    }
