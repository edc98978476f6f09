"""GraphML. ElementTree keeps the order and the direction of edges, which the graph libraries' readers lose."""

from pathlib import Path
from xml.etree import ElementTree

from pkcore import DataError, Network, attributed


def read(path: Path) -> Network:
    """An edge may have the data name, input and prior, a node a label, and the graph a source and a sink."""
    try:
        root = ElementTree.fromstring(path.read_bytes().lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise DataError(f"the XML is malformed: {error}") from None
    if len(graphs := root.findall("{*}graph")) != 1:
        raise DataError(f"a GraphML file must hold one graph, and this has {len(graphs)}")
    if root.find(".//{*}hyperedge") is not None:
        raise DataError("the graph has hyperedges, and an edge must have two ends")
    keys = root.findall("{*}key")
    names = {key.get("id"): key.get("attr.name", key.get("id", "")) for key in keys}
    defaults = {
        kind: {
            names[key.get("id")]: key.findtext("{*}default") for key in keys if key.get("for", "all") in (kind, "all")
        }
        for kind in ("graph", "node", "edge")
    }

    def data(item: ElementTree.Element, kind: str) -> dict[str, str]:
        own = {names.get(d.get("key"), d.get("key", "")): d.text for d in item.iterfind("{*}data")}
        return {key: text.strip() for key, text in (defaults[kind] | own).items() if text and text.strip()}

    def label(node: ElementTree.Element) -> str | None:
        given = {key.lower(): text for key, text in data(node, "node").items()}
        return given.get("label") or given.get("name") or node.findtext("{*}data//{*}NodeLabel")  # the last is yEd's

    usual = "false" if graphs[0].get("edgedefault", "").lower() == "undirected" else "true"
    edges = (
        (e.get("source"), e.get("target"), data(e, "edge"), e.get("directed", usual).lower() in ("true", "1"))
        for e in root.iterfind(".//{*}edge")
    )
    captions = {node.get("id", ""): label(node) for node in root.iterfind(".//{*}node")}
    return attributed(edges, captions, data(graphs[0], "graph"))
