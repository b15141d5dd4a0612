import random
import shutil
from pathlib import Path

import pytest

from tests.deployment.tools import ROOT, SPARKMINE, rows_in, run

SPARK = ["--engine", "spark"]


@pytest.fixture(scope="session")
def job(tmp_path_factory):
    """The arguments of a job that needs every pass, on baskets in four files."""
    folder, chance = tmp_path_factory.mktemp("baskets"), random.Random(5)
    for part in range(4):
        baskets = (
            [f"p{item}" for item in range(30) if chance.random() < 1 / (1.5 + item)] for _ in range(3000)
        )
        (folder / f"{part}.csv").write_text("".join(",".join(items or ["p0"]) + "\n" for items in baskets))
    return [folder, "--min-support", "0.04", "--partitions", "4", "--strategy", "partition", *SPARK]


@pytest.fixture(scope="session")
def local_run(tmp_path_factory, job):
    """A clean local run of the job, with its result in `out`."""
    folder = tmp_path_factory.mktemp("local")
    # Whatever Python the shell names, local workers must use the driver's.
    process = run(*SPARKMINE, "mine", *job, "--output", "out", cwd=folder, PYSPARK_PYTHON="/no/such/python")
    return process, folder


@pytest.fixture(scope="session")
def clean_rows(local_run):
    rows = rows_in(local_run[1] / "out")
    assert len(rows["rules"]) > 10
    return rows


@pytest.fixture(scope="session")
def zipped(tmp_path_factory):
    """sparkmine as `--py-files` takes it."""
    return Path(shutil.make_archive(tmp_path_factory.mktemp("zip") / "sparkmine", "zip", ROOT, "sparkmine"))
