/* Keeps a running engine's editions: loads prompts that it asks for, reloads, and frees the old. */
#pragma once

#include <uv.h>

#include "control/scripts/library.h"

/* One who waits for a reload. */
struct reload_waiter {
	STAILQ_ENTRY(reload_waiter) link;
	void (*done)(struct reload_waiter *waiter, bool loaded, const char *messages);
};

STAILQ_HEAD(reload_waiters, reload_waiter);

struct librarian {
	const struct config *running; /* as it was at the start */
	const struct koo_builtin_group *test_builtins; /* see struct edition_plan */
	struct edition *newest; /* and by `older`, those that calls may still use */

	struct library library;
	uv_async_t woken;

	void (*announce)(struct librarian *librarian, bool loaded); /* its owner sets this */
	uv_work_t reloading;
	struct edition *loaded;
	char *messages;
	struct reload_waiters served; /* by the one under way */
	struct reload_waiters waiting;
	bool is_reloading;
	bool reload_wanted;
};

/* Loads the first edition. It has printed why if it fails. */
int librarian_init(struct librarian *librarian, const struct config *config,
		   const struct koo_builtin_group *test_builtins);
void librarian_fini(struct librarian *librarian);

/* Once the engine runs; and before its loop ends. */
void librarian_start(struct librarian *librarian, uv_loop_t *loop, struct lcore_site *site);
void librarian_stop(struct librarian *librarian);

/* Every few milliseconds between those. */
void librarian_poll(struct librarian *librarian);

/* Begins at a later poll. If the site, a script or a prompt has an error, nothing changes.
 * `waiter` may be NULL. */
void librarian_reload(struct librarian *librarian, struct reload_waiter *waiter);

static inline const char *librarian_verdict(bool loaded)
{
	return loaded ? "reloaded" : "reload failed: nothing has changed";
}
