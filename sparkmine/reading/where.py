"""Just enough reading of a `--where` condition to see which columns it uses, and as what.

Spark parses and evaluates the condition. But text has no types, and compared as text, 9 is above 10.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sparkmine.errors import InputError
from sparkmine.naming import matches
from sparkmine.reading.fields import Field, Kind

_TOKEN = re.compile(
    r"""[rR]?'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`(?:[^`]|``)*`|\d+\.?\d*(?:[eE][-+]?\d+)?\w*|\.\d+|\w+"""
    r"|<=>|[<>!=]=|<>|\|\||&&|\S",
    re.DOTALL,
)
_ORDERING = {"<", ">", "<=", ">=", "between"}
_COMPARISONS = _ORDERING | {"=", "==", "!=", "<>", "<=>", "in"}
_ARITHMETIC = {"+", "-", "*", "/", "%", "div"}
_KEYWORDS = {
    "and",
    "or",
    "not",
    "in",
    "is",
    "null",
    "like",
    "between",
    "case",
    "when",
    "then",
    "else",
    "end",
    "as",
}
_KINDS_OF_WORDS: dict[str, Kind] = {
    **dict.fromkeys(["abs", "ceil", "floor", "round", "mod", "pmod", "sign", "sqrt"], "number"),
    **dict.fromkeys(["int", "integer", "bigint", "long", "float", "double", "decimal"], "number"),
    **dict.fromkeys(
        ["date", "timestamp", "to_date", "to_timestamp", "current_date", "current_timestamp"], "time"
    ),
    **dict.fromkeys(["year", "quarter", "month", "weekofyear", "day", "dayofmonth", "dayofweek"], "time"),
    **dict.fromkeys(["dayofyear", "weekday", "hour", "minute", "now", "last_day", "add_months"], "time"),
    **dict.fromkeys(["date_add", "date_sub", "datediff", "date_format", "date_trunc", "trunc"], "time"),
    **dict.fromkeys(["extract", "date_part", "months_between", "make_date", "interval"], "time"),
}
_ISO_DATE = re.compile(r"""['"]\d{4}-\d\d?-\d\d?([ T].*)?['"]""")


class Condition(NamedTuple):
    """One of the parts that AND joins."""

    sql: str
    columns: frozenset[str]


class _Tokens:
    def __init__(self, sql: str) -> None:
        self.sql = sql
        self.found = list(_TOKEN.finditer(sql))

    def __getitem__(self, index: int) -> str:
        return self.found[index][0].lower() if 0 <= index < len(self.found) else ""

    def columns(self, columns: Sequence[str]) -> dict[int, str]:
        """The tokens that name a column. `date` in `date '2024-01-31'` or in `date(x)` does not."""
        named = {}
        for index, match in enumerate(self.found):
            word, after = match[0], self[index + 1]
            is_quoted = word[0] == "`"
            is_bare = (
                word.isidentifier() and self[index] not in _KEYWORDS and self[index - 1] not in ("as", ".")
            )
            is_other = after[:1] in ("(", "'", '"') or after == "from" or self[index - 2] == "interval"
            if is_quoted or (is_bare and not is_other):
                name = word[1:-1].replace("``", "`") if is_quoted else word
                if found := matches(name, columns):
                    named[index] = columns[found[0]]
        return named


def conditions(where: str | None, columns: Sequence[str]) -> list[Condition]:
    """The parts of a condition, so that those on partition folders can be applied before any reading."""
    if where is None:
        return []
    tokens = _Tokens(where)
    cuts: list[tuple[int, int]] = []
    depth, in_between = 0, False
    for index, match in enumerate(tokens.found):
        word = tokens[index]
        depth += (word in ("(", "case")) - (word in (")", "end"))
        if depth == 0 and word in ("or", "-"):  # a dash may start a comment
            if word == "or" or tokens[index + 1] == "-":
                cuts = []
                break
        elif depth == 0 and word in ("and", "between"):
            cuts += [match.span()] * (word == "and" and not in_between)
            in_between = word == "between"
    edges = [0, *(edge for cut in cuts for edge in cut), len(where)]
    parts = [where[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True)]
    return [Condition(part, frozenset(_Tokens(part).columns(columns).values())) for part in parts]


def typed(sql: str, columns: Sequence[str], kind_of: Callable[[str], Kind]) -> tuple[str, dict[str, Field]]:
    """The condition rewritten on typed fields, and those fields. `kind_of` says what a column looks like."""
    tokens = _Tokens(sql)
    fields = {}
    for index, column in reversed(tokens.columns(columns).items()):
        kind = _kind_in_use(tokens, index, column, kind_of)
        name = f"_where_{columns.index(column)}_{kind}"
        fields[name] = Field(column, kind)
        start, end = tokens.found[index].span()
        sql = sql[:start] + (f"CAST({name} AS TIMESTAMP)" if kind == "time" else name) + sql[end:]
    return sql, fields


def _kind_in_use(tokens: _Tokens, index: int, column: str, kind_of: Callable[[str], Kind]) -> Kind:
    before, after = tokens[index - 1], tokens[index + 1]
    if after == "as":
        return _KINDS_OF_WORDS.get(tokens[index + 2], "value")
    if before in _ARITHMETIC or after in _ARITHMETIC:
        return "time" if kind_of(column) == "time" else "number"
    operator, operand = _comparison(tokens, index)
    if operator is None:
        function = _enclosing_function(tokens, index)
        has_own_format = function.startswith("to_") and after == ","
        if function in ("coalesce", "nvl", "ifnull", "greatest", "least"):
            return kind_of(column)
        return "value" if has_own_format else _KINDS_OF_WORDS.get(function, "value")
    if re.fullmatch(r"\d{16,}l?", operand):
        raise InputError(f"--where cannot compare {column} exactly with so long a number: write '{operand}'")
    if re.match(r"\.?\d", operand):
        return "number"
    if _ISO_DATE.fullmatch(operand):
        return "time"
    if not operand.startswith(("'", '"')):
        looks_like = kind_of(column)
        is_timely = _KINDS_OF_WORDS.get(operand) == "time" and looks_like != "number"
        return "time" if is_timely else looks_like if operator in _ORDERING else "value"
    if operator in _ORDERING and kind_of(column) == "time":
        raise InputError(f"--where compares the dates in {column} with {operand}: write it like '2024-01-31'")
    is_numeral = re.fullmatch(r"-?[\d.]+", operand[1:-1])
    return "number" if operator in _ORDERING and is_numeral and kind_of(column) == "number" else "value"


def _comparison(tokens: _Tokens, index: int) -> tuple[str | None, str]:
    """The comparison that a column is one side of, and the nearest token of the other side."""
    position = index + 1 + (tokens[index + 1] == "not")
    if tokens[position] in _COMPARISONS:
        operand = position + 1
        while tokens[operand] in ("(", "-", "+"):
            operand += 1
        return tokens[position], tokens[operand]
    if tokens[index - 1] in _COMPARISONS:
        return tokens[index - 1], tokens[index - 2]
    if tokens[index - 1] == "and" and tokens[index - 3] == "between":
        return "between", tokens[index - 4]
    if tokens[index - 1] == "(" and tokens[index + 1] == ")" and not _enclosing_function(tokens, index):
        return "between", ""  # in brackets of its own, so go by what the column looks like
    return None, ""


def _enclosing_function(tokens: _Tokens, index: int) -> str:
    depth = 0
    for position in range(index - 1, -1, -1):
        depth += (tokens[position] == ")") - (tokens[position] == "(")
        if depth < 0:
            word = tokens[position - 1]
            return word if word.isidentifier() and word not in _KEYWORDS else ""
    return ""
