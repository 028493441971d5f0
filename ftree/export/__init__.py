"""Models as programs that run without ftree. `formats.py` lists them."""
