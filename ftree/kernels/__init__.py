"""Compiled loops over plain arrays. They write only to buffers that their caller made."""
