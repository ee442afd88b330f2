/* Tells TLS and HTTP from other protocols by a client's first bytes. */
#pragma once

#include "netns/gateway/name_check.h"

/* Zeroed, it is at the start of a connection. */
struct sniffer {
	enum sniffer_state {
		SNIFF_START,
		SNIFF_RECORD,
		SNIFF_BLANK,
		SNIFF_METHOD,
		SNIFF_GAP,
		SNIFF_WORD
	} state;
	char word[8]; /* the start of the record, or of the current word in lower case */
	size_t word_length;
	size_t words; /* after the method */
	bool lower_method;
};

/* Returns NAME_CHECK_UNKNOWN while it needs more. Once it has answered, it is not fed again. */
enum name_check_protocol sniffer_feed(struct sniffer *sniffer, const char *data, size_t length);
