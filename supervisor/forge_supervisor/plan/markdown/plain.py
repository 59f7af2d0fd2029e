"""Making an agent's words safe to write into a plan."""

import re

from forge_supervisor.plan.markdown.marks import boxes
from forge_supervisor.plan.syntax import fields

MAX_CHARS = 500
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")
_BLOCK_START = re.compile(r"[\[#>|<=]|[-*+•_](?![^\s*_-])(?!\*\w)|```|~~~")


def plain(text: str) -> str:
    """One line that can start no block, hide nothing, and carry no mark, field or check."""
    text = " ".join(_INVISIBLE.sub(" ", text).split())
    if len(text) > MAX_CHARS:
        text = text[:MAX_CHARS].rstrip() + "..."
    text = text.replace("<!--", "&lt;!--").replace("-->", "--&gt;").replace("Verify:", "Verify -")
    text = re.sub(r"\[([ xX~P-])\]", r"\\[\1\\]", text)
    if fields.is_field(text) or boxes.is_optional(text.lstrip("*_ ")):
        text = text.replace(":", " -", 1) if ":" in text else text.strip("*_")
    text = re.sub(r"^(\d++)([.)])(?= |$)", r"\1\\\2", text)
    return "\\" + text if _BLOCK_START.match(text) else text
