"""The command line: the only part of ftree that prints or exits."""
