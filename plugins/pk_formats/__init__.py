"""The built-in readers of graph files."""

from pkcore import hookimpl


@hookimpl
def pk_formats() -> dict[str, str]:
    return {
        ".json": "pk_formats.json_edges:read",
        ".csv": "pk_formats.csv_edges:read",
        ".tsv": "pk_formats.csv_edges:read",
    }
