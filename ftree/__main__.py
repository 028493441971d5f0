"""`python -m ftree` is the `ftree` command."""

from ftree.cli.app import main

if __name__ == "__main__":
    main()
