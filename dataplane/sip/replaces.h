/* One dialog takes the place of another (RFC 3891). */
#pragma once

#include "dataplane/sip/dialog.h"

/* For a first INVITE that has the header. Gives what sip_user.invited would. */
uint16_t sip_replaces_receive(struct sip *sip, const struct sip_message *invite,
			      struct sip_text replaces);

/* For a confirmed dialog: the URI to call, so that its peer takes that call in place of ours. */
void sip_put_replacing_uri(struct sip_writer *out, const struct sip_dialog *dialog);

/* Section 3: there is more than one, or the request is no INVITE. */
bool sip_replaces_is_misused(const struct sip_message *request);
