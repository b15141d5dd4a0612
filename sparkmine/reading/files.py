"""The files behind some paths, as Spark lists them on whatever file system it reaches."""

from collections.abc import Sequence
from functools import cached_property

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, DataFrameReader, SparkSession

from sparkmine import urls
from sparkmine.errors import InputError
from sparkmine.reading import paths


class Files:
    def __init__(self, spark: SparkSession, given: Sequence[str], read_options: dict[str, str]) -> None:
        self.spark, self.given, self.read_options = spark, given, read_options
        self.globs = [paths.for_spark(path) for path in given]
        more = f" (and {len(given) - 1} more)" if len(given) > 1 else ""
        self.name = urls.redact(given[0]) + more

    @cached_property
    def uris(self) -> list[str]:
        """Every file, in folders to any depth, but for those whose names start with `_` or `.`."""
        uris = sorted(self._all_as_text.inputFiles())
        if not uris:
            raise InputError(f"{self.name} holds no files (Spark passes over names that start with _ or .)")
        return uris

    def reader(self) -> DataFrameReader:
        """Spark either makes columns of `key=value` folders or looks into other folders, but never both."""
        is_partitioned = any(map(paths.partition_values, self.uris))
        return self.spark.read.option("recursiveFileLookup", not is_partitioned).options(**self.read_options)

    def as_text(self, uris: Sequence[str], *, whole: bool = False) -> DataFrame:
        """Some of the files as lines. Listing many files by name costs a job, so that is the last resort."""
        if len(uris) == len(self.uris):
            return self._read_text(self.globs, whole) if whole else self._all_as_text
        return self._read_text([paths.literal(uri) for uri in uris], whole)

    @cached_property
    def _all_as_text(self) -> DataFrame:
        try:
            frame = self._read_text(self.globs, whole=False)
            _ = frame.schema  # Spark Connect checks nothing until asked
        except AnalysisException as error:
            if "PATH_NOT_FOUND" not in str(error):
                raise
            lost = [path for path in self.given if urls.redact(path).lstrip("./") in str(error)]
            raise paths.missing(max(lost or self.given, key=len)) from None
        return frame

    def _read_text(self, globs: list[str], whole: bool) -> DataFrame:
        reader = self.spark.read.options(**self.read_options)
        return reader.text(globs, wholetext=whole, recursiveFileLookup=True)
