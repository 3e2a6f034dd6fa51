#include "dataplane/sip/rebuff.h"

#include "dataplane/sip/compose.h"
#include "dataplane/sip/respond.h"

#define VIAS_MAX 8

struct header {
	const char *line;
	struct sip_text value;
};

/* What a response echoes (RFC 3261 8.2.6.2). */
struct glance {
	struct header from;
	struct header to;
	struct header call_id;
	struct header cseq;
	unsigned int via_count;
	struct header vias[VIAS_MAX];
};

static __rte_always_inline bool note(struct header *header, struct sip_text line, const char *name)
{
	const char *start = line.at;

	if (!sip_text_skip(&line, name) || header->line)
		return false;

	*header = (struct header){start, sip_text_trim(line)};
	return true;
}

static __rte_always_inline bool note_via(struct glance *glance, struct sip_text line,
					 const char *name)
{
	if (glance->via_count == VIAS_MAX)
		return false;

	glance->vias[glance->via_count].line = NULL;
	return note(&glance->vias[glance->via_count++], line, name);
}

/* Any other spelling of the first four shows as their absence, but that of a Via would not. */
static bool read_line(struct glance *glance, struct sip_text line)
{
	switch (line.at[0]) {
	case 'F':
	case 'f':
		if (!note(&glance->from, line, "From: "))
			note(&glance->from, line, "f: ");
		return true;
	case 'T':
	case 't':
		if (!note(&glance->to, line, "To: "))
			note(&glance->to, line, "t: ");
		return true;
	case 'C':
		if (!note(&glance->call_id, line, "Call-ID: "))
			note(&glance->cseq, line, "CSeq: ");
		return true;
	case 'i':
		note(&glance->call_id, line, "i: ");
		return true;
	case 'V':
		return note_via(glance, line, "Via: ");
	case 'v':
		return note_via(glance, line, "v: ");
	case 'R':
		return !sip_text_begins(line, "Replaces:"); /* a call that is up needs it */
	default:
		return line.at[0] > ' '; /* else it is folded */
	}
}

static bool glance_at(struct glance *glance, struct sip_text text)
{
	const char *end = sip_text_end(text);
	const char *at = memchr(text.at, '\n', text.length);

	memset(glance, 0, offsetof(struct glance, vias));
	while (at && !sip_text_begins(sip_text_between(++at, end), "\r\n")) {
		const char *line = at;

		at = memchr(line, '\n', end - line);
		if (at && !read_line(glance, sip_text_between(line, at - (at[-1] == '\r'))))
			return false;
	}
	return at && glance->via_count > 0 && glance->from.line && glance->to.line &&
	       glance->call_id.line && glance->cseq.line;
}

static void put_unended(struct sip_writer *out, const struct header *header)
{
	sip_put_text(out, sip_text_between(header->line, sip_text_end(header->value)));
}

static void put_line(struct sip_writer *out, const struct header *header)
{
	put_unended(out, header);
	sip_put(out, "\r\n");
}

/* An INVITE that has been glanced at. */
struct invite {
	struct sip_arrival *arrival;
	struct glance glance;
	struct sip_top_via via;
	struct sip_path back;
	uint64_t dialog_key;
	uint64_t key;
};

static bool read_invite(const struct sip *sip, struct invite *invite, struct sip_arrival *arrival)
{
	struct glance *glance = &invite->glance;

	invite->arrival = arrival;
	invite->back = arrival->path;
	if (arrival->length > SIP_MESSAGE_MAX || !glance_at(glance, sip_arrival_text(arrival)))
		return false;

	struct sip_text via = glance->vias[0].value;
	struct sip_text sequence = glance->cseq.value;
	int64_t cseq = sip_text_number(&sequence);
	uint64_t call_hash = sip_hash(sip, glance->call_id.value);

	if (sip_home(sip, call_hash) != sip->runtime->lcore || cseq < 0 ||
	    sip_address_parameter(glance->to.value, "tag").length > 0 ||
	    memchr(via.at, ',', via.length) || !sip_via_read_top(&invite->via, via, &invite->back))
		return false;

	struct sip_text tag = sip_address_parameter(glance->from.value, "tag");

	invite->dialog_key = sip_dialog_key(sip, call_hash, tag, false);
	invite->key =
		sip_transaction_key(sip, call_hash, tag, invite->via.branch, cseq, SIP_INVITE);
	return true;
}

static void send_refusal(struct sip *sip, const struct invite *invite)
{
	const struct glance *glance = &invite->glance;
	struct sip_token tag = sip_token_of(sip_marked_tag(&sip->mark, invite->key));
	char buffer[2 * SIP_MESSAGE_MAX];
	struct sip_writer out = SIP_WRITER(buffer);

	sip_put(&out, "SIP/2.0 503 Service Unavailable\r\n");
	sip_via_put_received(&out, &invite->via, &invite->arrival->path);
	for (unsigned int via = 1; via < glance->via_count; via++)
		put_line(&out, &glance->vias[via]);

	put_line(&out, &glance->from);
	put_unended(&out, &glance->to);
	sip_put(&out, ";tag=");
	sip_put_text(&out, (struct sip_text){tag.text, SIP_TOKEN_LENGTH});
	sip_put(&out, "\r\n");
	put_line(&out, &glance->call_id);
	put_line(&out, &glance->cseq);
	sip_put(&out, SIP_RETRY_SOON "Content-Length: 0\r\n\r\n");

	/* With no Call-ID's hash, so that it does not crowd the calls out of the ladder. */
	sip_send(sip, &invite->back, 0, sip_written(&out));
}

static void refuse_if_new(struct sip *sip, const struct invite *invite)
{
	enum sip_outcome outcome = sip_recall(sip, invite->key);

	if (table_get(sip->dialogs_by_key, invite->dialog_key) ||
	    (outcome != SIP_NOT_SEEN && outcome != SIP_REFUSED))
		return;

	sip_witness(sip, SIP_SAW_ARRIVAL, &invite->arrival->path, 0,
		    sip_arrival_text(invite->arrival));
	send_refusal(sip, invite);
	if (outcome == SIP_NOT_SEEN)
		sip_note_refusal(sip, invite->key, 503);
	sip_arrival_discard(invite->arrival);
}

void sip_rebuff(struct sip *sip, struct sip_arrival *const *arrivals, unsigned int count)
{
	struct invite invites[NET_BURST];
	struct invite *end = invites;

	for (unsigned int i = 0; i < count && !sip->draining; i++)
		end += read_invite(sip, end, arrivals[i]);

	/* Close together, so that the misses of the TLB overlap too. */
	for (const struct invite *invite = invites; invite < end; invite++) {
		table_prefetch(sip->dialogs_by_key, invite->dialog_key);
		sip_history_prefetch(&sip->history, invite->key);
	}
	for (const struct invite *invite = invites; invite < end; invite++)
		refuse_if_new(sip, invite);
}
