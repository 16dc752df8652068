"""`python -m keelhook.app` is the `keelhook` command."""

from keelhook.app.cli import main

if __name__ == "__main__":
    main()
