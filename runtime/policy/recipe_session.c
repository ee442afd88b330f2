#include "runtime/policy/recipe_session.h"

#include "runtime/policy/network_settings.h"
#include "runtime/policy/packages.h"

static int add_allowed(struct allowlist *list, const struct allowlist *from,
		       const struct allowlist *ceiling, struct error *err)
{
	for (size_t i = 0; from && i < allowlist_count(from, LIST_ALLOW); i++) {
		const struct host_pattern *entry = allowlist_entry(from, LIST_ALLOW, i);

		if (ceiling && (!allowlist_covers(ceiling, LIST_ALLOW, entry) ||
				allowlist_covers(ceiling, LIST_DENY, entry)))
			continue;
		if (allowlist_add_pattern(list, LIST_ALLOW, entry, err) < 0)
			return -1;
	}
	return 0;
}

static json_t *describe_network(const struct environment *environment,
				const struct allowlist *ceiling, struct error *err)
{
	AUTO_ALLOWLIST struct allowlist *mirrors = allowlist_new();
	AUTO_ALLOWLIST struct allowlist *list = allowlist_new();

	if (!mirrors || !list)
		return json_built(NULL, err);
	if (packages_allow_mirrors(environment->recipe.packages, mirrors, err) < 0 ||
	    add_allowed(list, environment->recipe.allow, NULL, err) < 0 ||
	    add_allowed(list, mirrors, ceiling, err) < 0 ||
	    add_allowed(list, environment->network, NULL, err) < 0 ||
	    allowlist_add_denials(list, environment->network, err) < 0)
		return NULL;
	return json_built(network_settings_describe(list), err);
}

json_t *recipe_session_request(const struct environment *environment, const char *image,
			       const struct allowlist *ceiling, struct error *err)
{
	AUTO_JSON json_t *network = describe_network(environment, ceiling, err);
	AUTO_JSON json_t *settings = environment_canonical(environment);
	json_t *build = json_object_get(settings, "build");
	json_t *limits = json_object_get(settings, "limits");

	if (!network || !json_built(settings, err))
		return NULL;
	if (json_object_get(build, "limits") &&
	    json_object_update(limits, json_object_get(build, "limits")) < 0)
		return json_built(NULL, err);

	/* The rules go with the hosts, or `setup` would be a way round them. */
	return json_built(json_pack("{ss ss s{ss} sO sO sO sO* sO*}", "image", image, "rootfs",
				    "ephemeral", "labels", "build", "true", "network", network,
				    "request_rules", json_object_get(settings, "request_rules"),
				    "limits", limits, "scratch", json_object_get(build, "scratch"),
				    "env", json_object_get(build, "env")),
			  err);
}
