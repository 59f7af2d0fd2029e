"""Holding requests and replies to GitHub's published REST schema."""

import functools
import json
from pathlib import Path

import jsonschema

FOLDER = Path(__file__).parent / "github_schemas"
BLANKS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}


@functools.cache
def published():
    return json.loads((FOLDER / "rest.json").read_text())


def plain(node):
    """JSON Schema with no references. OpenAPI 3.0 has its own word for allowing null."""
    if isinstance(node, list):
        return [plain(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return plain(published()[node["$ref"]])
    made = {key: plain(value) for key, value in node.items()}
    return {"anyOf": [made, {"type": "null"}], "or_null": made} if node.get("nullable") is True else made


@functools.cache
def operation(name):
    return plain(published()[name])


def json_schema(part):
    return part.get("content", {}).get("application/json", {}).get("schema")


def check_request(name, query, body):
    parameters = {
        each["name"]: each["schema"]
        for each in operation(name).get("parameters", [])
        if each["in"] == "query"
    }
    for key, value in query.items():
        assert key in parameters, f"{name} has no parameter {key}"
        jsonschema.Draft4Validator(parameters[key]).validate(
            int(value) if parameters[key]["type"] == "integer" else value
        )
    if schema := json_schema(operation(name).get("requestBody", {})):
        jsonschema.Draft4Validator(schema).validate(body)
        assert set(body) <= set(schema["properties"]), f"{name} does not take all of {list(body)}"
    else:
        assert body is None, f"{name} takes no body"


def checked_reply(name, status, body):
    """The body with every other required field filled in. Any route may answer 404."""
    responses = operation(name)["responses"]
    assert str(status) in responses or status == 404, f"{name} never answers {status}"
    if schema := json_schema(responses.get(str(status), {})):
        body = completed(schema, body)
        jsonschema.Draft4Validator(schema).validate(body)
    return body


def completed(schema, given):
    if given is None:
        return None
    schema = schema.get("or_null", schema)
    if isinstance(given, list):
        return [completed(schema["items"], item) for item in given]
    if not isinstance(given, dict):
        return given
    if choices := schema.get("oneOf") or schema.get("anyOf"):
        return completed(
            next(
                each for each in choices if set(given) <= set(each.get("or_null", each).get("properties", ()))
            ),
            given,
        )
    known = schema.get("properties", {})
    assert set(given) <= set(known), f"GitHub has no field {set(given) - set(known)}"
    rest = {key: blank(known[key]) for key in schema.get("required", []) if key not in given}
    return rest | {key: completed(known[key], value) for key, value in given.items()}


def blank(schema):
    if "or_null" in schema:
        return None
    if choices := schema.get("oneOf") or schema.get("anyOf"):
        return blank(choices[0])
    if "enum" in schema:
        return schema["enum"][0]
    return BLANKS[schema["type"]] if schema.get("type") in BLANKS else completed(schema, {})
