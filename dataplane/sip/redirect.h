/* Where a 3xx to our first INVITE leads: its contacts, one after another (RFC 3261 8.1.3.4). */
#pragma once

#include "dataplane/sip/dialog.h"
#include "dataplane/sip/target.h"

/*
 * Keeps those that are allowed, in place of any that an earlier redirect left. False if it is not
 * to be followed.
 */
bool sip_redirect_read(struct sip_dialog *dialog, const struct sip_message *response);

/* Takes the next, and sets the To that goes with it. False if none is left. */
bool sip_redirect_next(struct sip_dialog *dialog, struct sip_target *target);
