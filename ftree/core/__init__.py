"""Trees as values, and the pure functions over them: no I/O, no global state."""
