"""`sparkmine mine` for spark-submit, which takes a script and not a module."""

import sys

from sparkmine.cli import run

# Some hosted services take any call of sys.exit for a failure, even with 0.
if __name__ == "__main__" and (status := run(["mine", *sys.argv[1:]])):
    sys.exit(status)
