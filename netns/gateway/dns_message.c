#include "netns/gateway/dns_message.h"

#include <ldns/ldns.h>
#include <string.h>

#include "runtime/base/text.h"

/* Short, since an unlisted name's address is recycled. Asking again costs microseconds. */
#define TTL_SECONDS 5
#define TYPE_SVCB 64
#define TYPE_HTTPS 65

static void release_packet(ldns_pkt **packet)
{
	ldns_pkt_free(*packet);
}

/* A dot inside a label would pass for two labels once they are joined. */
static bool read_name(struct dns_query *query)
{
	const uint8_t *label = query->wire_name;
	char text[DNS_MAX_WIRE_NAME];
	size_t length = 0;
	bool hides_dot = false;

	for (; *label; label += 1 + *label) {
		if (length)
			text[length++] = '.';
		memcpy(text + length, label + 1, *label);
		length += *label;
		hides_dot |= memchr(label + 1, '.', *label) != NULL;
	}
	if (!hides_dot && host_name_normalize(query->name, text, length))
		return true;
	text_escape(query->name, sizeof(query->name), length ? text : ".", length ?: 1);
	return false;
}

static enum dns_kind kind_of(uint16_t type)
{
	switch (type) {
	case LDNS_RR_TYPE_A:
		return DNS_ADDRESS;
	case LDNS_RR_TYPE_AAAA:
	case LDNS_RR_TYPE_PTR:
	case LDNS_RR_TYPE_SRV:
	case TYPE_SVCB:
	case TYPE_HTTPS:
		return DNS_INCIDENTAL;
	default:
		return DNS_OTHER;
	}
}

static enum dns_kind read_question(const ldns_pkt *packet, struct dns_query *query)
{
	const ldns_rr *question = ldns_rr_list_rr(ldns_pkt_question(packet), 0);
	const ldns_rdf *name = ldns_pkt_qdcount(packet) == 1 ? ldns_rr_owner(question) : NULL;

	if (!name || ldns_rdf_size(name) > sizeof(query->wire_name))
		return DNS_MALFORMED;
	query->wire_length = ldns_rdf_size(name);
	memcpy(query->wire_name, ldns_rdf_data(name), query->wire_length);
	query->type = ldns_rr_get_type(question);
	query->class = ldns_rr_get_class(question);
	query->edns = ldns_pkt_edns(packet);
	if (query->class != LDNS_RR_CLASS_IN)
		return DNS_UNSUPPORTED;
	return read_name(query) ? kind_of(query->type) : DNS_BAD_NAME;
}

bool dns_query_parse(const uint8_t *data, size_t length, struct dns_query *out)
{
	CLEANUP(release_packet) ldns_pkt *packet = NULL;

	if (length < LDNS_HEADER_SIZE || LDNS_QR_WIRE(data))
		return false;
	*out = (struct dns_query){ .id = LDNS_ID_WIRE(data),
				   .opcode = LDNS_OPCODE_WIRE(data),
				   .recursion_desired = LDNS_RD_WIRE(data) };
	if (out->opcode != LDNS_PACKET_QUERY)
		out->kind = DNS_UNSUPPORTED;
	else if (ldns_wire2pkt(&packet, data, length) != LDNS_STATUS_OK)
		out->kind = DNS_MALFORMED;
	else
		out->kind = read_question(packet, out);
	return true;
}

/* The question if `address` is 0, and otherwise its answer. */
static bool add_record(ldns_pkt *packet, const struct dns_query *query, uint32_t address)
{
	ldns_rr *record = ldns_rr_new();

	if (!record)
		return false;
	if (!ldns_pkt_push_rr(packet, address ? LDNS_SECTION_ANSWER : LDNS_SECTION_QUESTION,
			      record)) {
		ldns_rr_free(record);
		return false;
	}
	ldns_rr_set_owner(record, ldns_dname_new_frm_data(query->wire_length, query->wire_name));
	ldns_rr_set_type(record, query->type);
	ldns_rr_set_class(record, query->class);
	ldns_rr_set_ttl(record, TTL_SECONDS);
	if (!address)
		return ldns_rr_owner(record);

	ldns_rdf *data = ldns_native2rdf_int32(LDNS_RDF_TYPE_A, address);
	if (data && ldns_rr_push_rdf(record, data))
		return ldns_rr_owner(record);
	ldns_rdf_deep_free(data);
	return false;
}

size_t dns_reply_build(uint8_t out[DNS_MAX_REPLY], const struct dns_query *query,
		       enum dns_code code, uint32_t address)
{
	CLEANUP(release_packet) ldns_pkt *packet = ldns_pkt_new();
	AUTO_FREE uint8_t *wire = NULL;
	size_t length;

	if (!packet)
		return 0;
	ldns_pkt_set_id(packet, query->id);
	ldns_pkt_set_opcode(packet, query->opcode);
	ldns_pkt_set_rd(packet, query->recursion_desired);
	ldns_pkt_set_qr(packet, true);
	ldns_pkt_set_ra(packet, true);
	ldns_pkt_set_rcode(packet, code);
	if (query->edns)
		ldns_pkt_set_edns_udp_size(packet, DNS_MAX_REPLY);
	if ((query->wire_length && !add_record(packet, query, 0)) ||
	    (address && !add_record(packet, query, address)) ||
	    ldns_pkt2wire(&wire, packet, &length) != LDNS_STATUS_OK || length > DNS_MAX_REPLY)
		return 0;
	memcpy(out, wire, length);
	return length;
}
