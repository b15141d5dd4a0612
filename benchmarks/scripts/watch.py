"""Run a command, and print its seconds, its peak bytes and its output as JSON.

On Linux a child's peak starts at its parent's size, so the parent must be as small as this.
"""

import json
import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    output = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True, check=True).stdout
    seconds = time.perf_counter() - start
    print(json.dumps([seconds, 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, output]))
