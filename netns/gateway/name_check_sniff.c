/*
 * The tests here are wide where the parsers after them are narrow: what a lax server might take
 * for TLS or HTTP has to reach the parser, which then refuses it, instead of passing as "other".
 * It is HTTP if the first line starts with a token, and a later word starts with "HTTP/" or the
 * token is in capitals and a web URL follows. (memcached's "get http://..." is not HTTP.)
 */
#include "netns/gateway/name_check_sniff.h"

#include <ctype.h>
#include <string.h>

#include "netns/gateway/name_check_lines.h"
#include "netns/gateway/name_check_records.h"

/* A binary protocol may start with 0x16 0x03 as a length, so look as far as the first payload. */
static enum name_check_protocol sniff_record(struct sniffer *sniffer, char byte)
{
	const uint8_t *seen = (const uint8_t *)sniffer->word;

	sniffer->word[sniffer->word_length++] = byte;
	if (sniffer->word_length == 2 && byte != TLS_MAJOR_VERSION)
		return NAME_CHECK_OTHER;
	if (sniffer->word_length <= TLS_HEADER_SIZE)
		return NAME_CHECK_UNKNOWN;

	/* Some servers skip warnings and empty records on their way to a hello. */
	unsigned length = seen[3] << 8 | seen[4];
	bool is_tls =
		length == 0 || (seen[0] == TLS_ALERT ? length == 2 : byte == TLS_CLIENT_HELLO);

	return is_tls ? NAME_CHECK_TLS : NAME_CHECK_OTHER;
}

static bool word_is(const struct sniffer *sniffer, const char *text)
{
	return sniffer->word_length == strlen(text) &&
	       memcmp(sniffer->word, text, sniffer->word_length) == 0;
}

static enum name_check_protocol sniff_word(struct sniffer *sniffer, char byte)
{
	if (sniffer->state == SNIFF_GAP) {
		sniffer->state = SNIFF_WORD;
		sniffer->word_length = 0;
		sniffer->words++;
	}
	if (sniffer->word_length == sizeof(sniffer->word))
		return NAME_CHECK_UNKNOWN;
	sniffer->word[sniffer->word_length++] = tolower((unsigned char)byte);

	bool is_url = word_is(sniffer, "http://") || word_is(sniffer, "https://");

	if (word_is(sniffer, "http/") || (is_url && sniffer->words == 1 && !sniffer->lower_method))
		return NAME_CHECK_HTTP;
	return NAME_CHECK_UNKNOWN;
}

static enum name_check_protocol sniff_byte(struct sniffer *sniffer, char byte)
{
	bool blank = isspace((unsigned char)byte);

	if (sniffer->state == SNIFF_START)
		sniffer->state =
			byte == TLS_HANDSHAKE || byte == TLS_ALERT ? SNIFF_RECORD : SNIFF_BLANK;
	if (sniffer->state == SNIFF_RECORD)
		return sniff_record(sniffer, byte);
	if (sniffer->state == SNIFF_BLANK && blank)
		return NAME_CHECK_UNKNOWN;
	if (byte == '\n')
		return NAME_CHECK_OTHER;
	if (blank) {
		sniffer->state = SNIFF_GAP;
		return NAME_CHECK_UNKNOWN;
	}
	if (sniffer->state == SNIFF_GAP || sniffer->state == SNIFF_WORD)
		return sniff_word(sniffer, byte);
	sniffer->state = SNIFF_METHOD;
	sniffer->lower_method |= islower((unsigned char)byte) != 0;
	return http_is_token(byte) ? NAME_CHECK_UNKNOWN : NAME_CHECK_OTHER;
}

enum name_check_protocol sniffer_feed(struct sniffer *sniffer, const char *data, size_t length)
{
	enum name_check_protocol protocol = NAME_CHECK_UNKNOWN;

	for (size_t i = 0; i < length && protocol == NAME_CHECK_UNKNOWN; i++)
		protocol = sniff_byte(sniffer, data[i]);
	return protocol;
}
