"""The built-in learners."""

from pkcore import hookimpl


@hookimpl
def pk_learners() -> dict[str, str]:
    return {name: f"pk_learners.{name}:{name}" for name in ("bayes", "eg", "hedge")}
