#include "netns/gateway/session.h"

static void on_spent(void *session)
{
	session_review(session);
}

int session_add(struct session_table *table, const struct gateway_attach *attach,
		struct allowlist *policy)
{
	uint32_t slot = attach->link.address - SESSION_NETWORK;
	struct session *session =
		slot < SESSION_SLOTS && !table->slots[slot] ? malloc(sizeof(*session)) : NULL;

	if (!session) {
		allowlist_free(policy);
		return -1;
	}
	*session = (struct session){
		.table = table, .id = attach->link, .policy = policy, .addresses = json_object()
	};
	synthetic_init(&session->names, attach->synthetic);
	reporter_init(&session->reporter, &table->debts, session->id);
	TAILQ_INIT(&session->questions);
	TAILQ_INIT(&session->held);
	TAILQ_INIT(&session->associations);
	table->slots[slot] = session;
	if (pacer_init(&session->dials, table->base) < 0)
		return -1;
	return meter_init(&session->egress, attach,
			  &(struct meter_options){ table->base, table->manager, &table->unreported,
						   on_spent, session });
}

void session_remove(struct session *session)
{
	while (!LIST_EMPTY(&session->connections))
		LIST_FIRST(&session->connections)->cut(LIST_FIRST(&session->connections)->owner);
	session->table->slots[session->id.address - SESSION_NETWORK] = NULL;
	inbox_clear(&session->queries);
	inbox_clear(&session->datagrams);
	pacer_release(&session->dials);
	free(session->recent_lookups);
	meter_release(&session->egress);
	reporter_release(&session->reporter);
	json_decref(session->addresses);
	synthetic_release(&session->names);
	allowlist_free(session->policy);
	free(session);
}

void session_review(struct session *session)
{
	for (struct connection *each, *next = LIST_FIRST(&session->connections); (each = next);) {
		next = LIST_NEXT(each, entry);
		if (each->review)
			each->review(each->owner);
	}
}

struct session *session_find(const struct session_table *table, struct link_id id)
{
	struct session *session =
		is_session_address(id.address) ? table->slots[id.address - SESSION_NETWORK] : NULL;

	return session && session->id.interface == id.interface ? session : NULL;
}

int session_set_name(struct session *session, const char *name, uint32_t address)
{
	const char *earlier = synthetic_name(&session->names, address);

	if (earlier && session_address_of(session, earlier) == address)
		json_object_del(session->addresses, earlier);
	if (synthetic_assign(&session->names, address, name) < 0)
		return -1;
	return json_object_set_new(session->addresses, name, json_integer(address));
}

uint32_t session_address_of(const struct session *session, const char *name)
{
	return json_whole(session->addresses, name);
}

/* No session may hold more than it leaves spare, so those that hold few always find room. */
static bool leaves_room(const struct session *session)
{
	return session->connection_count < session->table->spare_connections;
}

bool session_may_connect(const struct session *session)
{
	return session->connection_count < SESSION_MAX_CONNECTIONS && leaves_room(session);
}

void session_hold(struct session *session, struct connection *connection, void (*cut)(void *owner),
		  void *owner)
{
	*connection = (struct connection){ .session = session, .cut = cut, .owner = owner };
	LIST_INSERT_HEAD(&session->connections, connection, entry);
	session->connection_count++;
	session->table->spare_connections--;
}

void session_drop(struct connection *connection)
{
	LIST_REMOVE(connection, entry);
	connection->session->connection_count--;
	connection->session->table->spare_connections++;
}

bool session_borrow_room(struct session *session)
{
	if (!leaves_room(session))
		return false;
	session->table->spare_connections--;
	return true;
}

void session_return_room(struct session *session)
{
	session->table->spare_connections++;
}
