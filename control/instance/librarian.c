#include "control/instance/librarian.h"

#include "control/instance/omissions.h"

static struct edition *load(const struct librarian *librarian, const struct config *config,
			    FILE *errors)
{
	const struct edition_plan plan = {
		.config = config,
		.lcores = librarian->running->scheduler_count,
		.builtins = edition_builtins,
		.former = librarian->newest,
		.test_builtins = librarian->test_builtins,
	};
	struct edition *edition = edition_load(&plan, errors);

	if (edition)
		omissions_warn(edition, errors);
	return edition;
}

int librarian_init(struct librarian *librarian, const struct config *config,
		   const struct koo_builtin_group *test_builtins)
{
	*librarian = (struct librarian){.running = config, .test_builtins = test_builtins};
	STAILQ_INIT(&librarian->served);
	STAILQ_INIT(&librarian->waiting);
	librarian->newest = load(librarian, config, stderr);
	return librarian->newest ? 0 : -EINVAL;
}

void librarian_fini(struct librarian *librarian)
{
	library_fini(&librarian->library);
	for (struct edition *edition = librarian->newest, *older; edition; edition = older) {
		older = edition->older;
		edition_free(edition);
	}
}

static void serve(uv_async_t *woken)
{
	struct librarian *librarian = container_of(woken, struct librarian, woken);

	library_serve(&librarian->library, librarian->newest,
		      clock_system_ns(CLOCK_MONOTONIC) / NS_PER_MS);
}

static void wake(void *woken)
{
	uv_async_send(woken);
}

void librarian_start(struct librarian *librarian, uv_loop_t *loop, struct lcore_site *site)
{
	uv_async_init(loop, &librarian->woken, serve);
	library_init(&librarian->library, site, wake, &librarian->woken);
}

void librarian_stop(struct librarian *librarian)
{
	library_stop(&librarian->library);
	uv_close((uv_handle_t *)&librarian->woken, NULL);
}

static void reload(uv_work_t *work)
{
	struct librarian *librarian = container_of(work, struct librarian, reloading);
	struct config *config = malloc(sizeof(*config));
	size_t length;
	FILE *errors = config ? open_memstream(&librarian->messages, &length) : NULL;

	librarian->loaded = NULL;
	if (!errors) {
		free(config);
		return;
	}

	/* A faulty one gives no edition, but the errors of its scripts are wanted too. */
	config_reload(config, librarian->running, errors);
	if (config->group_count > 0)
		librarian->loaded = load(librarian, config, errors);
	fclose(errors);

	if (librarian->loaded) {
		librarian->loaded->owned = config;
	} else {
		config_free(config);
		free(config);
	}
}

static void reloaded(uv_work_t *work, int status __rte_unused)
{
	struct librarian *librarian = container_of(work, struct librarian, reloading);
	const char *messages = librarian->messages ?: "ringway: out of memory\n";

	if (librarian->loaded) {
		generation_supersede(librarian->newest->generation, librarian->loaded->generation);
		librarian->loaded->older = librarian->newest;
		librarian->newest = librarian->loaded;
	}
	fprintf(stderr, "%s%s\n", messages, librarian_verdict(librarian->loaded));
	librarian->announce(librarian, librarian->loaded);

	for (struct reload_waiter *waiter; (waiter = STAILQ_FIRST(&librarian->served));) {
		STAILQ_REMOVE_HEAD(&librarian->served, link);
		waiter->done(waiter, librarian->loaded, messages);
	}

	free(librarian->messages);
	librarian->messages = NULL;
	librarian->is_reloading = false;
}

static void free_unused(struct librarian *librarian)
{
	for (struct edition **link = &librarian->newest->older; *link;) {
		struct edition *edition = *link;

		if (edition_in_use(edition)) {
			link = &edition->older;
		} else {
			*link = edition->older;
			edition_free(edition);
		}
	}
}

void librarian_poll(struct librarian *librarian)
{
	serve(&librarian->woken);
	free_unused(librarian);

	if (librarian->reload_wanted && !librarian->is_reloading) {
		librarian->reload_wanted = false;
		STAILQ_CONCAT(&librarian->served, &librarian->waiting);
		librarian->is_reloading =
			uv_queue_work(librarian->woken.loop, &librarian->reloading, reload,
				      reloaded) == 0;
	}
}

void librarian_reload(struct librarian *librarian, struct reload_waiter *waiter)
{
	if (waiter)
		STAILQ_INSERT_TAIL(&librarian->waiting, waiter, link);
	librarian->reload_wanted = true;
}
