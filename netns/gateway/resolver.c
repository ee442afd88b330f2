/*
 * Questions about new names wait in their session's queue, and only the first is with the manager.
 * So the manager serves sessions in turn, however many names one of them makes up.
 */
#include "netns/gateway/resolver.h"

#include <string.h>

#include "netns/gateway/dns_message.h"
#include "runtime/base/text.h"

#define MAX_QUESTIONS 1024

struct question {
	TAILQ_ENTRY(question) entry;
	struct asker asker;
	struct dns_query query;
};

static void answer(const struct session *session, const struct question *question,
		   enum dns_code code, uint32_t address)
{
	uint8_t reply[DNS_MAX_REPLY];

	if (question->asker.reply)
		question->asker.reply(session, &question->asker, reply,
				      dns_reply_build(reply, &question->query, code, address));
}

static void refuse(struct session *session, const struct question *question, enum dns_code code,
		   const char *reason)
{
	report(&session->reporter, &(struct network_event){ .type = NETWORK_REFUSED,
							    .protocol = "dns",
							    .host = question->query.name,
							    .port = DNS_PORT,
							    .reason = reason });
	answer(session, question, code, 0);
}

static void ask_manager(const struct session *session)
{
	struct gateway_name lookup = { .link = session->id };

	text_copy(lookup.name, sizeof(lookup.name), TAILQ_FIRST(&session->questions)->query.name);
	gateway_channel_send(session->table->manager, GATEWAY_LOOKUP, &lookup, sizeof(lookup), -1);
}

static void find_address(struct session *session, const struct question *question)
{
	uint32_t address = session_address_of(session, question->query.name);

	if (address) {
		answer(session, question, DNS_NOERROR, address);
		return;
	}

	struct question *kept =
		session->question_count < MAX_QUESTIONS ? malloc(sizeof(*kept)) : NULL;
	if (!kept) {
		refuse(session, question, DNS_SERVFAIL, "too many lookups are waiting");
		return;
	}
	*kept = *question;
	TAILQ_INSERT_TAIL(&session->questions, kept, entry);
	if (++session->question_count == 1)
		ask_manager(session);
}

void resolver_ask(struct session *session, const struct asker *asker, const uint8_t *data,
		  size_t length)
{
	struct question question = { .asker = *asker };

	if (!dns_query_parse(data, length, &question.query)) {
		asker->reply(session, asker, data, 0);
		return;
	}
	switch (question.query.kind) {
	case DNS_ADDRESS:
		find_address(session, &question);
		break;
	case DNS_INCIDENTAL:
		answer(session, &question, DNS_NOERROR, 0);
		break;
	case DNS_OTHER:
		refuse(session, &question, DNS_NOERROR, "only addresses can be looked up");
		break;
	case DNS_BAD_NAME:
		refuse(session, &question, DNS_REFUSED, "not a valid host name");
		break;
	case DNS_UNSUPPORTED:
		answer(session, &question, DNS_NOTIMP, 0);
		break;
	case DNS_MALFORMED:
		answer(session, &question, DNS_FORMERR, 0);
		break;
	}
}

static void forget(struct session *session, struct question *question)
{
	TAILQ_REMOVE(&session->questions, question, entry);
	session->question_count--;
	free(question);
}

void resolver_learn(struct session *session, const char *name, uint32_t address)
{
	struct question *next = TAILQ_FIRST(&session->questions);
	bool was_asked = next && strcmp(next->query.name, name) == 0;

	for (struct question *question; (question = next);) {
		next = TAILQ_NEXT(question, entry);
		if (strcmp(question->query.name, name) != 0)
			continue;
		if (address)
			answer(session, question, DNS_NOERROR, address);
		else
			refuse(session, question, DNS_SERVFAIL,
			       "this session has no address left for another name");
		forget(session, question);
	}
	if (was_asked && session->question_count)
		ask_manager(session);
}

void resolver_forget_stream(struct session *session, const void *stream)
{
	struct question *question;

	TAILQ_FOREACH(question, &session->questions, entry)
		if (question->asker.stream == stream)
			question->asker = (struct asker){ 0 };
}

void resolver_forget_all(struct session *session)
{
	while (session->question_count)
		forget(session, TAILQ_FIRST(&session->questions));
}
