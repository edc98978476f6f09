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


PK_EXAMPLES = {
    "format": [
        ".tsv:from\tto\tprior\ns\tt\t1/4\ns\tt\t3/4\n",
        ".graphml:<graphml><graph edgedefault='directed'><node id='s'/><node id='t'/>\n"
        "<edge source='s' target='t'/></graph></graphml>\n",
        ".gml:graph [ directed 1\nnode [ id 0 ] node [ id 1 ]\nedge [ source 0 target 1 ] ]\n",
        ".fsa.txt:0 1 a 0.5\n0 1 b\n1\n",
    ],
    "reader": [
        ".csv:0,1,2\n0.5,1,0\n1,0,0\n",
        ".tsv:0\t1\t2\n0.5\t1\t0\n",
        ".data:0,1,2\n0.5,1,0\n",
        ".libsvm:1 0:0.5 2:1\n0 1:1\n",
        ".svm:1 0:0.5 2:1\n",
    ],
}
