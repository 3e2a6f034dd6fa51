/* What an lcore does with SIP that it has received, until that is in its home's mailbox. */
#pragma once

#include "dataplane/sip/stack.h"

/* Screening can be dear, so no more than this goes without a pause, unless it is one message. */
#define SIP_INTAKE_BYTES 8192

/* Takes over the mbufs of up to NET_BURST. */
void sip_intake_datagrams(struct sip *sip, const struct net_datagram *datagrams,
			  unsigned int count);

/* Those that have come by TCP or TLS. Gives how many. */
unsigned int sip_intake_connected(struct sip *sip, unsigned int budget);
