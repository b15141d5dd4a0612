"""HDFS and YARN: Apache Hadoop's four daemons, each in a JVM of its own."""

import shutil
import subprocess
from pathlib import Path
from xml.sax.saxutils import escape

from tests.cluster.stack import places
from tests.cluster.stack.places import HOST, RUNNING
from tests.cluster.stack.processes import has_logged, launch, wait_for

HDFS = f"hdfs://{HOST}:{places.HDFS_PORT}"
CONF = RUNNING / "hadoop"
CONTAINER_LOGS = RUNNING / "containers"

_ANY_PORT = f"{HOST}:0"
_DAEMONS = {
    "namenode": "hdfs.server.namenode.NameNode",
    "datanode": "hdfs.server.datanode.DataNode",
    "resourcemanager": "yarn.server.resourcemanager.ResourceManager",
    "nodemanager": "yarn.server.nodemanager.NodeManager",
}
_LOGGING = """log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d %p %c{1}: %m%n
"""


def start():
    _configure()
    subprocess.run([*_java("namenode"), "-format", "-nonInteractive"], check=True, stdout=subprocess.DEVNULL)
    java_home = Path(shutil.which("java")).resolve().parents[1]
    for name in _DAEMONS:
        launch(name, _java(name), JAVA_HOME=str(java_home))


def wait():
    wait_for("namenode", has_logged("namenode", "NameNode RPC up"))
    wait_for("datanode", has_logged("datanode", "Successfully sent block report"))
    wait_for("resourcemanager", has_logged("resourcemanager", "Transitioned to active state"))
    wait_for("nodemanager", has_logged("nodemanager", "Registered with ResourceManager"))


def _java(daemon):
    return [
        *("java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
        *("-Djava.net.preferIPv4Stack=true", "--add-opens=java.base/java.lang=ALL-UNNAMED"),
        *("-cp", f"{CONF}:{places.jars('hadoop')}", f"org.apache.hadoop.{_DAEMONS[daemon]}"),
    ]


def _configure():
    # The daemons want their web pages on the class path, and the Maven artifacts leave those of HDFS out.
    for name in ("hdfs", "datanode", "static"):
        (CONF / "webapps" / name).mkdir(parents=True)
    (CONF / "log4j.properties").write_text(_LOGGING)
    _write("core-site", {"fs.defaultFS": HDFS, "hadoop.tmp.dir": RUNNING.resolve() / "hadoop-data"})
    _write(
        "hdfs-site",
        {
            "dfs.replication": 1,
            "dfs.namenode.http-address": _ANY_PORT,
            "dfs.datanode.hostname": HOST,
            **{f"dfs.datanode.{name}": _ANY_PORT for name in ("address", "http.address", "ipc.address")},
        },
    )
    _write(
        "yarn-site",
        {
            "yarn.resourcemanager.hostname": HOST,
            "yarn.resourcemanager.address": f"{HOST}:{places.YARN_PORT}",
            "yarn.resourcemanager.scheduler.address": f"{HOST}:{places.YARN_SCHEDULER_PORT}",
            "yarn.resourcemanager.resource-tracker.address": f"{HOST}:{places.YARN_TRACKER_PORT}",
            "yarn.resourcemanager.webapp.address": f"{HOST}:{places.YARN_WEB_PORT}",
            "yarn.resourcemanager.admin.address": _ANY_PORT,
            "yarn.resourcemanager.connect.retry-interval.ms": 500,
            "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 200,
            "yarn.nodemanager.hostname": HOST,
            **{f"yarn.nodemanager.{name}address": _ANY_PORT for name in ("", "localizer.", "webapp.")},
            "yarn.nodemanager.log-dirs": CONTAINER_LOGS.resolve(),
            "yarn.nodemanager.resource.memory-mb": 12288,
            "yarn.nodemanager.vmem-check-enabled": "false",  # a JVM reserves far more than it uses
            "yarn.nodemanager.disk-health-checker.enable": "false",  # a disk that is 90% full will do
            "yarn.scheduler.minimum-allocation-mb": 256,
        },
    )
    _write(
        "capacity-scheduler",
        {
            "yarn.scheduler.capacity.root.queues": "default",
            "yarn.scheduler.capacity.root.default.capacity": 100,
            "yarn.scheduler.capacity.maximum-am-resource-percent": 0.5,
        },
    )


def _write(name, settings):
    properties = "".join(
        f"  <property><name>{key}</name><value>{escape(str(value))}</value></property>\n"
        for key, value in settings.items()
    )
    (CONF / f"{name}.xml").write_text(f"<configuration>\n{properties}</configuration>\n")
