"""Cuts what the fake GitHub serves out of GitHub's published schemas. It needs npm.

Run it after adding a route to tests/hosts/fake_github.py, or a field to GRAPHQL below:

    .venv/bin/python scripts/cut_github_schemas.py
"""

import json
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path

import graphql

HOSTS = Path(__file__).parent.parent / "tests/hosts"
OUT = HOSTS / "github_schemas"
REST_PACKAGE = "@octokit/openapi@24.0.0"
GRAPHQL_PACKAGE = "@octokit/graphql-schema@16.0.0"
GRAPHQL = {
    "Query": "viewer repository",
    "Mutation": "markPullRequestReadyForReview convertPullRequestToDraft",
    "MarkPullRequestReadyForReviewPayload": "clientMutationId",
    "ConvertPullRequestToDraftPayload": "clientMutationId",
    "User": "login",
    "Actor": "login",
    "Repository": "issue pullRequest",
    "Issue": "userContentEdits",
    "UserContentEditConnection": "nodes pageInfo",
    "UserContentEdit": "editedAt editor",
    "PullRequest": "reviewThreads",
    "PullRequestReviewThreadConnection": "nodes pageInfo",
    "PullRequestReviewThread": "isResolved comments",
    "PullRequestReviewCommentConnection": "nodes",
    "PullRequestReviewComment": "fullDatabaseId",
    "PageInfo": "hasNextPage endCursor",
}
PROSE = ("description", "example", "examples", "title", "summary", "externalDocs", "x-github", "tags")


def read_package(package, *names):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["npm", "pack", "--silent", package], cwd=folder, check=True)
        with tarfile.open(next(Path(folder).iterdir())) as archive:
            return [archive.extractfile(f"package/{name}").read().decode() for name in names]


def without_prose(node, names=False):
    """With `names`, the keys are those of properties, which may be called `title` too."""
    if isinstance(node, list):
        return [without_prose(item) for item in node]
    if not isinstance(node, dict):
        return node
    return {
        key: without_prose(value, key == "properties" and not names)
        for key, value in node.items()
        if names or key not in PROSE
    }


def cut_rest(whole):
    """One line for each operation, and for each part that they refer to."""
    cut = {}
    for method, path in re.findall(r'@route\("(\w+) (\S+)"\)', (HOSTS / "fake_github.py").read_text()):
        path = path.replace("~", "/repos/{owner}/{repo}")
        cut[f"{method} {path}"] = without_prose(whole["paths"][path][method.lower()])
    while wanted := set(re.findall(r'"\$ref": "([^"]+)"', json.dumps(cut))) - set(cut):
        for reference in wanted:
            *_, section, name = reference.split("/")
            cut[reference] = without_prose(whole["components"][section][name])
    lines = (f"{json.dumps(key)}:{json.dumps(cut[key], separators=(',', ':'))}" for key in sorted(cut))
    return "{\n" + ",\n".join(lines) + "\n}\n"


def cut_graphql(text):
    types = graphql.build_schema(text, assume_valid=True).type_map
    parts, plain = [], set()
    for name, kept in GRAPHQL.items():
        lines = []
        for field_name in kept.split():
            field = types[name].fields[field_name]
            arguments = ", ".join(f"{key}: {each.type}" for key, each in field.args.items())
            lines.append(f"  {field_name}{f'({arguments})' if arguments else ''}: {field.type}\n")
            used = [field, *field.args.values()]
            plain |= {graphql.get_named_type(each.type).name for each in used}
        parts.append(f"type {name} {{\n{''.join(lines)}}}\n")
    for name in sorted(plain - set(GRAPHQL) - set(graphql.specified_scalar_types)):
        parts.append(re.sub(r'(?s) *""".*?"""\n', "", graphql.print_type(types[name])) + "\n")
    return "\n".join(parts)


rest, rest_licence = read_package(REST_PACKAGE, "generated/api.github.com.json", "LICENSE")
schema, graphql_licence = read_package(GRAPHQL_PACKAGE, "schema.graphql", "LICENSE.md")
(OUT / "rest.json").write_text(cut_rest(json.loads(rest)))
(OUT / "schema.graphql").write_text(cut_graphql(schema))
(OUT / "LICENSE").write_text(
    f"scripts/{Path(__file__).name} cut these files from GitHub's published schemas.\n\n"
    f"rest.json is from the npm package {REST_PACKAGE}:\n\n{rest_licence}\n"
    f"schema.graphql is from the npm package {GRAPHQL_PACKAGE}:\n\n{graphql_licence}"
)
