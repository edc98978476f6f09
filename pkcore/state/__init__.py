"""Durable state: one SQLite file of plain data."""
