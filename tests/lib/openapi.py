"""A client that holds each request and reply to docs/openapi.yaml."""

import json
import os
import urllib.parse

import jsonschema
import yaml

from peer import Peer, request

with open(os.environ["REPO"] + "/docs/openapi.yaml") as file:
    DOCUMENT = yaml.safe_load(file)


def resolve(node):
    if "$ref" not in node:
        return node
    target = DOCUMENT
    for key in node["$ref"].split("/")[1:]:
        target = target[key]
    return target


def operations():
    for path, item in DOCUMENT["paths"].items():
        for method in item.keys() - {"parameters"}:
            shared = item.get("parameters", [])
            own = item[method].get("parameters", [])
            yield {**item[method], "method": method.upper(), "path": path,
                   "parameters": [resolve(one) for one in shared + own]}


OPERATIONS = {one["operationId"]: one for one in operations()}


def parameters(operation, place):
    return {one["name"] for one in operation["parameters"]
            if one["in"] == place}


def documented_replies():
    return {(name, status, kind) for name, operation in OPERATIONS.items()
            for status, reply in operation["responses"].items()
            for kind in resolve(reply).get("content", [None])}


def objects_in(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for member in value if isinstance(value, list) else []:
        yield from objects_in(member)


def validator(schema):
    return jsonschema.Draft202012Validator(
        {**schema, "components": DOCUMENT["components"]})


def conform(value, schema):
    error = jsonschema.exceptions.best_match(
        validator(schema).iter_errors(value))
    assert not error, f"at {list(error.absolute_path)}: {error.message}"


PROBED = set()


def conform_strictly(value, schema):
    """The schema must also notice a key that it lacks, at any depth."""
    conform(value, schema)
    if isinstance(value, dict) and "next_page" in value:
        value = {**value, "data": value["data"][:1]}
    for member in list(objects_in(value)):
        shape = id(schema), *member
        if shape in PROBED:
            continue
        PROBED.add(shape)
        member["undocumented"] = 0.5  # fits no map of texts or of ports
        assert not validator(schema).is_valid(value), f"too lax for {member}"
        del member["undocumented"]


def items_of(kind, body):
    lines = body.decode().splitlines()
    if kind == "text/event-stream":
        lines = [line[5:] for line in lines if line.startswith("data:")]
    assert lines, "an empty stream shows nothing"
    return [json.loads(line) for line in lines]


class Client:
    def __init__(self):
        self.seen = set()

    def send(self, operation, body, headers, arguments):
        in_path = {name: urllib.parse.quote(str(arguments.pop(name)), safe="")
                   for name in parameters(operation, "path")}
        path = operation["path"].format(**in_path)
        if arguments:
            path += "?" + urllib.parse.urlencode(arguments)
        return Peer(request(operation["method"], path, body, **headers))

    def call(self, name, body=b"", headers={}, status=None, /, **arguments):
        """Returns the reply's JSON, items or bytes; for a 101, the Peer."""
        operation = OPERATIONS[name]
        if isinstance(body, dict):
            conform(body, operation["requestBody"]["content"][
                "application/json"]["schema"])
        peer = self.send(operation, body, headers, arguments)
        got, head = peer.head()
        if got == 101:
            body = peer
        elif "Content-Length" in head:
            body = peer.file.read(int(head["Content-Length"]))
        else:
            body = b"".join(peer.chunks())
        assert got == status if status else got < 300, (name, got, body)

        key = str(got) if got < 400 else "default"
        kind = head.get_content_type() if "Content-Type" in head else None
        assert (name, key, kind) in documented_replies(), (name, key, kind)
        self.seen.add((name, key, kind))
        media = resolve(operation["responses"][key]).get("content", {})
        return self.check(media.get(kind, {}), kind, body)

    def check(self, media, kind, body):
        if "schema" in media:
            body = json.loads(body)
            conform_strictly(body, media["schema"])
        elif "x-item" in media:
            body = items_of(kind, body)
            for item in body:
                conform_strictly(item, media["x-item"])
        return body
