"""Learners on top of graphs and backends: trials, the loop that runs them, and what is read from the weights."""
