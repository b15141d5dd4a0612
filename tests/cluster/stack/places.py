"""Where the stack's files and ports are."""

import os
from pathlib import Path

HOST = "127.0.0.1"
CACHE = Path(os.environ.get("SPARKMINE_STACK_CACHE") or Path.home() / ".cache" / "sparkmine-cluster")
RUNNING = CACHE / "running"  # while the stack is up, a link to the folder of its settings, data and logs

# Below the range that the system hands out to clients, even where SeaweedFS adds 10,000 for gRPC.
_FIRST_PORT = int(os.environ.get("SPARKMINE_STACK_PORT", "21000"))
HDFS_PORT, YARN_PORT, YARN_SCHEDULER_PORT, YARN_TRACKER_PORT, YARN_WEB_PORT = (
    _FIRST_PORT + offset for offset in range(5)
)
S3_PORT, S3_MASTER_PORT, S3_VOLUME_PORT, S3_FILER_PORT = (_FIRST_PORT + offset for offset in range(10, 14))
POSTGRES_PORT = _FIRST_PORT + 20


def jars(name):
    """A class path entry for a profile of pom.xml."""
    return f"{CACHE / 'jars' / name}/*"
