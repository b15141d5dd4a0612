"""`sparkmine warm-up`: do once what every command would otherwise do as it starts."""

import subprocess
import sys
import tempfile
from pathlib import Path

import click

from sparkmine.cli import machine
from sparkmine.cli.display import note

_RUN = (
    "mine till.csv --basket-col=receipt --item-col=sku --name-col=sku --quantity-col=units --group-by=store"
    " --where=units>0 --taxonomy=taxonomy.parquet --min-count=1 --prune-redundant --max-p-value=1"
    " --master=local[2] --verbose"
)


@click.command()
def command() -> None:
    """Archive the classes that Spark loads, so that later commands on this machine start sooner.

    It takes about a minute and 200 MB of cache. Run it again after upgrading Java or Spark.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    archive = machine.class_archive()
    if archive is None:
        raise click.ClickException("there is no cache folder to write to: set NUMBA_CACHE_DIR")
    note("Mining two baskets, and archiving the classes that Spark loads. This takes about a minute.")
    with tempfile.TemporaryDirectory(dir=archive.parent) as folder:
        Path(folder, "till.csv").write_text("store,receipt,sku,units\n" + "1,1,a,1\n1,1,b,1\n1,2,a,1\n" * 2)
        pq.write_table(pa.table({"item": ["a"], "parent": ["c"]}), Path(folder, "taxonomy.parquet"))
        java = f"--conf=spark.driver.extraJavaOptions={machine.COLLECTOR} -XX:ArchiveClassesAtExit=draft"
        # The JVM shares these pipes, and writes the archive as it exits. So this waits for that too.
        call = [sys.executable, "-m", "sparkmine", *_RUN.split(), java]
        run = subprocess.run(call, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
        if run.returncode or not Path(folder, "draft").exists():
            reason = run.stderr.strip().rpartition("\n")[2].removeprefix("sparkmine: error: ")
            raise click.ClickException(f"Java wrote no archive: {reason}")
        Path(folder, "draft").replace(archive)
    note(f"Wrote {archive}")
