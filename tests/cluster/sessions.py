"""Spark's settings for the stack, and copying files to its stores."""

from importlib.metadata import version
from xml.etree import ElementTree

from tests.cluster.stack import s3
from tests.cluster.stack.hadoop import HDFS
from tests.cluster.stack.places import HOST, jars
from tests.deployment.tools import ROOT, SPARK_HOME

_POM = ElementTree.parse(ROOT / "tests" / "cluster" / "stack" / "pom.xml")
IS_ICEBERGS_SPARK = version("pyspark") == _POM.findtext(".//{*}iceberg.spark.version")
STORES = {"hdfs": HDFS, "s3": f"s3a://{s3.BUCKET}"}

ON_LOOPBACK = {"spark.driver.bindAddress": HOST, "spark.driver.host": HOST, "spark.ui.enabled": "false"}
CONNECTORS = {
    # Spark's jars come first, since the connectors bring other versions of some.
    "spark.driver.extraClassPath": f"{SPARK_HOME}/jars/*:{jars('connectors')}",
    **{f"spark.hadoop.{key}": value for key, value in s3.s3a_settings().items()},
    # Closing a file on HDFS otherwise often sleeps for 400 ms.
    "spark.hadoop.dfs.client.block.write.locateFollowingBlock.initial.delay.ms": "10",
    "spark.hadoop.dfs.client.block.write.locateFollowingBlock.retries": "12",
}
DELTA = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.databricks.delta.snapshotPartitions": "1",  # for speed alone
}


def iceberg_settings(warehouse):
    return {
        "spark.driver.extraClassPath": jars("iceberg"),
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.lake.type": "hadoop",
        "spark.sql.catalog.lake.warehouse": str(warehouse),
    }


def as_flags(settings):
    return [f"--conf={key}={value}" for key, value in settings.items()]


def upload(session, local, url):
    system, path = _opened(session, url)
    system.copyFromLocalFile(False, True, session._jvm.org.apache.hadoop.fs.Path(local.as_uri()), path)
    return url


def delete(session, url):
    system, path = _opened(session, url)
    system.delete(path, True)


def names_in(session, url):
    """The files in a folder, and the folders that hold some. SeaweedFS lists an emptied one for a while."""
    system, path = _opened(session, url)
    files, names = system.listFiles(path, True), set()
    while files.hasNext():
        names.add(files.next().getPath().toString().removeprefix(f"{url}/").partition("/")[0])
    return sorted(names)


def _opened(session, url):
    path = session._jvm.org.apache.hadoop.fs.Path(url)
    return path.getFileSystem(session._jsc.hadoopConfiguration()), path
