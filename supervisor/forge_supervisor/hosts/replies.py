"""Reading the replies that have one shape on every host."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from forge_supervisor.hosts.model import Checks, Comment, Failure, Issue, Pull, Remark
from forge_supervisor.text import printable

Reply = Mapping[str, Any]

LOG_LINES = 60
LOG_CHARACTERS = 6000
_STAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE)


def moment(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def login(user: Reply | None) -> str:
    """Empty for an account that was deleted."""
    return str(user["login"]) if user else ""


def issue(said: Reply) -> Issue:
    return Issue(
        number=said["number"],
        title=said["title"],
        body=said.get("body") or "",
        author=login(said["user"]),
        open=said["state"] == "open",
        labels=tuple(label if isinstance(label, str) else label["name"] for label in said["labels"] or []),
        url=said["html_url"],
    )


def comment(said: Reply) -> Comment:
    return Comment(
        said["id"], login(said["user"]), said.get("body") or "", moment(said["created_at"]), said["html_url"]
    )


def pull(said: Reply) -> Pull:
    return Pull(
        number=said["number"],
        title=said["title"],
        body=said["body"] or "",
        state="merged" if said["merged_at"] else said["state"],
        draft=bool(said.get("draft")),
        branch=said["head"]["ref"],
        commit=said["head"]["sha"],
        base=said["base"]["ref"],
        author=login(said["user"]),
        url=said["html_url"],
    )


def is_from_base_repository(said: Reply) -> bool:
    """Anybody can open a pull request from a fork's branch that is named like ours."""
    return bool((said["head"]["repo"] or {}).get("id") == said["base"]["repo"]["id"])


def checks(commit: str, statuses: Iterable[Reply], state: str) -> Checks:
    """`state` names the field that holds a status's result."""
    statuses = list(statuses)
    failed = tuple(
        Failure(
            key=f"status-{commit}-{each['id']}",
            name=each["context"],
            summary=each["description"] or "",
            url=each["target_url"] or "",
            commit=commit,
        )
        for each in statuses
        if each[state] in ("failure", "error")
    )
    results = [each[state] for each in statuses]
    return Checks(failed, results.count("pending"), results.count("success"))


def verdicts(reviews: list[Reply], changes: str) -> list[Remark]:
    """Of submitted reviews, oldest first. `changes` is the state of one that requests changes."""
    last_approval = {login(each["user"]): n for n, each in enumerate(reviews) if each["state"] == "APPROVED"}
    return [
        Remark(
            kind="review",
            id=each["id"],
            author=login(each["user"]),
            body=each["body"],
            at=moment(each["submitted_at"]),
            url=each["html_url"],
            requests_changes=each["state"] == changes,
            settled=each.get("dismissed")
            or each["state"] == "DISMISSED"
            or n <= last_approval.get(login(each["user"]), -1),
        )
        for n, each in enumerate(reviews)
        if each["body"] or each["state"] == changes
    ]


def log_end(log: str) -> str:
    """Up to the last error, since what follows that in a job's log is its clean-up."""
    before, mark, after = log.rpartition("##[error]")
    if mark:
        log = before + mark + after.partition("\n")[0]
    lines = printable(_STAMP.sub("", log[-LOG_CHARACTERS * 4 :])).strip().splitlines()
    return "\n".join(lines[-LOG_LINES:])[-LOG_CHARACTERS:]
