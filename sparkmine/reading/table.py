"""Rows with named columns: what every format gives, and every layout takes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sparkmine.errors import InputError
from sparkmine.reading.fields import DROPPED, SKIP_ADVICE, Drop, Field
from sparkmine.reading.options import InputOptions
from sparkmine.spark.columns import listed

SAMPLE_ROWS = 1000


class Table(Protocol):
    @property
    def name(self) -> str:
        """What to call the input in a message."""

    @property
    def columns(self) -> Sequence[str]: ...

    @property
    def drops(self) -> Sequence[Drop]:
        """The reasons for which the format itself may drop rows."""

    def select(self, fields: Mapping[str, Field], keys: Sequence[str] = ()) -> DataFrame:
        """The rows that meet `--where`: a column for each field, and `DROPPED`.

        Where it pays, rows that agree on the fields in `keys` may come as one, with arrays for any other
        fields. A `RUN_LENGTH` column then says so.
        """

    def sample(self, columns: Sequence[str]) -> list[Sequence[Any]]:
        """The first rows of some columns."""

    def item_names(self) -> DataFrame | None:
        """The names that the format itself gives to items."""


def bad_row(options: InputOptions, *message: Column | str) -> Column:
    """The `DROPPED` value of a bad row: a mark if such rows are skipped, or else an error in the task."""
    if options.skip_bad_rows:
        return F.lit(Drop.BAD_ROW.value)
    parts = (f"{InputError.__module__}.{InputError.__name__}: ", *message, f": {SKIP_ADVICE}\n")
    return F.raise_error(F.concat_ws("", *(F.lit(part) for part in parts)))


def file_name() -> Column:
    return F.regexp_replace("_metadata.file_path", "^file:(//)?|(?<=://)[^/]*@", "")


def filter_rows(frame: DataFrame, condition: str, columns: Sequence[str], *, keep_unread: bool) -> DataFrame:
    """Rows that could not be read stay, to be counted: nobody knows whether they meet the condition."""
    with _checking_where(columns):
        test = F.expr(condition)
        kept = frame.filter(test | (F.col(DROPPED) <= Drop.BAD_ROW.value) if keep_unread else test)
        _ = kept.selectExpr("1").schema  # Spark Connect checks nothing until asked
    return kept


@contextmanager
def _checking_where(columns: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except (AnalysisException, ParseException) as error:
        cause = str(error).strip().partition("\n")[0].partition(" Did you mean")[0].partition(" SQLSTATE")[0]
        advice = "text goes in 'quotes' and a column name with blanks in `backticks`"
        raise InputError(f"--where: {cause} The columns are {listed(columns)}; {advice}") from None
