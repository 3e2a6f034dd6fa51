#include "control/command/site.h"

#include "control/http/trust.h"
#include "control/instance/omissions.h"
#include "control/rehearsal/expect.h"
#include "control/transport/transport.h"

bool command_try_site(const struct config *config, const struct examination *examination)
{
	/* A script on its own may be a test, or one part of a site. */
	struct edition_plan plan = {
		.config = config,
		.lcores = 1,
		.builtins = config->file ? edition_builtins : expect_builtin_groups,
		.test_builtins = expect_builtin_groups,
	};
	struct edition *edition = config->group_count > 0 ? edition_load(&plan, stderr) : NULL;
	bool good = transport_check(config) == 0 && edition;

	good &= http_trust_check(&config->transports.http_authorities, stderr) == 0;
	if (edition && config->file)
		omissions_examine(examination, edition);
	edition_free(edition);
	return good;
}
