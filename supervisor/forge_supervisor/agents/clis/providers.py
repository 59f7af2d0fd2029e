"""The credentials that belong to each model provider."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from forge_supervisor.agents.clis.user_files import folder_of, home_of
from forge_supervisor.agents.needs import Needs

KEYS = {
    "anthropic": ("ANTHROPIC_*",),
    "openai": ("OPENAI_*",),
    "google": ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"),
    "azure": ("AZURE_API_KEY", "AZURE_OPENAI_*"),
    "github-copilot": ("COPILOT_GITHUB_TOKEN",),
    "huggingface": ("HF_TOKEN",),
    "moonshotai": ("MOONSHOT_API_KEY",),
    "vercel": ("AI_GATEWAY_API_KEY",),
}
"""A provider that is not here has NAME_API_KEY."""
USUAL = ("anthropic", "openai", "google", "openrouter", "opencode", "groq", "mistral", "xai", "deepseek")


def _files_in(environment: Mapping[str, str], *variables: str) -> tuple[Path, ...]:
    return tuple(Path(environment[name]) for name in variables if environment.get(name))


def aws(environment: Mapping[str, str]) -> Needs:
    usual = (home_of(environment) / ".aws" / name for name in ("config", "credentials", "sso/cache"))
    named = _files_in(
        environment, "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE"
    )
    return Needs(settings=(*usual, *named), variables=("AWS_*",))


def google_cloud(environment: Mapping[str, str]) -> Needs:
    usual = (
        folder_of(environment, "CLOUDSDK_CONFIG", ".config/gcloud") / "application_default_credentials.json"
    )
    files = _files_in(environment, "GOOGLE_APPLICATION_CREDENTIALS") or (usual,)
    return Needs(settings=files, variables=("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*"))


def azure(environment: Mapping[str, str]) -> Needs:
    return Needs(settings=_files_in(environment, "AZURE_FEDERATED_TOKEN_FILE"), variables=("AZURE_*",))


def needs_of(provider: str, environment: Mapping[str, str]) -> Needs:
    """For an agent that can use many. With no provider chosen, it picks one by the keys that it finds."""
    if not provider:
        return Needs(variables=tuple(key for name in USUAL for key in _keys(name)))
    if "bedrock" in provider:
        return aws(environment)
    if "vertex" in provider:
        return google_cloud(environment)
    return Needs(variables=_keys(provider))


def _keys(provider: str) -> tuple[str, ...]:
    family = provider.partition("-")[0]
    usual = (re.sub(r"\W", "_", name).upper() + "_API_KEY" for name in (provider, family))
    return KEYS.get(provider) or KEYS.get(family) or tuple(usual)


def given_with(flag: str, words: Iterable[str]) -> str:
    """The last value of a flag among the user's own arguments."""
    values = re.findall(rf"(?:^|\0){flag}[=\0]([^\0]+)", "\0".join(words))
    return values[-1] if values else ""


def in_model(model: str) -> str:
    """The provider in `provider/model`."""
    return model.partition("/")[0] if "/" in model else ""
