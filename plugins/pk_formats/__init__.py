"""The built-in readers and writers of graphs, and the readers of trials."""

from pkcore import hookimpl


@hookimpl
def pk_formats() -> dict[str, str]:
    return {
        ".json": "pk_formats.json_edges:read",
        ".csv": "pk_formats.csv_edges:read",
        ".tsv": "pk_formats.csv_edges:read",
        ".dot": "pk_formats.dot:read",
        ".gv": "pk_formats.dot:read",
        ".graphml": "pk_formats.graphml:read",
        ".gml": "pk_formats.gml:read",
        ".fst.txt": "pk_formats.openfst:read",
        ".fsa.txt": "pk_formats.openfst:read",
    }


@hookimpl
def pk_writers() -> dict[str, str]:
    return {
        ".json": "pk_formats.json_edges:write",
        ".csv": "pk_formats.csv_edges:write",
        ".tsv": "pk_formats.csv_edges:write_tabs",
        ".dot": "pk_formats.dot:write",
        ".gv": "pk_formats.dot:write",
        ".fst.txt": "pk_formats.openfst:write",
    }


@hookimpl
def pk_readers() -> dict[str, str]:
    tables = dict.fromkeys([".csv", ".tsv", ".data"], "pk_formats.csv_trials:read")
    return tables | dict.fromkeys([".libsvm", ".svm"], "pk_formats.libsvm:read")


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
