"""The example DAG, in real Airflow."""

import json

import pytest

from tests.cluster.stack.places import CACHE
from tests.deployment.tools import ROOT, run

pytestmark = pytest.mark.cluster

DESCRIBE = """
import json, sys
from airflow.dag_processing.dagbag import DagBag

bag = DagBag(sys.argv[1])
assert not bag.import_errors, bag.import_errors
(dag,) = bag.dags.values()
(task,) = dag.tasks
hook = task._get_hook()
command = hook._build_spark_submit_command(task.application)
print(json.dumps({"schedule": dag.schedule, "command": command}))
"""


def test_airflow_loads_the_dag_and_would_submit_the_weekly_job_to_yarn(tmp_path):
    process = run(
        *(CACHE / "airflow" / "bin" / "python", "-c", DESCRIBE, ROOT / "examples" / "airflow_dag.py"),
        cwd=tmp_path,
        AIRFLOW_HOME=tmp_path,
        AIRFLOW__CORE__LOAD_EXAMPLES="false",
        AIRFLOW_CONN_SPARK_DEFAULT=json.dumps({"conn_type": "spark", "host": "yarn"}),
    )
    dag = json.loads(process.stdout.splitlines()[-1])
    command = " ".join(dag["command"])

    assert dag["schedule"] == "0 2 * * 1"
    assert command.startswith("spark-submit --master yarn ")
    assert "--archives /opt/sparkmine/environment.tar.gz#environment" in command
    assert command.endswith("/opt/sparkmine/jobs/mine.py --config /etc/sparkmine/weekly.toml")
