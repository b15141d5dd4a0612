"""spark-submit jobs/mine.py INPUT... --output DIR, with any flag of `sparkmine mine`."""

import sys

from sparkmine.cli import main

if __name__ == "__main__":
    main(["mine", *sys.argv[1:]])
