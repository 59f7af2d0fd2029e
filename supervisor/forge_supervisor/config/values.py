"""The kinds of value that settings hold, read as people write them."""

import contextlib
import re
import shlex
import time
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, get_args, get_origin
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
)

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION_PART = r"(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)\s*"
_CRON_NAMES = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
_SCALES = {"": 1, "k": 1000, "m": 1_000_000}


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _choice_in_any_case(cls, value: Any, info: ValidationInfo) -> Any:
        """People write `kind: GitHub`."""
        kind = cls.model_fields[info.field_name or ""].annotation
        is_choice = any(get_origin(each) is Literal for each in (kind, *get_args(kind)))
        return value.lower() if is_choice and isinstance(value, str) else value


def _seconds(value: Any) -> Any:
    text = str(value).strip().lower()
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return float(text)
    if not re.fullmatch(f"(?:{_DURATION_PART})+", text):
        raise ValueError("write a duration such as 30s, 10m or 1h30m")
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_DURATION_PART, text))


def _tokens(value: Any) -> int:
    found = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([km])|(\d+)", re.sub(r"[,_]", "", str(value).strip().lower()))
    if not found:
        raise ValueError("write a number of tokens such as 15000 or 15K")
    return round(float(found[1] or found[3]) * _SCALES[found[2] or ""])


def _tokens_or_share(value: Any) -> int | str:
    if share := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*%\s*", str(value)):
        if not 0 < float(share[1]) <= 100:
            raise ValueError("a share of the window must be above 0% and at most 100%")
        return f"{share[1]}%"
    if (tokens := _tokens(value)) < 1000:
        raise ValueError("a ceiling must be at least 1000 tokens, or a share of the window such as 80%")
    return tokens


def _listed(value: Any) -> Any:
    """One value stands for a list of one. YAML reads the commands `true` and `false` as booleans."""
    items = value if isinstance(value, list | tuple) else [value]
    return [str(item).lower() if isinstance(item, bool) else item for item in items]


def _words(value: Any) -> Any:
    return shlex.split(value) if isinstance(value, str) else _listed(value)


def _pattern(value: str) -> str:
    try:
        re.compile(value)
    except re.error as error:
        raise ValueError(f"write a valid regular expression ({error})") from None
    return value


def cron_lines(lines: tuple[str, ...]) -> tuple[str, ...]:
    from cronsim import CronSim, CronSimError

    lines = tuple(_CRON_NAMES.get(line, line) for line in lines)
    for line in lines:
        try:
            CronSim(line, datetime.now(UTC))
        except CronSimError as error:
            raise ValueError(f"write a crontab line such as '0 22 * * 1-5' ({error})") from None
    return lines


def time_spans(spans: tuple[str, ...]) -> tuple[str, ...]:
    clock = r"\s*([01]?\d|2[0-3]|24(?=:00)):([0-5]\d)\s*"
    found = [re.fullmatch(f"{clock}[-–]{clock}", span) for span in spans]
    if not all(found):
        raise ValueError("write a window such as 22:00-07:00")
    return tuple(f"{int(m[1]) % 24:02}:{m[2]}-{int(m[3]) % 24:02}:{m[4]}" for m in found if m)


def _time_of_day(value: Any) -> str:
    # YAML reads 22:30 as a number in base 60. A smaller number is an hour.
    if isinstance(value, int) and value >= 60:
        value = f"{value // 60}:{value % 60:02}"
    for form in ("%H:%M", "%H", "%I:%M%p", "%I%p"):
        with contextlib.suppress(ValueError):
            return time.strftime("%H:%M", time.strptime(str(value).replace(" ", ""), form))
    raise ValueError("write a time of day such as 07:00")


def inside_project(globs: tuple[str, ...]) -> tuple[str, ...]:
    if any(glob.startswith("/") or ".." in glob.split("/") or glob.strip("./") == "" for glob in globs):
        raise ValueError("name files inside the project, relative to its folder")
    return globs


def time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("write a time zone's name, such as Europe/Berlin") from None
    return name


_NUMBER_OR_TEXT = WithJsonSchema({"type": ["number", "string"]})
_ONE_OR_MANY = WithJsonSchema({"type": ["string", "array"], "items": {"type": "string"}})

Duration = Annotated[float, BeforeValidator(_seconds), _NUMBER_OR_TEXT]
Timeout = Annotated[float, Field(gt=0), BeforeValidator(_seconds), _NUMBER_OR_TEXT]
TimeOfDay = Annotated[str, BeforeValidator(_time_of_day), _NUMBER_OR_TEXT]
Tokens = Annotated[int, Field(gt=0), BeforeValidator(_tokens), _NUMBER_OR_TEXT]
Ceiling = Annotated[int | str, BeforeValidator(_tokens_or_share), _NUMBER_OR_TEXT]
Count = Annotated[int, Field(ge=1)]
Dollars = Annotated[float, Field(ge=0)]
Text = Annotated[str, Field(pattern=r"\S")]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_listed), _ONE_OR_MANY]
Words = Annotated[tuple[str, ...], BeforeValidator(_words), _ONE_OR_MANY]
Pattern = Annotated[str, AfterValidator(_pattern)]
Patterns = Annotated[tuple[Pattern, ...], BeforeValidator(_listed), _ONE_OR_MANY]
# YAML reads a bare `off` as false.
Response = Annotated[
    Literal["fail", "flag", "off"],
    BeforeValidator(lambda value: "off" if value is False else value),
    WithJsonSchema({"enum": ["fail", "flag", "off", False]}),
]


def host_and_port(address: str) -> str:
    """With Temporal's usual port, if it has none."""
    parts = re.fullmatch(r"(\[[\da-fA-F:]+\]|[\w.-]+)(?::(\d{1,5}))?", address.strip())
    if parts is None or not 0 < int(parts[2] or 7233) < 65536:
        raise ValueError("write it as HOST:PORT, such as localhost:7233")
    return f"{parts[1]}:{parts[2] or 7233}"
