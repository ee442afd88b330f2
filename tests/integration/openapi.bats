#!/usr/bin/env bats
# docs/openapi.yaml against the real manager.

load ../lib/harness
load ../lib/registries
load ../lib/remote

setup_file() {
	start_mock_registries
	start_remote_manager
}

@test "the document and the manager have the same routes, for the same callers" {
	diff -u <(sessiond --routes | sort) <(python3 - <<-'END' | sort
		import re, openapi
		for one in openapi.operations():
		    print(one["method"], re.sub(r"{\w+}", "*", one["path"]), one["x-authority"])
	END
	)
}

@test "its references lead somewhere, and its schemas are JSON Schema" {
	python3 - <<-'END'
		import jsonschema, openapi
		for node in openapi.objects_in(openapi.DOCUMENT):
		    openapi.resolve(node)
		    assert None not in node.values(), f"a comma needs quotes in {node}"
		for schema in openapi.DOCUMENT["components"]["schemas"].values():
		    jsonschema.Draft202012Validator.check_schema(schema)
		assert len(openapi.OPERATIONS) == len(list(openapi.operations())), "an id is used twice"
	END
}

@test "every documented reply is drawn from the manager, and has exactly the documented form" {
	needs_root "the tour makes a volume"
	TOKEN=$(api POST /v1/tokens -d '{"tenant": "operator"}' | jq -er .token) \
		python3 "$REPO/tests/lib/openapi_tour.py"
}
