"""The first representation behind `Graph`: any digraph, with cycles or without."""
