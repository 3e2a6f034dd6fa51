/*
 * Refuses new calls without screening or parsing their INVITEs. A refusal by the usual way costs a
 * quarter of a call, so at three times its fill an lcore would do little else.
 */
#pragma once

#include "dataplane/sip/stack.h"

/*
 * For up to NET_BURST INVITEs. Frees the mbuf of each that it refuses, and leaves NULL. The rest
 * must go the usual way: they are another lcore's, or of a call that we know, or not plain enough.
 */
void sip_rebuff(struct sip *sip, struct sip_arrival *const *arrivals, unsigned int count);
