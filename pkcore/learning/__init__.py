"""Learners on top of graphs and backends: trials, the batch loop, and the model that users hold."""
