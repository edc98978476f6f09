"""From what users give, in JSON or in Python, to checked batches of trials."""
