#include "control/doctor/doctor.h"

#include <errno.h>

#include "control/doctor/binding.h"
#include "control/doctor/capacity.h"
#include "control/doctor/mapping.h"
#include "control/doctor/memory.h"
#include "control/doctor/quiet.h"

struct printing {
	FILE *errors;
	bool failed;
};

void doctor_examine(const struct examination *examination)
{
	if (examination->config) {
		binding_examine(examination);
		memory_examine(examination);
		capacity_examine(examination);
		mapping_examine(examination);
		quiet_examine(examination);
	} else {
		binding_survey(examination);
		memory_survey(examination);
		quiet_survey(examination);
	}
	memory_examine_tuning(examination);
}

static void print(void *context, const struct finding *finding)
{
	struct printing *printing = context;

	finding_print(printing->errors, finding);
	printing->failed |= finding->level == FINDING_FAULT;
}

void doctor_warn_of_site(const struct config *config, FILE *errors)
{
	struct examination examination = {config, .found = finding_print, .context = errors};

	if (config->file)
		capacity_examine(&examination);
	if (config->lcores_place.file || config_uses_pci(config))
		mapping_examine(&examination);
}

int doctor_check_start(const struct config *config, size_t memory_bytes, FILE *errors)
{
	struct printing printing = {.errors = errors};
	struct examination examination = {config, memory_bytes, true, print, .context = &printing};

	doctor_warn_of_site(config, errors);
	binding_examine(&examination);
	memory_examine(&examination);
	return printing.failed ? -ENODEV : 0;
}
