#include "runtime/policy/ceiling.h"

#include "runtime/policy/network_settings.h"
#include "runtime/policy/request_scope.h"

struct lists {
	json_t *allow, *deny;
};

static int fill(struct allowlist *ceiling, json_t *document, struct error *err)
{
	static const struct field fields[] = {
		{ "allow", field_strings, offsetof(struct lists, allow) },
		{ "deny", field_strings, offsetof(struct lists, deny) },
		{ 0 },
	};
	struct lists lists = { 0 };

	if (document && !json_is_null(document) && fields_read(document, fields, &lists, err) < 0)
		return -1;
	if (lists.deny && network_settings_read_hosts(lists.deny, ceiling, LIST_DENY, err) < 0)
		return error_prefix(err, "deny");
	if (!lists.allow)
		return allowlist_add(ceiling, LIST_ALLOW, "*", err);
	if (network_settings_read_hosts(lists.allow, ceiling, LIST_ALLOW, err) < 0)
		return error_prefix(err, "allow");
	return 0;
}

struct allowlist *ceiling_parse(json_t *document, struct error *err)
{
	struct allowlist *ceiling = allowlist_new();

	if (!ceiling) {
		error_sys(err, "cannot hold the list of hosts");
		return NULL;
	}
	if (fill(ceiling, document, err) < 0) {
		allowlist_free(ceiling);
		return NULL;
	}
	return ceiling;
}

json_t *ceiling_describe(const struct allowlist *ceiling)
{
	return json_pack("{so so}", "allow", allowlist_describe(ceiling, LIST_ALLOW), "deny",
			 allowlist_describe(ceiling, LIST_DENY));
}

static int check_mount(struct host_mount *mount, const struct environment *trusted,
		       struct error *err)
{
	const struct host_mount widest = { .source = mount->source,
					   .target = mount->target,
					   .mode = MOUNT_RW };

	if (trusted && host_mounts_cover(trusted->mounts, trusted->mount_count, mount)) {
		mount->offered_rw =
			host_mounts_cover(trusted->mounts, trusted->mount_count, &widest);
		return 0;
	}
	error_set(err, ERROR_FORBIDDEN,
		  "mounts: only the operator can mount a host path such as \"%.200s\"",
		  mount->source);
	return error_remedy(err, "copy the files in, use a volume, or ask the operator for an "
				 "environment with this mount");
}

static int check_host(const struct host_pattern *entry, const struct allowlist *ceiling,
		      const struct environment *trusted, struct error *err)
{
	char text[HOST_PATTERN_TEXT_SIZE];
	bool denied = allowlist_covers(ceiling, LIST_DENY, entry);

	if (trusted && allowlist_covers(trusted->network, LIST_ALLOW, entry))
		return 0;
	if (!denied && allowlist_covers(ceiling, LIST_ALLOW, entry))
		return 0;
	error_set(err, ERROR_FORBIDDEN, "network: allow: \"%s\" is %s this tenant's ceiling",
		  host_pattern_format(text, entry), denied ? "denied by" : "not within");
	return error_remedy(err, "remove or narrow the entry, or ask the operator to permit it");
}

static int check_hosts(const struct allowlist *list, const struct allowlist *ceiling,
		       const struct environment *trusted, struct error *err)
{
	if (trusted && allowlist_shares_allowed(list, trusted->network))
		return 0;
	for (size_t i = 0; i < allowlist_count(list, LIST_ALLOW); i++)
		if (check_host(allowlist_entry(list, LIST_ALLOW, i), ceiling, trusted, err) < 0)
			return -1;
	return 0;
}

/* A host that only the operator's environment grants is granted with that environment's rules. */
static int check_rule(const struct request_rule *rule, const struct allowlist *ceiling,
		      const struct environment *trusted, struct error *err)
{
	char text[HOST_PATTERN_TEXT_SIZE];

	if (!trusted || request_scope_within(&trusted->request_rules, rule) ||
	    allowlist_covers(ceiling, LIST_ALLOW, &rule->host))
		return 0;
	error_set(
		err, ERROR_FORBIDDEN,
		"request_rules: the rule for %s permits more than the operator's environment does",
		host_pattern_format(text, &rule->host));
	return error_remedy(err,
			    "remove or narrow the rule, or ask the operator to permit the host");
}

int ceiling_apply(struct environment *environment, const struct allowlist *ceiling,
		  const struct environment *trusted, struct error *err)
{
	struct allowlist *list = environment->network;

	for (size_t i = 0; i < environment->request_rules.count; i++)
		if (check_rule(&environment->request_rules.items[i], ceiling, trusted, err) < 0)
			return -1;
	for (size_t i = 0; i < environment->mount_count; i++)
		if (check_mount(&environment->mounts[i], trusted, err) < 0)
			return -1;
	if (check_hosts(list, ceiling, trusted, err) < 0)
		return -1;

	if (allowlist_add_denials(list, ceiling, err) < 0 ||
	    (trusted && allowlist_add_denials(list, trusted->network, err) < 0))
		return -1;
	return allowlist_set_bound(list, LIST_CEILING, ceiling, trusted ? trusted->network : NULL,
				   err);
}
