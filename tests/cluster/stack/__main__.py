"""python -m tests.cluster.stack start|stop"""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.cluster.stack import hadoop, postgres, processes, s3
from tests.cluster.stack.places import RUNNING

PARTS = (s3, postgres, hadoop)


def start():
    if processes.servers():
        raise SystemExit("the stack is running already: `.ci/cluster stop` ends it")
    stop()  # clears away one that died
    folder = Path(tempfile.mkdtemp(prefix="sparkmine-stack-"))
    folder.chmod(0o711)  # PostgreSQL may run as another user
    RUNNING.symlink_to(folder)
    try:
        for part in PARTS:
            part.start()
        for part in PARTS:
            part.wait()
        if addresses := processes.exposed(processes.servers().values()):
            raise SystemExit(f"the stack listens beyond loopback: {addresses}")
    except BaseException:
        stop()
        raise
    print(f"The stack is up. Its logs are in {RUNNING}")


def stop():
    if RUNNING.is_symlink():
        processes.end_all()
        shutil.rmtree(RUNNING.resolve(), ignore_errors=True)
        RUNNING.unlink()


if __name__ == "__main__":
    {"start": start, "stop": stop}[sys.argv[1]]()
