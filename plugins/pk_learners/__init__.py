"""The built-in learners."""

from pkcore import hookimpl


@hookimpl
def pk_learners() -> dict[str, str]:
    modules = {name: name for name in ("bayes", "hedge", "adahedge", "eg", "pruning", "ctw")} | {
        "disjunctions": "beg winnow normalized-winnow",
        "additive": "gd perceptron",
        "direct": "halving weighted-majority eg-pm",
    }
    return {
        name: f"pk_learners.{module}:{name.replace('-', '_')}"
        for module, names in modules.items()
        for name in names.split()
    }


@hookimpl
def pk_losses() -> dict[str, str]:
    return {name: f"pk_learners.losses:{name}" for name in ("square", "logistic", "hinge")}


PK_EXAMPLES = {
    "learner": [
        "hedge",
        "hedge:eta=1",
        "hedge:beta=1/2,depth=1",
        "hedge:discount=0.9",
        "hedge:eta=1,discount=0.9",
        "hedge:eta=1,share=1/4",
        "eg",
        "eg:eta=1/8",
    ]
}
