"""Spark SQL's operations on Arrow arrays and scalars. Times are those of the clock, with no zone."""

import re
from collections.abc import Callable, Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkmine.reading.values import TIME, is_numeric, is_time, parse_time

Value = Any  # an array, or a scalar

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 7 * 86_400}
_QUOTIENT_DIGITS = 10  # Spark divides decimals as decimals, so 0.3 / 3 is 0.1
_UNITS = {"yyyy": "year", "yy": "year", "mon": "month", "mm": "month", "dd": "day"}


class Unsupported(Exception):
    """Only Spark knows what this means."""


class Interval(NamedTuple):
    months: int
    seconds: int

    @classmethod
    def of(cls, number: int, unit: str) -> "Interval":
        if unit in ("month", "year"):
            return cls(number * (12 if unit == "year" else 1), 0)
        _require(unit in _SECONDS)
        return cls(0, number * _SECONDS[unit])


def column(name: str, zone: str, columns: Mapping[str, Value]) -> Value:
    values = columns[name]
    if pa.types.is_timestamp(values.type) and values.type.tz:
        return pc.local_timestamp(values.cast(pa.timestamp("us", zone)))
    return values


def constant(value: Value, columns: Mapping[str, Value]) -> Value:
    return value


def call(function: Callable[..., Value], terms: Sequence[Callable[..., Value]], columns: Any) -> Value:
    return function(*(term(columns) for term in terms))


def same(value: Value) -> Value:
    return value


def compare(name: str, left: Value, right: Value) -> Value:
    return pc.call_function(name, _alike(left, right))


def null_safe_equal(left: Value, right: Value) -> Value:
    if pa.types.is_null(right.type):
        return pc.is_null(left)
    return pc.coalesce(compare("equal", left, right), pc.and_(pc.is_null(left), pc.is_null(right)))


def between(value: Value, low: Value, high: Value) -> Value:
    return pc.and_kleene(compare("greater_equal", value, low), compare("less_equal", value, high))


def is_in(value: Value, *choices: Value) -> Value:
    return reduce(pc.or_kleene, (compare("equal", value, each) for each in choices))


def coalesce(*choices: Value) -> Value:
    return reduce(lambda first, second: pc.coalesce(*_alike(first, second)), choices)


def choose(test: Value, then: Value, otherwise: Value) -> Value:
    return pc.if_else(pc.fill_null(test, False), *_alike(then, otherwise))


def arithmetic(name: str, left: Value, right: Value) -> Value:
    if pa.types.is_temporal(left.type):
        _require(name != "multiply")
        sign = 1 if name == "add" else -1
        if not isinstance(right, Interval):
            _require(pa.types.is_integer(right.type))
            days = pc.multiply(right.cast(pa.int64()), sign * _SECONDS["day"])
            return _later(left, days).cast(left.type)
        moved = _later(_months_later(left, sign * right.months), pa.scalar(sign * right.seconds))
        return moved if right.seconds % _SECONDS["day"] else moved.cast(left.type)
    _require(is_numeric(left.type) and is_numeric(right.type))
    if pa.types.is_floating(left.type) or pa.types.is_floating(right.type):
        return pc.call_function(name, _alike(left, right))
    return pc.call_function(f"{name}_checked", [_widened(left), _widened(right)])


def divide(left: Value, right: Value) -> Value:
    quotient = pc.divide(to_double(left), _not_zero(to_double(right)))
    kinds = left.type, right.type
    is_decimal = any(map(pa.types.is_decimal, kinds)) and not any(map(pa.types.is_floating, kinds))
    return pc.round(quotient, _QUOTIENT_DIGITS) if is_decimal else quotient


def divide_whole(left: Value, right: Value) -> Value:
    return to_whole("trunc", divide(left, right))


def remainder(left: Value, right: Value) -> Value:
    _require(not pa.types.is_decimal(left.type))
    left, right = _alike(left, right)
    right = _not_zero(right)
    if pa.types.is_integer(left.type) and pa.types.is_integer(right.type):
        return pc.subtract(left, pc.multiply(pc.divide(left, right), right))
    return _with_numpy(np.fmod, to_double(left), to_double(right))


def to_whole(rounding: str, value: Value) -> Value:
    if pa.types.is_integer(value.type):
        return value
    return pc.call_function(rounding, [to_double(value)]).cast(pa.int64(), safe=False)


def round_half_up(value: Value, digits: Value = None) -> Value:
    """Spark rounds a double as it is written, so 1.005 gives 1.01. Python does that for distinct values."""
    places = 0 if digits is None else _constant(digits)
    if not pa.types.is_floating(value.type):
        return pc.round(_widened(value), places, round_mode="half_towards_infinity")
    distinct = value.dictionary_encode()
    step = Decimal(1).scaleb(-places)
    rounded = [
        float(Decimal(repr(each)).quantize(step, ROUND_HALF_UP)) if abs(each) < 1e15 else each
        for each in distinct.dictionary.to_pylist()
    ]
    return pa.array(rounded, pa.float64()).take(distinct.indices)


def to_double(value: Value) -> Value:
    _require(is_numeric(value.type))
    if pa.types.is_decimal(value.type):  # Arrow's own cast does not always give the nearest double
        value = value.cast(pa.string())
    return value.cast(pa.float64(), safe=False)


def to_text(value: Value) -> Value:
    _require(pa.types.is_string(value.type) or pa.types.is_integer(value.type) or value.type == pa.date32())
    return value.cast(pa.string())


def upper(text: Value) -> Value:
    return pc.utf8_upper(pc.replace_substring(text, "ß", "ss"))


def like(ignore_case: bool, text: Value, pattern: Value) -> Value:
    parts = re.findall(r"\\.|.", _constant(pattern), re.DOTALL)
    wild = {"%": ".*", "_": "."}
    regex = "".join(wild.get(part) or rf"\x{{{ord(part[-1]):x}}}" for part in parts)
    return pc.match_substring_regex(to_text(text), rf"(?s)^{regex}$", ignore_case=ignore_case)


def with_text(name: str, text: Value, part: Value) -> Value:
    return getattr(pc, name)(to_text(text), _constant(part))


def trim(name: str, text: Value) -> Value:
    return getattr(pc, name)(to_text(text), " ")


def substring(text: Value, start: Value, length: Value = None) -> Value:
    first = _constant(start) - (_constant(start) > 0)
    stop = None if length is None else first + max(0, _constant(length))
    return pc.utf8_slice_codeunits(to_text(text), first, 2**31 if stop is None or first < 0 <= stop else stop)


def left(text: Value, length: Value) -> Value:
    return substring(text, pa.scalar(1), length)


def right(text: Value, length: Value) -> Value:
    return substring(text, pa.scalar(-max(0, _constant(length))), length)


def concat(*texts: Value) -> Value:
    return pc.binary_join_element_wise(*map(to_text, texts), "")


def replace(text: Value, old: Value, new: Value = None) -> Value:
    _require(bool(_constant(old)))
    return pc.replace_substring(text, _constant(old), "" if new is None else _constant(new))


def to_time(value: Value) -> Value:
    if pa.types.is_string(value.type):
        text = _constant(value)
        _require(is_time(text) and bool(re.fullmatch(r"(\d{4}-\d\d?-\d\d?)?[ T]?(\d\d?:[\d:.]+)?", text)))
        return pa.scalar(parse_time(text)).cast(TIME)
    _require(pa.types.is_date(value.type) or pa.types.is_timestamp(value.type))
    return value.cast(TIME)


def to_date(value: Value) -> Value:
    return value if value.type == pa.date32() else pc.floor_temporal(to_time(value)).cast(pa.date32())


def time_part(name: str, value: Value) -> Value:
    if name == "sunday_one":
        return pc.day_of_week(to_time(value), count_from_zero=False, week_start=7)
    return getattr(pc, name)(to_time(value))


def add_days(value: Value, days: Value) -> Value:
    return arithmetic("add", to_date(value), days)


def add_months(value: Value, months: Value) -> Value:
    return to_date(_months_later(to_date(value), _constant(months)))


def days_between(end: Value, start: Value) -> Value:
    return pc.days_between(to_date(start), to_date(end))


def last_day(value: Value) -> Value:
    return add_days(add_months(truncate("month", True, value), pa.scalar(1)), pa.scalar(-1))


def truncate(unit: str, as_date: bool, value: Value) -> Value:
    unit = _UNITS.get(unit, unit)
    _require(unit in ("year", "quarter", "month", "week") or (not as_date and unit in _SECONDS))
    truncated = pc.floor_temporal(to_time(value), unit=unit)
    return to_date(truncated) if as_date else truncated


def format_time(codes: str, value: Value) -> Value:
    return pc.strftime(to_time(value), codes)


def _alike(left: Value, right: Value) -> list[Value]:
    """Both in the type in which Spark compares them."""
    kinds = left.type, right.type
    if kinds[0] == kinds[1]:
        return [left, right]
    if any(map(pa.types.is_null, kinds)):
        kind = kinds[1] if pa.types.is_null(kinds[0]) else kinds[0]
        return [left.cast(kind), right.cast(kind)]
    if any(map(pa.types.is_temporal, kinds)):
        convert = to_time if any(map(pa.types.is_timestamp, kinds)) else to_date
        return [convert(left), convert(right)]
    left, right = _as_number(left), _as_number(right)
    if pa.types.is_floating(left.type) or pa.types.is_floating(right.type):
        return [to_double(left), to_double(right)]
    return [_widened(left), _widened(right)]


def _as_number(value: Value) -> Value:
    """Spark reads '7' as a number beside one."""
    if pa.types.is_string(value.type):
        _require(bool(re.fullmatch(r"-?\d{1,18}", _constant(value))))
        return pa.scalar(int(_constant(value)))
    _require(is_numeric(value.type))
    return value


def _widened(value: Value) -> Value:
    if pa.types.is_decimal(value.type):
        return value.cast(pa.decimal256(value.type.precision, value.type.scale))
    return value.cast(pa.int64())


def _later(value: Value, seconds: Value) -> Value:
    return pc.add(to_time(value), seconds.cast(pa.duration("s")))


def _months_later(value: Value, months: int) -> Value:
    """The same day of that month or, if it is too short, its last."""

    def move(times: np.ndarray) -> np.ndarray:
        month, day = times.astype("M8[M]"), times.astype("M8[D]")
        later = month + np.timedelta64(months, "M")
        last = (later + np.timedelta64(1, "M")).astype("M8[D]") - np.timedelta64(1, "D")
        return np.minimum(later.astype("M8[D]") + (day - month), last) + (times - day)

    return _with_numpy(move, to_time(value)) if months else to_time(value)


def _with_numpy(function: Callable[..., np.ndarray], *values: Value) -> Value:
    """For what Arrow lacks. Null is NaN or NaT on the way."""
    arrays = (pa.repeat(each, 1) if isinstance(each, pa.Scalar) else each for each in values)
    outcome = pa.array(function(*(each.to_numpy(zero_copy_only=False) for each in arrays)), from_pandas=True)
    return outcome[0] if all(isinstance(each, pa.Scalar) for each in values) else outcome


def _not_zero(value: Value) -> Value:
    return pc.if_else(pc.equal(value, pa.scalar(0).cast(value.type)), pa.scalar(None, value.type), value)


def _constant(value: Value) -> Any:
    _require(isinstance(value, pa.Scalar) and value.is_valid)
    return value.as_py()


def _require(condition: bool) -> None:
    if not condition:
        raise Unsupported
