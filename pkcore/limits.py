"""Input past these limits is refused at once. docs/streams.md lists them."""

EDGES = 50_000_000
LINE_BYTES = 2**28
WALK_EDGES = 1_000_000
ELIMINATION_STEPS = 2_000_000_000
DIGITS = 100_000
LITERAL_EXPONENT = 10_000
EXACT_BITS = 2**26
DRAWN_EDGES = 400

# Past these, the learners of idle keys move to disk, and the oldest held prediction expires.
RESIDENT_BYTES = 2**28
PENDING = 10_000

# For more keys, a summary does not seek each one's best fixed path.
SUMMED_KEYS = 1000
