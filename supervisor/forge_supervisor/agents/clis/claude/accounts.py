"""Who pays for Claude Code's calls."""

from collections.abc import Mapping
from pathlib import Path

from forge_supervisor.agents.adapter import Account, Json
from forge_supervisor.agents.clis import providers
from forge_supervisor.agents.clis.claude import home
from forge_supervisor.agents.clis.user_files import section
from forge_supervisor.agents.needs import Needs

LOGIN = Account("your Claude Code login", notional=True)
# By the name in `apiProvider`: the variable that chooses the provider, and our words for it.
_PROVIDERS = {
    "bedrock": ("CLAUDE_CODE_USE_BEDROCK", "Amazon Bedrock"),
    "vertex": ("CLAUDE_CODE_USE_VERTEX", "Google Vertex AI"),
    "foundry": ("CLAUDE_CODE_USE_FOUNDRY", "Microsoft Foundry"),
    "anthropicAws": ("CLAUDE_CODE_USE_ANTHROPIC_AWS", "Claude Platform on AWS"),
    "mantle": ("CLAUDE_CODE_USE_MANTLE", "Amazon Bedrock (Mantle)"),
}
_SECRETS = {
    "ANTHROPIC_AUTH_TOKEN": "the token in ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_API_KEY": "the API key in ANTHROPIC_API_KEY",
}
_ON = ("1", "true", "yes", "on")
_CLOUDS = {
    "bedrock": providers.aws,
    "vertex": providers.google_cloud,
    "foundry": providers.azure,
    "anthropicAws": providers.aws,
    "mantle": providers.aws,
}


def _chosen_provider(variables: Mapping[str, str]) -> str | None:
    switches = {name: variables.get(switch, "") for name, (switch, _) in _PROVIDERS.items()}
    return next((name for name, value in switches.items() if value.strip().lower() in _ON), None)


def cloud_needs(environment: Mapping[str, str]) -> Needs:
    variables = home.variables(environment, None)
    provider = _chosen_provider(variables)
    return _CLOUDS[provider](variables) if provider else Needs()


def expected(environment: Mapping[str, str], root: Path | None) -> Account:
    """From its environment and its settings files, without starting it."""
    variables = home.variables(environment, root)
    if provider := _chosen_provider(variables):
        return Account(_PROVIDERS[provider][1])
    for name, description in _SECRETS.items():
        if variables.get(name):
            return Account(description)
    if any(layer.get("apiKeyHelper") for layer in home.layers(environment, root)):
        return Account("the API key from apiKeyHelper")
    return LOGIN


def reported(event: Json) -> Account | None:
    """A paid account in its answer to `initialize`, which also knows of settings that are in no file."""
    account = section(event, "response", "response", "account")
    provider = str(account.get("apiProvider") or "firstParty")
    if provider in _PROVIDERS:
        return Account(_PROVIDERS[provider][1])
    if provider != "firstParty":
        return Account(f"Claude Code's provider `{provider}`")
    if account.get("tokenSource") == "ANTHROPIC_AUTH_TOKEN":
        return Account(_SECRETS["ANTHROPIC_AUTH_TOKEN"])
    return None
