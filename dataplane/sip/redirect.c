#include "dataplane/sip/redirect.h"

#define REDIRECTS_MAX 3
#define CONTACTS_MAX 4
#define Q_ONE 1000

struct contact {
	struct sip_text uri;
	uint64_t place; /* a hash of where it leads */
	unsigned int q;
};

/* The most preferred first. */
struct contacts {
	struct contact items[CONTACTS_MAX];
	unsigned int count;
};

/* In thousandths (RFC 3261 25.1). */
static unsigned int q_of(struct sip_text address)
{
	struct sip_text text = sip_address_parameter(address, "q");
	unsigned int q = 0;

	if (!sip_text_is(sip_text_cut(&text, '.'), "0"))
		return Q_ONE;

	for (size_t i = 0, unit = Q_ONE / 10;
	     i < text.length && text.at[i] >= '0' && text.at[i] <= '9'; i++, unit /= 10)
		q += (text.at[i] - '0') * unit;
	return q;
}

/* An allowance may take only the number, so that several URIs lead to one place. */
static uint64_t place_of(const struct sip *sip, const struct sip_target *target)
{
	return sip_hash(sip, sip_text_of(target->uri[0] ? target->uri : target->called)) +
	       target->path.party;
}

/* Each place is there once. When there are too many, the last gives way. */
static void add(struct contacts *contacts, struct contact contact)
{
	unsigned int leaving = 0;
	unsigned int index = 0;

	while (leaving < contacts->count && contacts->items[leaving].place != contact.place)
		leaving++;
	while (index < contacts->count && contacts->items[index].q >= contact.q)
		index++;

	leaving = RTE_MIN(leaving, CONTACTS_MAX - 1U);
	if (index > leaving)
		return;

	memmove(&contacts->items[index + 1], &contacts->items[index],
		(leaving - index) * sizeof(contact));
	contacts->items[index] = contact;
	contacts->count += leaving == contacts->count;
}

/* A line for each that is allowed. */
static void put_contacts(struct sip_writer *out, const struct sip_dialog *dialog,
			 const struct sip_message *response)
{
	struct sip_header_cursor cursor = sip_headers_begin(response->head);
	struct contacts contacts = {0};
	struct sip_target target;

	for (struct sip_text list, address; sip_headers_find(&cursor, "Contact", &list);) {
		while (sip_list_next(&list, &address)) {
			struct sip_text uri = sip_address_uri(address);

			if (sip_target_allow(dialog->sip, &dialog->peer, uri,
					     sip_kept_string(dialog->approach->called), &target))
				add(&contacts, (struct contact){uri, place_of(dialog->sip, &target),
								q_of(address)});
		}
	}

	for (unsigned int i = 0; i < contacts.count; i++) {
		sip_put_text(out, contacts.items[i].uri);
		sip_put(out, "\n");
	}
}

/* Who forwarded the call, by which a carrier decides to take it with the first caller's number. */
static bool keep_diversions(struct sip_dialog *dialog, const struct sip_message *response)
{
	struct sip_header_cursor cursor = sip_headers_begin(response->head);
	char buffer[SIP_OWN_HEADERS_MAX + SIP_URI_MAX];
	struct sip_writer out = SIP_WRITER(buffer);

	for (struct sip_header header; sip_headers_next(&cursor, &header);) {
		if (sip_text_is(header.name, "Diversion"))
			sip_put_header(&out, "Diversion", header.value);
		else if (sip_text_is(header.name, "History-Info"))
			sip_put_header(&out, "History-Info", header.value);
	}

	/* The newest comes first (RFC 5806). */
	sip_put_text(&out, sip_kept_text(dialog->approach->headers));
	return out.overflowed ||
	       sip_dialog_keep(dialog, &dialog->approach->headers, sip_written(&out));
}

bool sip_redirect_read(struct sip_dialog *dialog, const struct sip_message *response)
{
	struct sip_approach *approach = dialog->approach;
	struct sip_redirection *redirection = &approach->redirection;
	char buffer[CONTACTS_MAX * (SIP_URI_MAX + 1)];
	struct sip_writer contacts = SIP_WRITER(buffer);

	/* 305 and 380 name no new place to call. */
	if (sip_message_meaning(response) > 302 || approach->redirects == REDIRECTS_MAX)
		return false;

	put_contacts(&contacts, dialog, response);
	if (sip_written(&contacts).length == 0)
		return false;

	struct sip_text to = sip_header_value(sip_record_head(dialog->record), "To");

	approach->redirects++;
	redirection->from = dialog->peer;
	sip_dialog_keep(dialog, &redirection->contacts, sip_text_of(""));
	return keep_diversions(dialog, response) &&
	       sip_dialog_keep(dialog, &redirection->to, sip_address_uri(to)) &&
	       sip_dialog_keep(dialog, &redirection->called, sip_kept_text(approach->called)) &&
	       sip_dialog_keep(dialog, &redirection->contacts, sip_written(&contacts));
}

bool sip_redirect_next(struct sip_dialog *dialog, struct sip_target *target)
{
	struct sip_redirection *redirection = &dialog->approach->redirection;
	struct sip_text rest = sip_kept_text(redirection->contacts);
	struct sip *sip = dialog->sip;
	size_t mark = sip_arena_enter(&sip->arena);
	bool found = false;

	/* A reload may have changed what is allowed. */
	while (!found && rest.length > 0)
		found = sip_target_allow(sip, &redirection->from, sip_text_cut(&rest, '\n'),
					 sip_kept_string(redirection->called), target);
	sip_arena_leave(&sip->arena, mark);

	if (!sip_dialog_keep(dialog, &redirection->contacts, rest))
		sip_dialog_keep(dialog, &redirection->contacts, sip_text_of(""));

	/* Another party may go by To, and knows nothing of the first. */
	if (found)
		sip_dialog_keep(dialog, &dialog->approach->to,
				sip_kept_text(target->path.party == redirection->from.party
						      ? redirection->to
						      : NULL));
	return found;
}
