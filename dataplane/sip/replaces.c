#include "dataplane/sip/replaces.h"

#include "dataplane/sip/forward.h"
#include "dataplane/sip/request.h"
#include "dataplane/sip/uri.h"

bool sip_replaces_is_misused(const struct sip_message *request)
{
	const struct sip_field *field = request->fields.named[SIP_REPLACES];

	/* To refuse a CANCEL or a BYE would only leave a call up that nobody wants. */
	return field && request->method != SIP_CANCEL && request->method != SIP_BYE &&
	       (request->method != SIP_INVITE || field->namesake);
}

static bool is_early_only(struct sip_text replaces)
{
	struct sip_text rest = sip_header_parameters(replaces);

	for (struct sip_header parameter; sip_parameter_next(&rest, &parameter);)
		if (sip_text_is(parameter.name, "early-only"))
			return true;
	return false;
}

/* Section 3. */
static uint16_t replace(struct sip_dialog *dialog, const struct sip_message *invite,
			struct sip_text replaces)
{
	/* The RFC bars this from outside. From ourselves, it is a transfer while the target rings.
	 */
	if (!dialog || (dialog->state == SIP_PROCEEDING && !invite->letter->inward) ||
	    dialog->state == SIP_LOCATING)
		return 481;
	if (!dialog->owner)
		return 603;
	if (!sip_dialog_awaits_answer(dialog) && is_early_only(replaces))
		return 486;

	return dialog->sip->user.replace(dialog->owner, invite);
}

/* The INVITE is offered to the home of the other Call-ID, which may send it on to that call's host.
 */
uint16_t sip_replaces_receive(struct sip *sip, const struct sip_message *invite,
			      struct sip_text replaces)
{
	struct sip_letter *letter = invite->letter;
	struct sip_text ours = sip_header_parameter(replaces, "to-tag");
	struct sip_text theirs = sip_header_parameter(replaces, "from-tag");

	if (letter->refusal)
		return letter->refusal;
	if (ours.length == 0 || theirs.length == 0)
		return 400;

	const char *end = memchr(replaces.at, ';', replaces.length);
	uint64_t call_hash = sip_hash(sip, sip_text_trim(sip_text_between(replaces.at, end)));
	unsigned int lcore = letter->sought ? letter->sought - 1U : sip_home(sip, call_hash);

	if (lcore != sip->runtime->lcore)
		return sip_forward(sip, invite, lcore);

	struct sip_dialog *dialog =
		sip_dialog_named(sip, call_hash, sip_arena_string(ours), sip_arena_string(theirs));

	if (dialog && dialog->state == SIP_FORWARDED) {
		letter->sought = dialog->host_lcore + 1;
		return sip_forward(sip, invite, dialog->host_lcore);
	}

	letter->refusal = replace(dialog, invite, replaces);
	return letter->refusal;
}

static void put_escaped(struct sip_writer *out, const char *start, struct sip_text text)
{
	sip_put(out, start);
	sip_put_escaped(out, text);
}

void sip_put_replacing_uri(struct sip_writer *out, const struct sip_dialog *dialog)
{
	struct sip_text head = sip_record_head(dialog->record);
	struct sip_text peer = sip_header_value(head, dialog->calling ? "To" : "From");
	struct sip_token tag = sip_token_of(dialog->local_tag);

	sip_put_text(out, sip_uri_without_headers(sip_remote_target(dialog)));
	put_escaped(out, "?Replaces=", sip_header_value(head, "Call-ID"));
	put_escaped(out, "%3Bto-tag%3D", sip_address_parameter(peer, "tag"));
	put_escaped(out, "%3Bfrom-tag%3D", sip_text_of(tag.text));
}
