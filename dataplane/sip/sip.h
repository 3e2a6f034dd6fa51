/* The SIP stack as an lcore drives it. intake.h feeds it; uas.h and invite.h answer and make calls.
 */
#pragma once

#include "dataplane/sip/intake.h"
#include "dataplane/sip/invite.h"
#include "dataplane/sip/uac.h"
#include "dataplane/sip/uas.h"

/* The dialogs that an lcore needs for so many calls. */
uint32_t sip_dialogs_for(uint32_t calls);

int sip_site_init(struct sip_site *site, const struct network *network,
		  const struct sip_plan *plan);
void sip_site_fini(struct sip_site *site);

int sip_init(struct sip *sip, struct net *net, const struct sip_site *site,
	     const struct sip_user *user);
void sip_fini(struct sip *sip);

/* Before the first message, and after each reload. The last one is not used again. */
void sip_follow(struct sip *sip, const struct sip_directory *directory);

/* Leaves the trunks. Dialogs go on. */
void sip_stop(struct sip *sip);

/* Handles up to `budget` queued messages, and gives how many. */
unsigned int sip_process(struct sip *sip, unsigned int budget, enum sip_load load);

/*
 * The owner lets go, and hears no more. The dialog ends in the way that its state allows, which is
 * with `status` for an incoming call that is not yet answered.
 */
void sip_hang_up(struct sip_dialog *dialog, uint16_t status);

/* Cancels a call of ours, whose owner still hears the outcome. False if it is not ringing. */
bool sip_cancel(struct sip_dialog *dialog);
