/* The parts of the messages that we send. */
#pragma once

#include "dataplane/sip/headers.h"
#include "dataplane/sip/stack.h"

#define SIP_BRANCH_COOKIE "z9hG4bK"
#define SIP_MAX_FORWARDS 70
#define SIP_OWN_USER "ringway"

struct sip_call_id {
	char text[2 * (sizeof(struct sip_token) - 1) + 1];
	uint64_t hash;
};

/* One that hashes to this lcore, so that its answers come home. */
struct sip_call_id sip_choose_call_id(struct sip *sip);

/* Made from the tag, so that CANCEL can have it without its being kept. */
static inline uint64_t sip_invite_branch(const struct sip *sip, uint64_t tag, uint32_t cseq)
{
	return random_hash_pair(&sip->runtime->random, tag, cseq);
}

struct sip_branch {
	char text[sizeof(SIP_BRANCH_COOKIE) - 1 + sizeof(struct sip_token)];
};

struct sip_branch sip_branch_of(uint64_t bits);

/* The standard phrase for a status. */
const char *sip_reason(uint16_t status);

/* `reason` may be NULL for the standard one. */
void sip_put_status_line(struct sip_writer *out, uint16_t status, const char *reason);

/*
 * The headers that a response repeats from its request (RFC 3261 8.2.6), with `tag` in To unless
 * that has one. False if there is no Via, and so no transaction to answer.
 */
bool sip_put_echo(struct sip_writer *out, const struct sip_message *request, uint64_t tag);

/* With its Via. */
void sip_put_request_line(struct sip_writer *out, const struct sip *sip,
			  const struct sip_path *path, const char *method, struct sip_text uri,
			  const char *branch);

/* And Max-Forwards. */
void sip_put_request_start(struct sip_writer *out, const struct sip *sip,
			   const struct sip_path *path, const char *method, struct sip_text uri,
			   const char *branch);

/* One outside any dialog. */
struct sip_first_request {
	const char *method;
	const struct sip_path *path;
	struct sip_text uri;
	struct sip_text to;
	const char *from_name; /* or NULL */
	const char *from_user;
	const char *from_host; /* NULL for ours */
	const char *call_id;
	uint64_t tag;
	uint64_t branch;
	uint32_t cseq;
	uint8_t max_forwards;
};

/* The request line, and the headers that all must have. */
void sip_put_first_request(struct sip_writer *out, const struct sip *sip,
			   const struct sip_first_request *request);

void sip_put_cseq(struct sip_writer *out, uint32_t number, const char *method);

/* As the far end of `path` can reach us. `user` may be "". */
void sip_put_own_uri(struct sip_writer *out, const struct sip *sip, const struct sip_path *path,
		     const char *user);
void sip_put_contact(struct sip_writer *out, const struct sip *sip, const struct sip_path *path,
		     bool sips);
void sip_put_capabilities(struct sip_writer *out, const struct sip *sip);

/* Ends the message. `sdp` may be empty. */
void sip_put_body(struct sip_writer *out, struct sip_text sdp);
void sip_put_typed_body(struct sip_writer *out, const char *type, struct sip_text body);
