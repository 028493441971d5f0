"""Models as files, and the one way in which ftree writes a file."""
