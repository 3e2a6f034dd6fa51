#include "dataplane/sip/credentials.h"

#include "dataplane/sip/compose.h"
#include "dataplane/sip/digest.h"

/* A proxy's, the server's, and one that has gone stale. */
#define CHALLENGES_MAX 3

#define FIRST_COUNT "00000001"

static const char *const header_names[] = {"Authorization", "Proxy-Authorization"};

struct request {
	struct sip_text head;
	struct sip_text body;
};

static struct request request_of(const struct sip_transaction *transaction)
{
	const char *start = transaction->message;
	const char *body =
		(const char *)memmem(start, transaction->message_length, "\r\n\r\n", 4) + 4;

	return (struct request){sip_text_between(start, body),
				sip_text_between(body, start + transaction->message_length)};
}

/* NULL if it offers only kinds that we lack. */
static const char *choose_qop(const char *offered)
{
	struct sip_text list = sip_text_of(offered);
	const char *chosen = offered[0] ? NULL : "";

	for (struct sip_text item; sip_list_next(&list, &item);) {
		if (sip_text_is(item, "auth"))
			return "auth";
		if (sip_text_is(item, "auth-int"))
			chosen = "auth-int";
	}
	return chosen;
}

/* Each as it was written, with any quotes; or NULL. */
struct challenge {
	const char *realm;
	const char *nonce;
	const char *opaque;
	const char *qop;
	const char *algorithm;
	const char *stale;

	/* Only in an answer to one. */
	const char *login;
	const char *count;
	const char *client_nonce;
};

/* libosip2 takes the next quoted value for one that is bare, and an empty one for none. */
static bool read_challenge(struct challenge *challenge, struct sip_text field)
{
	const struct {
		const char *name;
		const char **value;
	} wanted[] = {
		{"realm", &challenge->realm},         {"nonce", &challenge->nonce},
		{"opaque", &challenge->opaque},       {"qop", &challenge->qop},
		{"algorithm", &challenge->algorithm}, {"stale", &challenge->stale},
		{"username", &challenge->login},      {"nc", &challenge->count},
		{"cnonce", &challenge->client_nonce},
	};
	struct sip_text list = sip_text_of(sip_digest_unfold(field));

	*challenge = (struct challenge){0};
	if (!sip_text_is(sip_text_word(&list), "Digest"))
		return false;

	for (struct sip_text item; sip_list_next(&list, &item);) {
		struct sip_text name = sip_text_cut(&item, '=');

		for (size_t i = 0; i < RTE_DIM(wanted); i++)
			if (sip_text_is(name, wanted[i].name) && item.length > 0)
				*wanted[i].value = sip_arena_string(sip_text_trim(item));
	}
	return challenge->realm && challenge->nonce;
}

/* The topmost that we can meet (RFC 8760 2.4). */
static bool choose_challenge(struct challenge *challenge, const struct sip_message *response,
			     struct sip_digest *digest)
{
	enum sip_field_name name =
		response->status == 401 ? SIP_WWW_AUTHENTICATE : SIP_PROXY_AUTHENTICATE;

	for (const struct sip_field *field = response->fields.named[name]; field;
	     field = field->namesake) {
		if (!read_challenge(challenge, field->value))
			continue;

		digest->realm = sip_digest_value(challenge->realm);
		digest->nonce = sip_digest_value(challenge->nonce);
		digest->qop = choose_qop(sip_digest_value(challenge->qop));
		if (digest->qop &&
		    sip_digest_choose(digest, sip_digest_value(challenge->algorithm)))
			return true;
	}
	return false;
}

static void put_parameter(struct sip_writer *out, const char *start, const char *value,
			  const char *end)
{
	sip_put(out, start);
	sip_put(out, value);
	sip_put(out, end);
}

static void put_answer(struct sip_writer *out, struct sip_text name,
		       const struct sip_digest *digest, const struct challenge *challenge)
{
	sip_put_text(out, name);
	put_parameter(out, ": Digest username=\"", digest->login, "\"");
	put_parameter(out, ", realm=", challenge->realm, "");
	put_parameter(out, ", nonce=", challenge->nonce, ", uri=\"");
	sip_put_text(out, digest->uri);
	put_parameter(out, "\", response=\"", sip_digest_response(digest).text, "\"");
	put_parameter(out, ", algorithm=", sip_algorithm_name(digest->algorithm),
		      digest->session ? "-sess" : "");
	if (challenge->opaque)
		put_parameter(out, ", opaque=", challenge->opaque, "");
	if (digest->qop[0] || digest->session)
		put_parameter(out, ", cnonce=\"", digest->client_nonce, "\"");
	if (digest->qop[0]) {
		put_parameter(out, ", qop=", digest->qop, "");
		put_parameter(out, ", nc=", digest->count, "");
	}
	sip_put(out, "\r\n");
}

/*
 * An answer of ours to another challenge goes out again with the next count, or it would be taken
 * for a replay (RFC 2617 3.2.2). False if the header is no such answer.
 */
static bool put_answer_again(struct sip_writer *out, const struct sip_header *header,
			     struct sip_digest digest)
{
	struct challenge former;

	if ((!sip_text_is(header->name, header_names[0]) &&
	     !sip_text_is(header->name, header_names[1])) ||
	    !read_challenge(&former, header->value) || !former.count ||
	    strcmp(sip_digest_value(former.login), digest.login) != 0 ||
	    !sip_digest_choose(&digest, sip_digest_value(former.algorithm)))
		return false;

	struct sip_token count = sip_token_of(sip_token_bits(former.count) + 1);

	digest.realm = sip_digest_value(former.realm);
	digest.nonce = sip_digest_value(former.nonce);
	digest.qop = sip_digest_value(former.qop);
	digest.client_nonce = sip_digest_value(former.client_nonce);
	digest.count = count.text + SIP_TOKEN_LENGTH - strlen(FIRST_COUNT);
	put_answer(out, header->name, &digest, &former);
	return true;
}

/* Credentials of that kind and realm, which a new answer takes the place of. */
static bool answers_same(const struct sip_header *header, const char *name, const char *realm)
{
	const char *at = memmem(header->value.at, header->value.length, ", realm=", 8);

	return sip_text_is(header->name, name) && at && strncmp(at + 8, realm, strlen(realm)) == 0;
}

/* Gives whether it left out an earlier answer to this challenge. */
static bool put_other_headers(struct sip_writer *out, struct sip_text head, const char *name,
			      const char *realm, const struct sip_digest *digest)
{
	struct sip_header_cursor cursor = sip_headers_begin(head);
	bool answered = false;

	for (struct sip_header header; sip_headers_next(&cursor, &header);) {
		if (answers_same(&header, name, realm)) {
			answered = true;
		} else if (!sip_text_is(header.name, "Via") && !sip_text_is(header.name, "CSeq") &&
			   !put_answer_again(out, &header, *digest)) {
			sip_put_text(out, header.name);
			sip_put_header(out, "", header.value);
		}
	}
	return answered;
}

bool sip_meet_challenge(struct sip_transaction *transaction, const struct sip_message *response,
			uint32_t cseq, uint64_t branch, struct sip_text ack)
{
	struct sip *sip = transaction->sip;
	const struct sip_trunk *trunk = sip_party_of(sip, &transaction->path)->trunk;

	if ((response->status != 401 && response->status != 407) || !trunk ||
	    !trunk->account.password || !transaction->message ||
	    transaction->challenges == CHALLENGES_MAX)
		return false;

	const char *name = header_names[response->status == 407];
	const char *method = sip_method_name(response->method);
	struct request request = request_of(transaction);
	struct sip_token client_nonce = sip_token_of(random_next(&sip->runtime->random));
	struct sip_digest digest = {
		.login = trunk->account.login,
		.password = trunk->account.password,
		.method = sip_text_of(method),
		.uri = sip_request_uri(request.head),
		.count = FIRST_COUNT,
		.client_nonce = client_nonce.text,
		.body = request.body,
	};
	struct challenge challenge;
	char buffer[SIP_DEPARTURE_MAX];
	struct sip_writer out = SIP_WRITER(buffer);

	if (!choose_challenge(&challenge, response, &digest))
		return false;

	sip_put_request_line(&out, sip, &transaction->path, method, digest.uri,
			     sip_branch_of(branch).text);
	sip_put_cseq(&out, cseq, method);
	put_answer(&out, sip_text_of(name), &digest, &challenge);

	/* To try a wrong password again would only get us banned. */
	if (put_other_headers(&out, request.head, name, challenge.realm, &digest) &&
	    strcasecmp(sip_digest_value(challenge.stale), "true") != 0)
		return false;

	sip_put(&out, "\r\n");
	sip_put_text(&out, request.body);
	if (out.overflowed)
		return false;

	if (ack.length > 0)
		sip_send(sip, &transaction->path, transaction->call_hash, ack);
	sip_remember(sip, transaction->key, SIP_COMPLETED);
	transaction->challenges++;
	transaction->cseq = cseq;
	transaction->key = sip_client_key(sip_transaction_key(
		sip, response->letter->call_hash, sip_text_of(response->from_tag),
		sip_text_of(sip_branch_of(branch).text), cseq, response->method));
	sip_transaction_send_reliably(transaction, sip_written(&out),
				      transaction->interval_limit_ms);
	return true;
}

void sip_put_credentials(struct sip_writer *out, const struct sip_transaction *transaction)
{
	if (!transaction || transaction->challenges == 0 || !transaction->message)
		return;

	for (size_t i = 0; i < RTE_DIM(header_names); i++) {
		struct sip_header_cursor cursor = sip_headers_begin(request_of(transaction).head);

		for (struct sip_text value; sip_headers_find(&cursor, header_names[i], &value);)
			sip_put_header(out, header_names[i], value);
	}
}
