"""Turns what users give, in JSON or in Python, into checked batches of trials."""
