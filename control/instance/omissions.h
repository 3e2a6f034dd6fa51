/* What a site's scripts wait for, but the site lacks. */
#pragma once

#include "control/doctor/finding.h"
#include "control/scripts/edition.h"

/* Each is a warning. */
void omissions_examine(const struct examination *examination, const struct edition *edition);

/* Prints them. */
void omissions_warn(const struct edition *edition, FILE *errors);
