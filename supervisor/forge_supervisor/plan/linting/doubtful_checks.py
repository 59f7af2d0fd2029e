"""What can be told against a check without running it."""

import re
import shlex
import shutil
from pathlib import Path

_BUILT_IN = frozenset(
    """: [ [[ cd echo eval exec exit export false printf pwd set test true type command umask unset wait""".split()  # noqa: SIM905
)
_WRAPPERS = frozenset(["!", "env", "time", "nice", "nohup"])
_SHELLS = frozenset(["sh", "bash"])
# After one of these, only the shell can say what a name means.
_OPAQUE = re.compile(r"[(){}`$<]|\bPATH=|(?:^|\s)(?:source|\.|if|for|while|until|case|alias|pushd)\s")
_QUOTED = re.compile(r"'[^']*+'|\"[^\"]*+\"")
_PLAIN_PATH = re.compile(r"[\w./][\w./-]{0,200}")
_ASSIGNMENT = re.compile(r"\w+=.*", re.DOTALL)
_OUTCOME = re.compile(
    r"(?i)(?<=\s)(?:(?:should|must|will) \w+|returns|prints|outputs|shows|gives|yields|reports|exits|passes"
    r"|succeeds|works|is (?:green|empty|clean)|(?:with|without) (?:no )?(?:errors|warnings)|→)(?:\s.*|\.?)$"
)


def trailing_prose(command: str) -> str:
    """Words at its end that say what should come of it, and that the shell would take for arguments."""
    bare = _QUOTED.sub("''", command[:2000]).partition(" #")[0]
    match = _OUTCOME.search(bare)
    if match is None or re.search(r"[|&;]", match[0]) or re.search(r"\b(?:echo|printf)\b[^|&;]*$", bare):
        return ""
    # Such a word may well be an argument, as in `ls reports` or `grep returns a.py`.
    if " " not in match[0]:
        return match[0] if match[0].rstrip(".") in ("passes", "succeeds", "works") else ""
    return "" if re.search(r" -|\w[./]\w|/$", match[0]) else match[0]


def _commands(line: str) -> list[list[str]]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars="&|;")
    lexer.whitespace_split = True
    commands: list[list[str]] = [[]]
    for word in lexer:
        if word in ("&&", "|", ";"):
            commands.append([])
        elif word == "||":
            # What comes before it is allowed to fail.
            return []
        elif commands[-1] or not (word in _WRAPPERS or _ASSIGNMENT.fullmatch(word)):
            commands[-1].append(word)
    return [words for words in commands if words]


def missing_program(command: str, folder: Path) -> str:
    """The first program of a one-line check that is not there, or is not executable."""
    if "\n" in command or _OPAQUE.search(_QUOTED.sub("''", command)):
        return ""
    try:
        commands = _commands(command)
    except ValueError:
        return ""
    for program, *arguments in commands:
        first = next(iter(arguments), "-")
        if program == "cd":
            folder = folder / first
        # The shell would expand these.
        if program.startswith(("-", "~")) or "$" in program or (program == "cd" and first[:1] in "-~$"):
            return ""
        if program in _BUILT_IN:
            continue
        if program in _SHELLS and _PLAIN_PATH.fullmatch(first) and not (folder / first).exists():
            return first
        if shutil.which(folder / program if "/" in program else program) is None:
            return program
    return ""
