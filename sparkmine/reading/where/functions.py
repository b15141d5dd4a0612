"""The operators and functions of Spark SQL that need no Java, as functions of Arrow values.

Spark is the reference for what they mean. Whatever is not here, or not sure to mean the same, is
`Unsupported`, and goes to Spark. Dividing by zero gives null, as it does there without ANSI mode.
"""

import operator
import re
from collections.abc import Callable, Mapping
from datetime import datetime, timezone
from decimal import Decimal
from functools import partial, reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from sparkmine.reading.where import operations as ops
from sparkmine.reading.where.operations import Unsupported
from sparkmine.reading.where.parts import Node

__all__ = ["Unsupported", "compiled", "halves", "is_monotonic"]

Columns = Mapping[str, Any]
Term = Callable[[Columns], Any]

# By node: the function, and the arguments that it takes. A node with any other argument is unsupported.
_FUNCTIONS: dict[str, tuple[Callable[..., Any], str]] = {
    "Paren": (ops.same, "this"),
    "And": (pc.and_kleene, "this expression"),
    "Or": (pc.or_kleene, "this expression"),
    "Not": (pc.invert, "this"),
    "EQ": (partial(ops.compare, "equal"), "this expression"),
    "NEQ": (partial(ops.compare, "not_equal"), "this expression"),
    "GT": (partial(ops.compare, "greater"), "this expression"),
    "GTE": (partial(ops.compare, "greater_equal"), "this expression"),
    "LT": (partial(ops.compare, "less"), "this expression"),
    "LTE": (partial(ops.compare, "less_equal"), "this expression"),
    "NullSafeEQ": (ops.null_safe_equal, "this expression"),
    "Between": (ops.between, "this low high"),
    "In": (ops.is_in, "this expressions"),
    "Is": (ops.null_safe_equal, "this expression"),
    "Like": (partial(ops.like, False), "this expression"),
    "ILike": (partial(ops.like, True), "this expression"),
    "Add": (partial(ops.arithmetic, "add"), "this expression"),
    "Sub": (partial(ops.arithmetic, "subtract"), "this expression"),
    "Mul": (partial(ops.arithmetic, "multiply"), "this expression"),
    "Div": (ops.divide, "this expression"),
    "IntDiv": (ops.divide_whole, "this expression"),
    "Mod": (ops.remainder, "this expression"),
    "Neg": (pc.negate_checked, "this"),
    "Abs": (pc.abs_checked, "this"),
    "Floor": (partial(ops.to_whole, "floor"), "this"),
    "Ceil": (partial(ops.to_whole, "ceil"), "this"),
    "Round": (ops.round_half_up, "this decimals"),
    "Coalesce": (ops.coalesce, "this expressions"),
    "If": (ops.choose, "this true false"),
    "Lower": (pc.utf8_lower, "this"),
    "Upper": (ops.upper, "this"),
    "Length": (pc.utf8_length, "this"),
    "Substring": (ops.substring, "this start length"),
    "Left": (ops.left, "this expression"),
    "Right": (ops.right, "this expression"),
    "Concat": (ops.concat, "expressions"),
    "DPipe": (ops.concat, "this expression"),
    "StartsWith": (partial(ops.with_text, "starts_with"), "this expression"),
    "EndsWith": (partial(ops.with_text, "ends_with"), "this expression"),
    "Contains": (partial(ops.with_text, "match_substring"), "this expression"),
    "Replace": (ops.replace, "this expression replacement"),
    "TsOrDsToDate": (ops.to_date, "this"),
    "TimeStrToTime": (ops.to_time, "this"),
    "TsOrDsAdd": (ops.add_days, "this expression"),
    "DateDiff": (ops.days_between, "this expression"),
    "AddMonths": (ops.add_months, "this expression"),
    "LastDay": (ops.last_day, "this"),
    "isnull": (pc.is_null, "expressions"),
    "isnotnull": (pc.is_valid, "expressions"),
}
_TIME_PARTS = {
    "year": "year",
    "quarter": "quarter",
    "month": "month",
    "week": "iso_week",
    "weekofyear": "iso_week",
    "day": "day",
    "dayofmonth": "day",
    "dayofyear": "day_of_year",
    "dayofweek": "sunday_one",
    "weekday": "day_of_week",
    "hour": "hour",
    "minute": "minute",
}
_CASTS: dict[str, Callable[..., Any]] = {
    "DATE": ops.to_date,
    "TIMESTAMP": ops.to_time,
    "TIMESTAMPTZ": ops.to_time,
    "DOUBLE": ops.to_double,
    "INT": partial(ops.to_whole, "trunc"),
    "BIGINT": partial(ops.to_whole, "trunc"),
    "TEXT": ops.to_text,
}
_TRIMS = {None: "utf8_trim", "LEADING": "utf8_ltrim", "TRAILING": "utf8_rtrim"}
_DATE_CODES = re.compile(r"(%[YmdHM]|[-/: ])+")


def compiled(tree: Node, types: Mapping[str, pa.DataType], zone: str) -> Term:
    """A function from columns of these types to whether each row passes. It is tried on nulls at once."""
    try:
        term = _term(tree, zone)
        outcome = term({name: pa.nulls(1, kind) for name, kind in types.items()})
    except (pa.ArrowException, ValueError, TypeError, AttributeError) as error:
        raise Unsupported from error
    if not pa.types.is_boolean(outcome.type):
        raise Unsupported
    return term


def halves(tree: Node) -> list[Node]:
    """Conditions that together mean the same: a range as its two ends, and anything else as it is."""
    if isinstance(tree, exp.Between) and isinstance(tree.this, exp.Column) and not tree.args.get("symmetric"):
        return [tree.this >= tree.args["low"], tree.this <= tree.args["high"]]
    return [tree]


def is_monotonic(tree: Node) -> bool:
    is_ordering = isinstance(tree, exp.GT | exp.GTE | exp.LT | exp.LTE)
    return is_ordering and isinstance(tree.this, exp.Column) and not tree.expression.find(exp.Column)


def _term(node: Node, zone: str) -> Term:
    if isinstance(node, exp.Column):
        return partial(ops.column, node.name, zone)
    if (value := _constant(node, zone)) is not None:
        return partial(ops.constant, value)
    function, arguments = _function(node)
    term: Term = partial(ops.call, function, [_term(each, zone) for each in arguments])
    return partial(ops.call, pc.invert, [term]) if node.args.get("negate") else term


def _constant(node: Node, zone: str) -> Any:
    if isinstance(node, exp.Literal):
        if node.is_string:
            return pa.scalar(node.name)
        if node.name.removeprefix("-").isdecimal():
            return pa.scalar(int(node.name)) if int(node.name) < 2**63 else pa.scalar(Decimal(node.name))
        return pa.scalar(float(node.name) if "e" in node.name.lower() else Decimal(node.name))
    if isinstance(node, exp.Boolean | exp.Null):
        return pa.scalar(node.to_py())
    if isinstance(node, exp.Interval):
        return ops.Interval.of(int(node.this.to_py()), node.text("unit").lower().removesuffix("s"))
    if isinstance(node, exp.CurrentDate | exp.CurrentTimestamp) or _name(node) == "now":
        now = pc.local_timestamp(pa.scalar(datetime.now(timezone.utc), pa.timestamp("us", zone)))
        return ops.to_date(now) if isinstance(node, exp.CurrentDate) else now
    return None


def _function(node: Node) -> tuple[Callable[..., Any], list[Node]]:
    name = _name(node)
    if isinstance(node, exp.Case):
        return _function(_as_ifs(node))
    if isinstance(node, exp.Cast) and node.to.this.name in _CASTS and not node.to.expressions:
        return _CASTS[node.to.this.name], [node.this]
    if isinstance(node, exp.Trim) and not node.expression:
        return partial(ops.trim, _TRIMS[node.args.get("position")]), [node.this]
    if isinstance(node, exp.Extract) and node.name.lower() in _TIME_PARTS:
        return partial(ops.time_part, _TIME_PARTS[node.name.lower()]), [node.expression]
    if name.lower() in (*_TIME_PARTS, "second"):  # unlike this function, `extract` keeps a second's fraction
        part = _TIME_PARTS.get(name.lower(), "second")
        return partial(ops.time_part, part), node.expressions or [node.this]
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
        return partial(ops.truncate, node.text("unit").lower(), isinstance(node, exp.DateTrunc)), [node.this]
    if isinstance(node, exp.TimeToStr) and _DATE_CODES.fullmatch(
        codes := node.text("format").replace("strict", "")
    ):
        return partial(ops.format_time, codes), [node.this]
    if name not in _FUNCTIONS or (isinstance(node, exp.TsOrDsAdd) and node.text("unit").upper() != "DAY"):
        raise Unsupported
    function, keys = _FUNCTIONS[name]
    given = {key for key, value in node.args.items() if isinstance(value, exp.Expression | list) and value}
    if given - {*keys.split(), *["unit"] * isinstance(node, exp.TsOrDsAdd)}:
        raise Unsupported
    arguments = [node.args[key] for key in keys.split() if key in given]
    return function, reduce(
        operator.iadd, (each if isinstance(each, list) else [each] for each in arguments), []
    )


def _as_ifs(case: exp.Case) -> Node:
    otherwise = case.args.get("default") or exp.Null()
    for branch in reversed(case.args["ifs"]):
        test = case.this.eq(branch.this) if case.this else branch.this.copy()
        otherwise = exp.If(this=test, true=branch.args["true"].copy(), false=otherwise.copy())
    return otherwise


def _name(node: Node) -> str:
    return node.name.lower() if isinstance(node, exp.Anonymous) else type(node).__name__
