"""Task ids and epic ids: reading them, deriving them, and keeping them apart."""

import hashlib
import re
from collections import Counter
from collections.abc import Container, Sequence

_ID = r"#?(?P<id>[A-Za-z0-9][\w.-]{0,60}?)"
_BOLD = r"[*_`]{0,2}"
_SEPARATOR = rf"{_BOLD}(?:[:：]|\s++[—–-](?=\s))"
_SPACE = rf"[.):]?{_BOLD}[.:]?(?:\s++[—–-])?(?=\s|$)"
_BOX_IDS = tuple(
    re.compile(pattern)
    for pattern in (
        rf"{_BOLD}(?i:(?:sub-?)?task)\s++{_ID}(?:{_SEPARATOR}|{_SPACE})",
        r"(?P<id>\d++(?:\.\d++)?-\d++)-PLAN\.md(?::|\s++(?:[—–]|--?)(?=\s))",
        # A bare number needs a dot or a colon: "5 verbs work" has no id.
        rf"{_BOLD}(?P<id>\d++[a-z]?(?:\.\d++[a-z]?)++|\d++[a-z]?(?=[.):])){_SPACE}",
        # So does a code, unless it is zero-padded or dotted: "UTF-8 support" and "S3 upload" have none.
        rf"{_BOLD}\[?(?P<id>T\d{{2,}}+[a-z]?(?:\.\d++)*+|[A-Z]++-(?:0\d++|\d++(?=\.\d))(?:\.\d++)*+)\]?{_SPACE}",
        rf"{_BOLD}(?P<id>(?:[A-Z]++-)*+[A-Z]{{0,4}}\d++[a-z]?(?:[.-]\d++)*+)(?:{_SEPARATOR}|\*\*(?=\s))",
    )
)
_HEADING_TASK = re.compile(
    rf"(?:\W{{0,8}}|\W{{0,4}}\[.\]\W{{0,4}})(?i:task)\s++{_ID}(?P<tag>\s*+[(\[][^()\[\]]{{0,40}}[)\]])?{_BOLD}\s?[:：]"
)
_EPIC_ID = r"(\d++(?:\.\d++)*+[a-zA-Z]?|[A-Z]{2,}+|[A-Z])(?![^\W_])"
_EPIC_HEADING = re.compile(rf"\W{{0,8}}(?:\d++\.\s)?(?i:(?:current |active )?epic)[\s:#_-]++{_EPIC_ID}")
_EPIC_FILE = re.compile(r"epic[-_ ]?(\d++(?:\.\d++)*+[a-z]?|[a-z]++)(?![a-z0-9])", re.IGNORECASE)
_NAMED_SERIES = re.compile(r"([A-Z]{3,}+)-\d++\.\d")


def is_id(word: str) -> bool:
    """Tells `Task 4.1:` and `Task N:` from `Task list:`."""
    return any(char.isdigit() for char in word) or (word.isupper() and len(word) <= 2)


def tidy(text: str) -> str:
    if text.count("**") % 2:
        text = text.replace("**", "", 1)
    text = text.strip()
    if text.startswith("**") and text.endswith("**") and text.count("**") == 2:
        text = text[2:-2]
    return " ".join(text.split())


def split_box(text: str) -> tuple[str | None, str]:
    """A box's id, if it has one, and its title."""
    for pattern in _BOX_IDS:
        if (match := pattern.match(text)) and is_id(match["id"]):
            return match["id"], tidy(text[match.end() :])
    return None, tidy(text)


def split_heading(text: str) -> tuple[str, str] | None:
    """The id and title of a `Task <id>:` heading."""
    match = _HEADING_TASK.match(text)
    if match is None or not is_id(match["id"]):
        return None
    return match["id"], tidy(f"{match['tag'] or ''} {text[match.end() :]}")


def digest(*texts: str, length: int = 16) -> str:
    return hashlib.sha256("\0".join(texts).encode("utf-8", "replace")).hexdigest()[:length]


def derive(text: str) -> str:
    return "t-" + digest(text, length=8)


def make_unique(keys: Sequence[str]) -> list[str]:
    """The first holder of a key keeps it; later ones get `-2`, `-3`, passing over ids that the plan uses."""
    taken = set(keys)
    seen: Counter[str] = Counter()
    unique = []
    for key in keys:
        seen[key] += 1
        name = key
        if seen[key] > 1:
            while (name := f"{key}-{seen[key]}") in taken:
                seen[key] += 1
            taken.add(name)
        unique.append(name)
    return unique


def normalise_epic(text: str) -> str:
    """`epic-04`, `Epic 4` and `4` are all "4". Only leading zeros go: 3.05 is not 3.5."""
    text = text.strip(" \t*_`/")
    if match := _EPIC_FILE.match(text):
        text = match[1]
    text = re.sub(r"(?i)^epic[\s:#_-]*+", "", text)
    return re.sub(r"^0+(?=\d)", "", text.lower()) if text[:1].isdigit() else text.upper()


def epic_of_heading(text: str) -> tuple[str, str] | None:
    """The id and title of an `Epic <id>` heading."""
    match = _EPIC_HEADING.match(text)
    if match is None:
        return None
    title = tidy(text[match.end() :]).lstrip(" :.—–-")
    title = re.sub(r"(?i)(?:^|\s[—–-] )(?:progress|tasks|atomic task breakdown)$", "", title)
    return normalise_epic(match[1]), title[1:-1] if re.fullmatch(r"\([^()]*+\)", title) else title


def epic_of_file(name: str) -> str | None:
    match = _EPIC_FILE.match(name)
    return normalise_epic(match[1]) if match else None


def epic_of_task(task_id: str, known: Container[str], *, forge_style: bool) -> str | None:
    """FORGE numbers a task `<epic>.<phase>.<task>`, and the epic may have a dot of its own."""
    if match := _NAMED_SERIES.match(task_id):
        return match[1]
    parts = task_id.split(".")
    if len(parts) < 2 or not task_id[0].isdigit():
        return None
    usual = normalise_epic(".".join(parts[: max(1, len(parts) - 2)]))
    shorter = (normalise_epic(".".join(parts[:size])) for size in (2, 1) if size < len(parts))
    found = next((epic for epic in (usual, *shorter) if epic in known), None)
    return found or (usual if forge_style and len(parts) > 2 else None)
