"""GraphML. The graph libraries' readers reorder or reverse edges, or refuse yEd's files, so this uses ElementTree."""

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
    space = graphs[0].tag.removesuffix("graph")
    if list(root.iter(f"{space}hyperedge")):
        raise DataError("the graph has hyperedges, and an edge must have two ends")
    keys = root.findall("{*}key")
    names = {key.get("id"): key.get("attr.name", key.get("id", "")).lower() for key in keys}
    defaults = {
        kind: {
            names[key.get("id")]: key.findtext("{*}default") for key in keys if key.get("for", "all") in (kind, "all")
        }
        for kind in ("graph", "node", "edge")
    }

    def data(item: ElementTree.Element, kind: str) -> dict[str, str]:
        own = {names.get(d.get("key"), d.get("key", "")): d.text for d in item.findall(f"{space}data")}
        return {key: text.strip() for key, text in (defaults[kind] | own).items() if text and text.strip()}

    def label(node: ElementTree.Element) -> str | None:
        given = data(node, "node")
        return given.get("label") or given.get("name") or node.findtext("{*}data//{*}NodeLabel")  # the last is yEd's

    usual = "false" if graphs[0].get("edgedefault", "").lower() == "undirected" else "true"
    items = list(root.iter(f"{space}edge"))
    edges = ((e.get("source"), e.get("target"), *map(data(e, "edge").get, ("name", "input", "prior"))) for e in items)
    directed = [e.get("directed", usual).lower() in ("true", "1") for e in items]
    captions = {node.get("id", ""): label(node) for node in root.iter(f"{space}node")}
    return attributed(edges, directed, captions, data(graphs[0], "graph"))
