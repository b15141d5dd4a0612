import re
import shutil
import sys

import pytest

from sparkmine import __version__
from tests.deployment.tools import DRIVERS, ROOT, SPARK_SUBMIT, python_without, run

pytestmark = pytest.mark.slow


def python_with_sparkmine(folder, *absent):
    python = python_without(folder, *absent)
    return python, shutil.copytree(ROOT / "sparkmine", next(folder.glob("lib/*/site-packages")) / "sparkmine")


def test_a_missing_dependency_and_another_version_are_named(tmp_path):
    pythons = [python_with_sparkmine(tmp_path / f"no {name}", name)[0] for name in ("numba", "pyarrow")]
    older, package = python_with_sparkmine(tmp_path / "older")
    (package / "__init__.py").write_text("__version__ = '0.0.1'")
    shutil.rmtree(package / "passes")

    driver = [DRIVERS / "with_other_pythons.py", *pythons, older]
    process = run(*SPARK_SUBMIT, "--master", "local", *driver, cwd=tmp_path, PYSPARK_PYTHON=sys.executable)

    assert re.findall(r"refused: (.*): ship", process.stdout) == [
        "an executor's Python lacks numba",
        "an executor's Python lacks pyarrow",
        f"an executor has sparkmine 0.0.1 and the driver has {__version__}",
    ]
