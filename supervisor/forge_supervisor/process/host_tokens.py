"""The variables that hold a code host's token, which the programs that we start do not get."""

from collections.abc import Mapping

GITHUB = ("GH_TOKEN", "GITHUB_TOKEN")
ENTERPRISE = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
GITEA = ("GITEA_TOKEN", "FORGEJO_TOKEN")


def without_tokens(environment: Mapping[str, str]) -> dict[str, str]:
    """A token is left out under any other name, too."""
    tokens = {environment.get(name, "").strip() for name in GITHUB + ENTERPRISE + GITEA} - {""}
    return {name: value for name, value in environment.items() if value.strip() not in tokens}
