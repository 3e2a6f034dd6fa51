/* Our responses: stateless ones, and those to an INVITE that is under way. */
#pragma once

#include "dataplane/sip/dialog.h"

#define SIP_RETRY_SOON "Retry-After: 1\r\n"

/* A dialog's. It is made from the request, so that a CANCEL gets the same with no state. */
uint64_t sip_tag_for(const struct sip *sip, const struct sip_message *request);

/* Of a first INVITE, by its transaction's key. */
void sip_note_refusal(struct sip *sip, uint64_t key, uint16_t status);

/* Answers without keeping anything (RFC 3261 8.2.7). False if it has no Via to answer. */
bool sip_reply(struct sip *sip, const struct sip_message *request, uint16_t status,
	       const char *reason);

/* Likewise, with these whole lines in place of those that explain the status. */
bool sip_reply_with(struct sip *sip, const struct sip_message *request, uint16_t status,
		    const char *reason, struct sip_text headers);

/* Likewise with a 2xx, for an UPDATE, a PRACK or a REFER. `sdp` may be empty. */
void sip_accept_request(const struct sip_dialog *dialog, const struct sip_message *request,
			struct sip_text sdp);

/* Likewise with a 200, which has the tag of the dialog that the INVITE made (RFC 3261 9.2). */
void sip_accept_cancel(struct sip *sip, const struct sip_message *cancel);

/* Makes this the INVITE that is under way. */
int sip_begin_invite(struct sip_dialog *dialog, const struct sip_message *invite);

/* Answers it. To refuse a first INVITE, use sip_hang_up(). */
void sip_respond(struct sip_dialog *dialog, uint16_t status, struct sip_text sdp);

/* For a copy of it. */
void sip_repeat_response(struct sip_dialog *dialog);

/* Whether a PRACK is for the last provisional response that we sent (RFC 3262 3). */
bool sip_prack_matches(const struct sip_dialog *dialog, const struct sip_message *prack);

/* After that PRACK's own answer: sends the response that has been waiting for it, if any. */
void sip_prack_received(struct sip_dialog *dialog);
