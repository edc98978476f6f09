"""The second representation behind `Graph`: the syntax tree of a regular expression (section 4, appendix C)."""
