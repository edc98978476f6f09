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


PK_EXAMPLES = {
    "graph": ["regex:a(b+c)^2+1", "regex:a*b", "dual:tree:depth=2", "choose:n=4,k=2", "tree:depth=2"],
    "format": [".regex:a(b+c)\n"],
}
