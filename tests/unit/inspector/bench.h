/* A dialogue with a.example:443, and what it has reported. Session SESSION has TOKEN and OTHER. */
#pragma once

#include "netns/inspector/dialogue.h"
#include "netns/inspector/vault.h"
#include "runtime/base/text.h"
#include "tests/unit/claims.h"

#define SESSION "0123456789abcdef"
#define HOST "Host: a.example\r\n"

struct bench {
	struct terms terms; /* first, so that a report finds the bench */
	struct dialogue dialogue;
	char refusal[400], used[400];
};

static inline void bench_report(const struct terms *terms, enum inspector_message_type type,
				const char *text)
{
	struct bench *bench = (struct bench *)terms;
	size_t length = strlen(bench->used);

	if (type == INSPECTOR_USED)
		snprintf(bench->used + length, sizeof(bench->used) - length, "%s;", text);
	else
		text_copy(bench->refusal, sizeof(bench->refusal), text);
}

/* `rules` is JSON with ' for ", or NULL for none. */
static inline void bench_open(struct bench *bench, const char *rules)
{
	struct inspector_connection order = { .origin = { SESSION, "a.example", 443 } };
	struct error err;

	*bench = (struct bench){ .terms = { .report = bench_report, .is_verified = true } };
	snprintf(order.terms, sizeof(order.terms), "{'rules': %s, 'secrets': ['TOKEN', 'OTHER']}",
		 rules ?: "null");
	for (char *quote = order.terms; (quote = strchr(quote, '\''));)
		*quote = '"';
	assert_claim(err.message, terms_read(&bench->terms, &order, &err) == 0);
	assert_int_equal(dialogue_open(&bench->dialogue, &bench->terms), 0);
}

static inline void bench_close(struct bench *bench)
{
	dialogue_close(&bench->dialogue);
	terms_clear(&bench->terms);
}

static inline void client_says(struct bench *bench, const char *text)
{
	assert_int_equal(evbuffer_add(bench->dialogue.from_client, text, strlen(text)), 0);
	dialogue_advance(&bench->dialogue);
}

static inline void server_says(struct bench *bench, const char *text)
{
	dialogue_hear_server(&bench->dialogue, text, strlen(text));
	dialogue_advance(&bench->dialogue);
}

/* Empties `buffer`. The text lasts until the next call. */
static inline const char *drained(struct evbuffer *buffer)
{
	static char text[4096];
	int length = evbuffer_remove(buffer, text, sizeof(text) - 1);

	text[length < 0 ? 0 : length] = '\0';
	return text;
}

static inline const char *server_got(struct bench *bench)
{
	return drained(bench->dialogue.to_server);
}

static inline const char *client_got(struct bench *bench)
{
	return drained(bench->dialogue.to_client);
}
