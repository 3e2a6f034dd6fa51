#include "dataplane/channel/builtins/vetting.h"

#include "dataplane/channel/operation.h"
#include "dataplane/koodoo/state.h"

static void play_nothing(struct koo_interlude *interlude __rte_unused)
{
}

void vetting_try(struct koo_fiber *fiber, unsigned int index)
{
	const struct koo_request *request = koo_fiber_request(fiber);
	const struct operation_kind *kind = request->builtin->host;

	if (index >= RTE_DIM(kind->vets) || !kind->vets[index])
		return;

	struct scheduler scheduler = {.interlude.play = play_nothing};
	struct channel channel = {.scheduler = &scheduler, .fiber = fiber};

	kind->vets[index](&channel, request, index);
	koo_charge(fiber, -scheduler.budget);
}
