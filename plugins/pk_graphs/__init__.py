"""The built-in families of graphs."""

from pkcore import hookimpl


@hookimpl
def pk_graphs() -> dict[str, str]:
    return {name: f"pk_graphs.networks:{name}" for name in ("experts", "grid")}
