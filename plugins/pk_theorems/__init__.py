"""The guarantees that `pk verify` holds the built-in learners to."""
