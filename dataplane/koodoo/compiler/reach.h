/* The calls that a run can come to, from the top level and the handlers. */
#pragma once

#include "dataplane/koodoo/compiler/tree.h"

enum koo_reach {
	KOO_MAY_REACH, /* all but those that a constant switches off */

	/* Nor the library's, nor those after a branch that a constant has chosen, since that may
	 * be a guard which ends the run. */
	KOO_WILL_REACH,
};

struct koo_calls {
	VECTOR(const struct node *) nodes;
};

/* After koo_prune(). */
struct koo_calls koo_reach_calls(const struct script *script, enum koo_reach reach);
