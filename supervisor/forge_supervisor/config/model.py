"""Every setting, with its default. docs/settings.md is checked against this file by a test."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from forge_supervisor.config.values import (
    Ceiling,
    Count,
    Dollars,
    Duration,
    Pattern,
    Patterns,
    Response,
    Section,
    Text,
    Texts,
    TimeOfDay,
    Timeout,
    Tokens,
    Words,
    cron_lines,
    host_and_port,
    inside_project,
    time_spans,
    time_zone,
)

DEFAULT_CEILING = 15_000
MOST_JOBS, MOST_JOBS_ON_ONE_MACHINE = 500, 64
DEFAULT_LINES = {"warning": 12_000, "critical": 14_000, "target": 8_000}


class SessionSettings(Section):
    ceiling: Ceiling = DEFAULT_CEILING
    warning: Tokens | None = None
    critical: Tokens | None = None
    target: Tokens | None = None
    count: Literal["task", "context"] = "task"
    max_context: Tokens | None = None
    guard: bool = True
    images: bool = False

    def lines(self, window: int) -> dict[str, int]:
        """The thresholds in tokens. Those that are not set scale with the ceiling."""
        share = self.ceiling
        ceiling = share if isinstance(share, int) else round(window * float(share[:-1]) / 100)
        scaled = {name: ceiling * tokens // DEFAULT_CEILING for name, tokens in DEFAULT_LINES.items()}
        critical = self.critical or max(scaled["critical"], ((self.warning or 0) + ceiling) // 2)
        warning = self.warning or min(scaled["warning"], critical * 6 // 7 + 1)
        target = self.target or min(scaled["target"], warning)
        return {"ceiling": ceiling, "critical": critical, "warning": warning, "target": target}

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if isinstance(self.ceiling, str):
            if self.warning or self.critical:
                raise ValueError("remove warning and critical, which follow a ceiling given as a share")
            return self
        lines = self.lines(0)
        if not lines["warning"] < lines["critical"] <= lines["ceiling"]:
            raise ValueError(
                "warning ({warning}) must be below critical ({critical}), and critical at most the ceiling "
                "({ceiling}); set only the ceiling to have the others follow it".format(**lines)
            )
        return self


class Timeouts(Section):
    idle: Timeout = 600
    session: Timeout = 2700
    check: Timeout = 900
    stop: Timeout = 5

    @property
    def kill_after(self) -> float:
        """The rest of `stop` is for saving the checkpoint."""
        return self.stop * 0.7


class Backoff(Section):
    first: Timeout = 30
    max: Timeout = 1800


class Constraint(Section):
    rule: Text
    forbid: Pattern | None = None
    paths: Texts = ()


class CommitSettings(Section):
    enabled: bool = True
    message: Text = "{{ subject }}"
    allow: Texts = ()
    branch: Text | None = None
    push: bool = False
    remote: Text = "origin"


class HostSettings(Section):
    kind: Literal["github", "gitea", "forgejo", "gitlab"] | None = None
    url: Text | None = None
    repo: Text | None = None
    pr: bool = False
    base: Text | None = None
    follow: bool = False
    rounds: Annotated[int, Field(ge=0)] = 3
    label: Text | None = None
    poll: Timeout = 60


class Budgets(Section):
    enforce: bool = False
    epics: dict[str, Tokens] = {}
    max_cost: Dollars | None = None
    daily_cost: Dollars | None = None
    total_tokens: Tokens | None = None
    extra_usage: bool = False

    @property
    def caps(self) -> dict[str, float | None]:
        """By the names that `status` gives to what is spent."""
        return {"tokens": self.total_tokens, "cost": self.max_cost, "cost_today": self.daily_cost}


class AgentSettings(Section):
    adapter: Text | None = None
    command: Words = ()
    args: Words = ()
    env: dict[str, str] = {}
    pty: bool = False
    model: Text | None = None
    tools: Texts | None = None
    mcp: Texts = ()
    skills: bool = False
    window: Tokens | None = None
    safe_limit: Tokens | None = None
    output_reserve: Tokens | None = None


class Retention(Section):
    days: Count = 30
    sessions: Count = 500


class Pruning(Section):
    disable: Texts = ()
    protected_tools: Texts = ()
    protected_paths: Texts = ()


class HandoffSettings(Section):
    budget: Tokens = 2000
    summarise: bool = True
    before: Text | None = None
    after: Text | None = None


class BriefSettings(Section):
    budget: Tokens | None = None


class Rung(Section):
    """One step of the `escalate` ladder. What it leaves out stays as on the rung below."""

    agent: Text | None = None
    model: Text | None = None
    ceiling: Ceiling | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.agent or self.model or self.ceiling):
            raise ValueError("give each rung an agent, a model or a ceiling")
        return self


class Pivots(Section):
    auto: bool = True
    depth: Annotated[int, Field(ge=0)] = 2


class Drift(Section):
    enabled: bool = True
    constraint_amnesia: Response = "fail"
    tampering: Response = "fail"
    contradiction: Response = "flag"
    invented_context: Response = "flag"
    confidently_wrong: Response = "flag"
    recursive_errors: Response = "flag"
    plausible_but_wrong: Response = "flag"


class Review(Section):
    enabled: bool = False
    agent: Text | None = None
    model: Text | None = None


class WorktreeSettings(Section):
    always: bool = False
    setup: Text | None = None
    copy_files: Annotated[Texts, AfterValidator(inside_project)] = ()


class ContainSettings(Section):
    enabled: bool = False
    read: Texts = ()
    write: Texts = ()
    env: Texts = ()
    check_network: bool = True


class ClusterSettings(Section):
    temporal: Annotated[Text, AfterValidator(host_and_port)] | None = None
    remote: Text | None = None
    namespace: Text = "default"
    task_queue: Text | None = None
    api_key: Text | None = None
    tls: bool = False
    ca_file: Text | None = None
    cert_file: Text | None = None
    key_file: Text | None = None

    @model_validator(mode="after")
    def _whole_certificate(self) -> Self:
        if bool(self.cert_file) != bool(self.key_file):
            raise ValueError("give both cert_file and key_file, or neither")
        return self


class Schedule(Section):
    cron: Annotated[Texts, AfterValidator(cron_lines)] = ()
    windows: Annotated[Texts, AfterValidator(time_spans)] = ()
    timezone: Annotated[str, AfterValidator(time_zone)] | None = None
    grace: Duration = 120


class Notify(Section):
    urls: Texts = ()
    command: Text | None = None
    long_wait: Duration = 1800
    timeout: Timeout = 30


class Settings(Section):
    plan: Text | tuple[Text, ...] | None = None
    optional: bool = False
    unit: Literal["leaf", "parent", "auto"] = "leaf"
    read_as: Text | None = None
    bookkeeping: bool = True
    agent: Text = "claude"
    agent_command: Words = ()
    pty: bool = False
    model: Text | None = None
    agents: dict[str, AgentSettings] = {}
    fallback: Texts = ()
    sandbox: bool = False
    contain: ContainSettings = ContainSettings.model_construct()
    drop_env: Texts = ()
    verify: Texts = ()
    allow_failing: bool = False
    session: SessionSettings = SessionSettings.model_construct()
    brief: BriefSettings = BriefSettings.model_construct()
    pruning: Pruning = Pruning.model_construct()
    handoff: HandoffSettings = HandoffSettings.model_construct()
    pivots: Pivots = Pivots.model_construct()
    attempts: Count = 3
    max_sessions: Count = 12
    escalate: tuple[Rung, ...] = ()
    max_tasks: Count | None = None
    max_time: Timeout | None = None
    until: TimeOfDay | None = None
    keep_awake: bool = True
    keep_going: bool = False
    cluster: ClusterSettings = ClusterSettings.model_construct()
    jobs: Annotated[int, Field(ge=1, le=MOST_JOBS)] = 1
    worktree: WorktreeSettings = WorktreeSettings.model_construct()
    breaker: Count = 3
    timeouts: Timeouts = Timeouts.model_construct()
    backoff: Backoff = Backoff.model_construct()
    limit_patterns: Patterns = ()
    settle: Duration = 10
    constraints: tuple[Constraint, ...] = ()
    drift: Drift = Drift.model_construct()
    review: Review = Review.model_construct()
    commit: CommitSettings = CommitSettings.model_construct()
    host: HostSettings = HostSettings.model_construct()
    budgets: Budgets = Budgets.model_construct()
    retention: Retention = Retention.model_construct()
    schedule: Schedule = Schedule.model_construct()
    notify: Notify = Notify.model_construct()
    metrics: Text | None = None
    log_format: Literal["text", "json"] = "text"

    @field_validator("jobs")
    @classmethod
    def _fits_one_machine(cls, jobs: int, info: ValidationInfo) -> int:
        cluster = info.data.get("cluster")
        if jobs > MOST_JOBS_ON_ONE_MACHINE and cluster and not cluster.temporal:
            raise ValueError(f"one machine runs at most {MOST_JOBS_ON_ONE_MACHINE}; more need --temporal")
        return jobs

    @property
    def plans(self) -> tuple[str, ...]:
        """The files, folders and globs that `plan` names."""
        return (self.plan,) if isinstance(self.plan, str) else self.plan or ()

    @property
    def isolated(self) -> bool:
        """Whether tasks work in worktrees, and not in the user's checkout."""
        return self.jobs > 1 or self.worktree.always or self.cluster.temporal is not None
