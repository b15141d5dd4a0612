"""What `mine` returns: itemsets, rules and the manifest that says how they came about."""

import json
import os
import uuid
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from sparkmine.report import MAX_RULES
from sparkmine.spark.frames import to_frame
from sparkmine.storage.locations import PathLike
from sparkmine.storage.publishing import checked_output, publish
from sparkmine.storage.saved import FORMAT_VERSION, Manifest, open_saved
from sparkmine.urls import redact
from sparkmine.using.selection import Selection


class Result:
    """The answer of one run. It lives at the driver as Arrow tables, which become DataFrames on first use."""

    def __init__(self, spark: SparkSession, manifest: Mapping[str, Any], tables: Mapping[str, pa.Table]):
        self.spark = spark
        self.manifest = _as_saved({**manifest, "tables": list(tables)})
        self._tables = dict(tables)

    def __repr__(self) -> str:
        counts = ", ".join(f"{len(table):,} {name}" for name, table in self._tables.items())
        return f"<sparkmine.Result: {counts}>"

    def _repr_html_(self) -> str:
        from sparkmine.report.notebook import summary_html

        return summary_html(self)

    @cached_property
    def itemsets(self) -> DataFrame:
        return to_frame(self.spark, self.table("itemsets"))

    @cached_property
    def rules(self) -> DataFrame:
        return to_frame(self.spark, self.table("rules"))

    @cached_property
    def groups(self) -> DataFrame | None:
        """Each group's number of baskets and its threshold, if the run had `group_by`."""
        return to_frame(self.spark, self.table("groups")) if "groups" in self._tables else None

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes."""
        return list(self._tables)

    def table(self, name: str) -> pa.Table:
        """`itemsets`, `rules` or `groups` as an Arrow table, with no Spark job."""
        return self._tables[name]

    def recommend(
        self,
        carts: DataFrame,
        k: int | None = 5,
        *,
        items_col: str | None = None,
        output_col: str = "recommendations",
    ) -> DataFrame:
        """`carts`, each with the best `k` items that it lacks and the rules behind them."""
        from sparkmine.using.recommending import recommend

        return recommend(self, carts, k, items_col, output_col)

    def evaluate(self, baskets: DataFrame, *, items_col: str | None = None) -> DataFrame:
        """These rules, with the counts and measures that they have in other baskets."""
        from sparkmine.using.evaluation import evaluate

        return evaluate(self, baskets, items_col)

    def report(
        self, path: PathLike, overwrite: bool = False, *, title: str | None = None, max_rules: int = MAX_RULES
    ) -> None:
        """Write an HTML report that works offline, to a file on this machine."""
        from sparkmine.report.page import write_report

        write_report(self, os.fspath(path), overwrite, title, Selection(), max_rules)

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Write Parquet tables and a manifest to a new folder or, with `overwrite`, over an older result."""
        inputs = self.manifest.get("input", {}).get("paths", ())
        folder = checked_output(path, overwrite, inputs, self.spark)
        publish(folder, self.manifest, self._tables, overwrite)


def load(spark: SparkSession, path: PathLike) -> Result:
    """A saved result, read whole, so that publishing over it later changes nothing here."""
    saved = open_saved(path, spark)
    return Result(spark, saved.manifest, {name: saved.table(name) for name in saved.tables})


def _as_saved(manifest: Manifest) -> Manifest:
    """The manifest as manifest.json holds it: plain JSON values, and URLs without their credentials."""
    manifest = {"format_version": FORMAT_VERSION, "run_id": uuid.uuid4().hex, **manifest}
    manifest = json.loads(json.dumps(manifest, default=_plain))
    source, options = manifest.get("input", {}), manifest.get("options", {})
    if source.get("paths"):
        source["paths"] = [redact(path) for path in source["paths"]]
    if options.get("scratch_dir"):
        options["scratch_dir"] = redact(options["scratch_dir"])
    return manifest


def _plain(value: Any) -> Any:
    """NumPy's numbers as numbers; dates, decimals and the other kinds of item as text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
