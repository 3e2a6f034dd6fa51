/* For any built-in that records. */
#pragma once

#include "dataplane/call/recorder.h"
#include "dataplane/channel/operation.h"

/* Fills the plan's folders and name, which is borrowed. False if it has failed the fiber. */
bool recording_name(const struct channel *channel, const struct koo_request *request,
		    struct koo_value name, struct recorder_plan *plan);

/* Likewise for the options of one in the background. */
bool recording_options(const struct channel *channel, const struct koo_request *request,
		       unsigned int index, struct recorder_plan *plan);
OPERATION_VET(vet_recording_options);

/* The map that a script is given. An error in the report takes the place of `status`. */
struct koo_value recording_result(const struct channel *channel, struct recorder_report report,
				  bool opened, const char *status, char key);

/* Whether that argument is the name of a file to record to. */
bool builtin_names_recording(const struct koo_builtin *builtin, unsigned int index);
