/* What `check` and `doctor` ask of a site, whatever the host: all that a start would load. */
#pragma once

#include "control/doctor/finding.h"

/* Prints its errors, and gives false if it has any. Its warnings go to `examination`. */
bool command_try_site(const struct config *config, const struct examination *examination);
