/* Lets the compiler try an argument that it knows on the code that will read it. */
#pragma once

#include "dataplane/koodoo/fiber.h"

/* For `koo_host.vet`. Any thread. */
void vetting_try(struct koo_fiber *fiber, unsigned int index);
