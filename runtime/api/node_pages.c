#include "runtime/api/node_pages.h"

#include "runtime/base/text.h"
#include "runtime/manager/node.h"

#define SEPARATORS ", "

/* Written "NODE.FIRST.INNER". The first node comes first, and then the others by name. */
struct cursor {
	char node[NODE_NAME_SIZE], first[NODE_NAME_SIZE];
	const char *inner; /* the node's own, or NULL for its start */
};

/* Takes the name that `*text` starts with, up to one of `ends`. */
static bool take_name(char out[NODE_NAME_SIZE], const char **text, const char *ends)
{
	size_t length = strcspn(*text, ends);

	if (length >= NODE_NAME_SIZE)
		return false;
	memcpy(out, *text, length);
	out[length] = '\0';
	*text += length;
	return identifier_is_node_name(out);
}

static int read_cursor(const char *text, struct cursor *cursor, struct error *err)
{
	if (take_name(cursor->node, &text, ".") && *text++ == '.' &&
	    take_name(cursor->first, &text, ".") && *text++ == '.') {
		cursor->inner = *text ? text : NULL;
		return 0;
	}
	error_set(err, ERROR_INVALID, "page: that is not a page of this list");
	return error_remedy(err, "pass the last reply's next_page, or start again with none");
}

/* Leaves `next` empty after the last node. */
static int find_next(const char *nodes, const struct cursor *cursor, char next[NODE_NAME_SIZE],
		     struct error *err)
{
	const char *after = strcmp(cursor->node, cursor->first) == 0 ? "" : cursor->node;
	char name[NODE_NAME_SIZE];

	*next = '\0';
	while (*(nodes += strspn(nodes, SEPARATORS))) {
		if (!take_name(name, &nodes, SEPARATORS)) {
			error_set(err, ERROR_INVALID, "Sessiond-Nodes: expected names of nodes");
			return error_remedy(err, "correct the proxy's configuration");
		}
		if (strcmp(name, cursor->first) != 0 && strcmp(name, after) > 0 &&
		    (!*next || strcmp(name, next) < 0))
			text_copy(next, NODE_NAME_SIZE, name);
	}
	return 0;
}

json_t *node_pages_list(struct call *call, const struct page *page, node_lister *list,
			struct error *err)
{
	const char *nodes = http_header(http_request(call->http), NODES_HEADER);
	const char *own = node_name(call->manager);
	struct cursor cursor = { 0 };
	char next[NODE_NAME_SIZE];

	/* A narrowed token is known only to the node of its session. */
	if (!*nodes || !*own || *call->caller.session)
		return list(call, page, err);
	text_copy(cursor.node, NODE_NAME_SIZE, own);
	text_copy(cursor.first, NODE_NAME_SIZE, own);
	if ((page->after && read_cursor(page->after, &cursor, err) < 0) ||
	    find_next(nodes, &cursor, next, err) < 0)
		return NULL;

	AUTO_JSON json_t *reply =
		strcmp(cursor.node, own) == 0
			? list(call, &(struct page){ cursor.inner, page->limit }, err)
			: json_built(json_pack("{s[] s[s]}", "data", "unavailable", cursor.node),
				     err);
	if (!reply)
		return NULL;

	const char *inner = json_text(reply, "next_page", NULL);
	json_t *following = inner   ? json_sprintf("%s.%s.%s", cursor.node, cursor.first, inner)
			    : *next ? json_sprintf("%s.%s.", next, cursor.first)
				    : json_null();
	if (json_object_set_new(reply, "next_page", following) < 0)
		return json_built(NULL, err);
	return take_ptr(&reply);
}
