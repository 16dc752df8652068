"""`python -m keelhook.tools` is the `keelhook` command."""

from keelhook.tools.cli import main

if __name__ == "__main__":
    main()
