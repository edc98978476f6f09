"""Pictures of a run and of a graph. Only `record` is loaded before something is drawn."""
