#include "control/instance/omissions.h"

/* The library's functions that ask the distributor. */
static const char *const queue_functions[] = {
	"Queue",       "QueueStatus", "AgentStatus", "AgentLogin",
	"AgentLogout", "AgentPause",  "Supervise",
};

static bool uses(const struct edition *edition, uint32_t group, const char *function)
{
	return koo_program_uses(edition->generation->scripts[group].program, function);
}

static bool has_distributor(const struct edition *edition)
{
	for (uint32_t group = 0; group < edition->config->group_count; group++)
		if (uses(edition, group, "Distribute"))
			return true;
	return false;
}

static void examine_queues(const struct examination *examination, const struct edition *edition,
			   uint32_t index)
{
	const struct config_group *group = &edition->config->groups[index];

	for (size_t i = 0; i < RTE_DIM(queue_functions); i++) {
		if (!uses(edition, index, queue_functions[i]))
			continue;

		FOUND(examination, "distributor", FINDING_WARNING,
		      sentence("group '%s' calls %s, but no group runs the queues; add one to the "
			       "site, with count: 1, whose script calls Distribute",
			       group->name, queue_functions[i]),
		      .subject = sentence("%s", group->name), .place = group->place);
		return;
	}
}

/* An empty list is a choice, since `ctl originate` needs no route. */
static void examine_routes(const struct examination *examination, const struct edition *edition,
			   uint32_t index)
{
	const struct config_group *group = &edition->config->groups[index];

	if (group->terms.lists[ROUTING_NUMBERS].given || !uses(edition, index, "WaitRing"))
		return;

	FOUND(examination, "routes", FINDING_WARNING,
	      sentence("group '%s' calls WaitRing, but has no numbers, so no call can reach it; "
		       "give it some, or 'numbers: []' if it is only for 'ringway ctl originate'",
		       group->name),
	      .subject = sentence("%s", group->name), .place = group->place);
}

void omissions_examine(const struct examination *examination, const struct edition *edition)
{
	bool distributed = has_distributor(edition);

	for (uint32_t group = 0; group < edition->config->group_count; group++) {
		if (!distributed)
			examine_queues(examination, edition, group);
		if (edition->config->file)
			examine_routes(examination, edition, group);
	}
}

void omissions_warn(const struct edition *edition, FILE *errors)
{
	omissions_examine(&(struct examination){.found = finding_print, .context = errors},
			  edition);
}
