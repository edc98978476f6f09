"""The built-in readers and writers of graphs, and the readers of trials."""

from pkcore import hookimpl


@hookimpl
def pk_formats() -> dict[str, str]:
    modules = {
        "json_edges:read": ".json",
        "csv_edges:read": ".csv .tsv",
        "dot:read": ".dot .gv",
        "graphml:read": ".graphml",
        "gml:read": ".gml",
        "openfst:read": ".fst.txt .fsa.txt",
    }
    return by_ending(modules)


@hookimpl
def pk_writers() -> dict[str, str]:
    modules = {
        "json_edges:write": ".json",
        "csv_edges:write": ".csv",
        "csv_edges:write_tabs": ".tsv",
        "dot:write": ".dot .gv",
        "openfst:write": ".fst.txt",
    }
    return by_ending(modules)


@hookimpl
def pk_readers() -> dict[str, str]:
    return by_ending({"csv_trials:read": ".csv .tsv .data", "libsvm:read": ".libsvm .svm"})


def by_ending(functions: dict[str, str]) -> dict[str, str]:
    return {ending: f"pk_formats.{function}" for function, endings in functions.items() for ending in endings.split()}
