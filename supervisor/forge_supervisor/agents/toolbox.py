"""Which of an agent's tools a session gets, and what it can do with them."""

from collections.abc import Mapping
from dataclasses import dataclass

from forge_supervisor.config import AgentSettings
from forge_supervisor.context.pipeline import Means


@dataclass(frozen=True)
class Toolbox:
    by_access: Mapping[str, tuple[str, ...]]
    shell: str
    searchers: tuple[str, ...]
    """The tools that search the text of files."""

    def chosen(self, own: AgentSettings, access: str) -> tuple[str, ...]:
        """The `tools` setting holds only for sessions that may write."""
        if access == "write" and own.tools is not None:
            return own.tools
        return self.by_access[access]

    def means(self, own: AgentSettings, access: str) -> Means:
        tools = self.chosen(own, access)
        # A rule such as `Bash(git:*)` is no free shell.
        if self.shell in tools:
            return Means(shell=True, search="grep")
        return Means(shell=False, search=next((tool for tool in tools if tool in self.searchers), ""))
