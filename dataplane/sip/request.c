#include "dataplane/sip/request.h"

#include "dataplane/sip/compose.h"
#include "dataplane/sip/forward.h"
#include "dataplane/sip/nat.h"
#include "dataplane/sip/trunk.h"
#include "dataplane/sip/uri.h"

/* What the message that made a dialog says about it. */
struct parties {
	struct sip_text from;
	struct sip_text to;
	struct sip_text call_id;
	struct sip_text target;
	struct sip_text routes[SIP_LIST_ITEMS_MAX]; /* nearest first */
	unsigned int route_count;
};

static void add_routes(struct parties *parties, struct sip_text list)
{
	while (parties->route_count < RTE_DIM(parties->routes) &&
	       sip_list_next(&list, &parties->routes[parties->route_count]))
		parties->route_count++;
}

/* RFC 3261 12.1.1 and 12.1.2. `from` is our side, and `to` is the peer's. */
static void read_parties(struct parties *parties, struct sip_text head, bool calling)
{
	struct sip_header_cursor cursor = sip_headers_begin(head);
	struct sip_text contact = sip_text_of("");
	struct sip_header header;

	parties->from = parties->to = parties->call_id = contact;
	parties->route_count = 0;

	while (sip_headers_next(&cursor, &header)) {
		if (sip_text_is(header.name, "From"))
			*(calling ? &parties->from : &parties->to) = header.value;
		else if (sip_text_is(header.name, "To"))
			*(calling ? &parties->to : &parties->from) = header.value;
		else if (sip_text_is(header.name, "Call-ID"))
			parties->call_id = header.value;
		else if (sip_text_is(header.name, "Contact") && contact.length == 0)
			sip_list_next(&header.value, &contact);
		else if (sip_text_is(header.name, "Record-Route"))
			add_routes(parties, header.value);
	}

	/* RFC 2543 did not require a Contact. */
	parties->target = sip_address_uri(contact.length > 0 ? contact : parties->to);

	for (unsigned int i = 0; calling && i < parties->route_count / 2; i++)
		RTE_SWAP(parties->routes[i], parties->routes[parties->route_count - 1 - i]);
}

/* A trunk's Record-Route may name any of the carrier's nodes. */
static bool may_reach(const struct sip *sip, const struct sip_path *path,
		      const struct net_address *address, bool routed)
{
	const struct network *network = sip->net->network;
	const struct sip_party *party = sip_party_of(sip, path);

	return (sip_directory_lists(sip->directory, address) ||
		(party->trunk && ((routed && !sip_address_is_private(address)) ||
				  sip_trunk_has_address(party, address)))) &&
	       network_next_hop(network, network->locals[path->local].port, address);
}

/*
 * Moves `path` from the peer's source to the URI's address, if that is the same host or one that
 * may call us. Anything else is a name, an address behind NAT, or a third party that the peer would
 * have us send to. A user, and a connection that is open, stay as they are. Gives false for a
 * strict router.
 */
static bool aim(struct sip *sip, struct sip_text next_hop, bool routed, struct sip_path *path)
{
	size_t mark = sip_arena_enter(&sip->arena);
	struct sip_uri uri;
	int error = sip_uri_parse(&uri, next_hop);

	sip_arena_leave(&sip->arena, mark);
	path->initial = false;
	if (error < 0)
		return true;

	const struct net_address *address = &uri.endpoint.address;
	bool same_host = net_address_equal(address, &path->remote);

	if (same_host && path->transport != SIP_UDP) {
		path->listening_port =
			uri.transport == path->transport ? uri.endpoint.port : path->listening_port;
	} else if (!sip_party_of(sip, path)->user_standing && uri.transport == path->transport &&
		   (same_host || may_reach(sip, path, address, routed))) {
		path->remote = *address;
		path->remote_port = path->listening_port = uri.endpoint.port;
	}
	return uri.loose_router;
}

/* The remote target, or the peer's source if that could not stand in a request line. */
static struct sip_text usable_target(struct sip_text target, const struct sip_path *peer,
				     struct sip_writer *spare)
{
	target = sip_uri_without_headers(target);
	if (sip_uri_is_clean(target))
		return target;

	sip_put(spare, "sip:");
	sip_put(spare, sip_path_text(peer).text);
	return sip_written(spare);
}

/* Up to the From header's value, which the caller may have to add a tag to. */
static void put_request(struct sip_writer *out, struct sip *sip, const struct parties *parties,
			const char *method, uint32_t cseq, const char *branch,
			struct sip_path *path)
{
	char spare[sizeof("sip:") + sizeof(struct net_text)];
	struct sip_text target = usable_target(parties->target, path, &SIP_WRITER(spare));
	bool routed = parties->route_count > 0;
	struct sip_text next_hop =
		routed ? sip_uri_without_headers(sip_address_uri(parties->routes[0])) : target;
	bool strict = !aim(sip, next_hop, routed, path) && routed;

	sip_put_request_start(out, sip, path, method, strict ? next_hop : target, branch);
	for (unsigned int i = strict; i < parties->route_count; i++)
		sip_put_header(out, "Route", parties->routes[i]);
	if (strict) {
		sip_put(out, "Route: <");
		sip_put_text(out, target);
		sip_put(out, ">\r\n");
	}

	sip_put_header(out, "To", parties->to);
	sip_put_header(out, "Call-ID", parties->call_id);
	sip_put_cseq(out, cseq, method);
	sip_put(out, "From: ");
	sip_put_text(out, parties->from);
}

struct sip_text sip_remote_target(const struct sip_dialog *dialog)
{
	struct parties parties;

	read_parties(&parties, sip_record_head(dialog->record), dialog->calling);
	return dialog->new_target ? sip_kept_text(dialog->new_target) : parties.target;
}

static bool leads_to_sips(const struct sip_dialog *dialog)
{
	struct parties parties;

	read_parties(&parties, sip_record_head(dialog->record), dialog->calling);
	return sip_uri_is_sips(parties.route_count > 0 ? sip_address_uri(parties.routes[0])
						       : sip_remote_target(dialog));
}

/* RFC 3261 8.1.1.8 and 12.1.1. */
void sip_put_dialog_contact(struct sip_writer *out, const struct sip_dialog *dialog,
			    const struct sip_path *path)
{
	sip_put_contact(out, dialog->sip, path,
			path->transport == SIP_TLS && (dialog->sips || leads_to_sips(dialog)));
}

/* What an ACK needs of a 2xx. */
struct answer {
	struct sip_text head;
	struct sip_path path;
	uint64_t call_hash;
	uint64_t tag_hash;
	uint32_t cseq;
};

static void acknowledge(struct sip *sip, const struct sip_dialog *dialog, struct answer answer)
{
	char buffer[SIP_REQUEST_MAX];
	struct sip_writer out = SIP_WRITER(buffer);
	struct parties parties;

	/* The same for each retransmission of this 2xx, and another for each fork. */
	uint64_t branch =
		random_hash_pair(&sip->runtime->random, answer.call_hash, answer.tag_hash);

	read_parties(&parties, answer.head, true);
	put_request(&out, sip, &parties, "ACK", answer.cseq, sip_branch_of(branch).text,
		    &answer.path);
	sip_put(&out, "\r\n");
	sip_put_text(&out, sip_kept_text(dialog ? dialog->credentials : NULL));
	sip_put_body(&out, sip_text_of(""));
	sip_send(sip, &answer.path, answer.call_hash, sip_written(&out));
}

void sip_acknowledge_answer(struct sip *sip, const struct sip_dialog *dialog,
			    const struct sip_message *answer)
{
	if (!dialog || !dialog->holds_ack)
		acknowledge(sip, dialog,
			    (struct answer){answer->head, *sip_message_source(answer),
					    answer->letter->call_hash,
					    sip_hash(sip, sip_text_of(answer->to_tag)),
					    answer->cseq});
}

void sip_release_ack(struct sip_dialog *dialog)
{
	if (!dialog->holds_ack || dialog->state < SIP_CONFIRMED)
		return;

	struct sip_text head = sip_record_head(dialog->record);

	dialog->holds_ack = false;
	acknowledge(dialog->sip, dialog,
		    (struct answer){head, dialog->peer, dialog->call_hash, dialog->remote_tag_hash,
				    strtoul(sip_header_value(head, "CSeq").at, NULL, 10)});
}

uint64_t sip_put_request(struct sip_writer *out, struct sip_dialog *dialog,
			 const struct sip_request *request, struct sip_path *path)
{
	struct sip *sip = dialog->sip;
	enum sip_method method = request->method;
	struct sip_branch branch = sip_branch_of(request->branch);
	struct sip_token tag = sip_token_of(dialog->local_tag);
	struct parties parties;

	sip_release_ack(dialog);
	*path = request->early ? *sip_message_source(request->early) : dialog->peer;
	read_parties(&parties,
		     request->early ? request->early->head : sip_record_head(dialog->record),
		     dialog->calling);
	if (dialog->new_target)
		parties.target = sip_kept_text(dialog->new_target);

	put_request(out, sip, &parties, sip_method_name(method), request->cseq, branch.text, path);
	if (!dialog->calling) {
		sip_put(out, ";tag=");
		sip_put(out, tag.text);
	}
	sip_put(out, "\r\n");

	if (method == SIP_INVITE || method == SIP_UPDATE || method == SIP_REFER ||
	    method == SIP_NOTIFY) {
		sip_put_dialog_contact(out, dialog, path);
		sip_put_capabilities(out, dialog->sip);
	}
	if (method == SIP_BYE || method == SIP_REFER)
		sip_dialog_put_headers(out, dialog, method == SIP_BYE);
	sip_put_text(out, request->headers);
	sip_put_typed_body(out, request->type ?: "application/sdp", request->body);

	return sip_own_key(sip, dialog->call_hash, dialog->local_tag, request->branch,
			   request->cseq, method);
}

void sip_send_bye(struct sip_dialog *dialog)
{
	struct sip *sip = dialog->sip;
	char buffer[SIP_REQUEST_MAX];
	struct sip_writer out = SIP_WRITER(buffer);

	struct sip_request bye = {.method = SIP_BYE,
				  .cseq = ++dialog->local_cseq,
				  .branch = random_next(&sip->runtime->random)};
	struct sip_path path;

	/* Normal clearing (RFC 3326), unless there is another reason. */
	dialog->q850_cause = dialog->q850_cause ?: 16;

	uint64_t key = sip_put_request(&out, dialog, &bye, &path);

	if (dialog->calling)
		sip_remember(sip, sip_fork_key(dialog->invite_key, dialog->remote_tag_hash),
			     SIP_COMPLETED);

	dialog->state = SIP_CLOSING;
	sip_transaction_destroy(&dialog->invite);
	sip_transaction_destroy(&dialog->request);
	dialog->request = sip_transaction_create(sip, dialog->call_hash, key, bye.cseq, &path,
						 sip_text_of(""), dialog, sip_close_unanswered);
	if (dialog->request) {
		sip_transaction_send_reliably(dialog->request, sip_written(&out), SIP_T2_MS);
	} else {
		sip_send(sip, &path, dialog->call_hash, sip_written(&out));
		sip_close(dialog, 0);
	}
}

void sip_close(struct sip_dialog *dialog, uint64_t bye_key)
{
	sip_remember(dialog->sip, dialog->invite_key, SIP_COMPLETED);
	if (bye_key)
		sip_remember(dialog->sip, bye_key, SIP_COMPLETED);

	if (dialog->guest)
		sip_forward_release(dialog, bye_key);
	sip_dialog_destroy(dialog);
}

void sip_close_unanswered(void *owner)
{
	struct sip_dialog *dialog = owner;

	COUNT(&dialog->sip->runtime->counters, sip_timeouts);
	sip_dialog_disown(dialog, 408, NULL);
	sip_close(dialog, 0);
}
