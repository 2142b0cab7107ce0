"""`python -m olgame`."""

from olgame.cli import main

if __name__ == "__main__":
    main()
