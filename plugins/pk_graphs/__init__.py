"""The built-in families of graphs."""

from pkcore import hookimpl


@hookimpl
def pk_graphs() -> dict[str, str]:
    modules = {
        "networks": "experts grid choose",
        "expressions": "subset polynomial winnow tree dual",
        "regex": "regex",
        "contexts": "contexts",
    }
    return {name: f"pk_graphs.{module}:{name}" for module, names in modules.items() for name in names.split()}


@hookimpl
def pk_formats() -> dict[str, str]:
    return {".regex": "pk_graphs.regex:read"}
