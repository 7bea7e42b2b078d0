import sys

from partialcredit.cli import main

if __name__ == "__main__":
    sys.exit(main())
