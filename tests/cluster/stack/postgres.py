"""PostgreSQL, with one user who needs a password."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.cluster.stack.places import HOST, POSTGRES_PORT, RUNNING
from tests.cluster.stack.processes import has_logged, launch, wait_for

URL = f"jdbc:postgresql://{HOST}:{POSTGRES_PORT}/postgres"
USER, PASSWORD = "analyst", "made-up-password"


def start():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
    owner = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    folder = RUNNING.resolve() / "postgres"
    folder.mkdir()
    if owner:
        shutil.chown(folder, owner)
    (folder / "password").write_text(PASSWORD)
    create = [programs / "initdb", "data", "--no-sync", "--encoding=UTF8", "--locale=C"]
    create += [f"--username={USER}", "--pwfile=password", "--auth=scram-sha-256"]
    subprocess.run(create, cwd=folder, user=owner, check=True, stdout=subprocess.DEVNULL)
    serve = [programs / "postgres", "-D", folder / "data", "-h", HOST, "-p", POSTGRES_PORT, "-k", ""]
    # Shared memory in files goes with the folder, however the server ends.
    launch("postgres", [*serve, "-c", "dynamic_shared_memory_type=mmap"], user=owner)


def wait():
    wait_for("postgres", has_logged("postgres", "ready to accept connections"))
