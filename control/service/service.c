#include "control/service/service.h"

#include <signal.h>
#include <sodium/core.h>
#include <sodium/randombytes.h>
#include <unistd.h>

#include "control/api/doors.h"
#include "control/api/telemetry.h"
#include "control/dns/resolver.h"
#include "control/instance/desks.h"
#include "control/instance/instance.h"
#include "control/instance/librarian.h"
#include "control/instance/log_format.h"
#include "control/instance/scribe.h"
#include "control/instance/summary.h"
#include "control/recording/disk.h"
#include "control/service/supervisor.h"
#include "control/transport/transport.h"

#define TICK_MS 20
#define TICKS_PER_WATCH 50
#define PROGRESS_MS 1000

/* After the last script has ended: time to send a BYE three times. */
#define FAREWELL_MS 2000

/* How long a drain waits, after the last call, for scripts to finish their requests. */
#define WIND_UP_MS 60000

/* Until there is a device to close, the last two may end the process as they would any other. */
static const int signal_numbers[] = {SIGHUP, SIGUSR1, SIGINT, SIGTERM};
#define EARLY_SIGNALS 2

struct service {
	const struct service_options *options;
	struct instance instance;
	struct librarian librarian;
	struct transport *transport;
	struct resolver *resolver;
	struct scribe scribes[LOG_STREAMS];
	struct disk disk;
	struct desks desks;
	struct summary_origin origin;
	struct api api;
	struct doors doors;
	struct supervisor supervisor;

	enum api_state state;
	uint64_t due_ms; /* of the next progress line, or the end of the drain or the farewell */
	uint64_t ticks;
	bool terminated; /* by a SIGTERM, which drains first */
	bool interrupted;
	bool failed;

	uv_loop_t loop;
	uv_timer_t tick;
	uv_signal_t signals[RTE_DIM(signal_numbers)];
};

static bool reports_in_json(const struct service *service)
{
	return service->options->json || service->instance.config->log.json;
}

static void close_loop(struct service *service)
{
	telemetry_show(NULL);
	events_end(&service->api.events);
	followings_close(&service->api.followings);
	doors_close(&service->doors);
	api_fini(&service->api);
	librarian_stop(&service->librarian);
	resolver_close(service->resolver);
	uv_close((uv_handle_t *)&service->tick, NULL);
	for (size_t i = 0; i < RTE_DIM(service->signals); i++)
		uv_close((uv_handle_t *)&service->signals[i], NULL);
}

static void enter(struct service *service, enum api_state state)
{
	service->state = state;
	events_publish(&service->api.events, "state",
		       json_pack("{ss}", "state", api_state_name(state)));
}

static void begin_serving(struct service *service)
{
	const struct config *config = service->instance.config;
	struct net_endpoint endpoint = {config->ports[0].address.address, config->sip_port};

	if (!service->options->calls && doors_open(&service->doors, &service->api) < 0) {
		service->failed = true;
		close_loop(service);
		return;
	}

	if (!service->options->calls)
		log_format_say(stdout, config->log.json, LOG_LEVEL_INFO, "ready: sip:%s",
			       net_endpoint_text(&endpoint).text);
	fflush(stdout);

	for (unsigned int stream = 0; stream < LOG_STREAMS; stream++) {
		if (scribe_start(&service->scribes[stream], service->instance.engine, stream,
				 &config->log) < 0) {
			config_report(stderr, NULL,
				      "the system allows no thread for the log; raise 'ulimit -u'");
			service->failed = true;
			close_loop(service);
			return;
		}
	}

	service->origin = summary_begin();
	supervisor_ready();
	enter(service, API_SERVING);
	service->due_ms = uv_now(&service->loop) + PROGRESS_MS;
}

static void begin_stopping(struct service *service)
{
	engine_give_order(service->instance.engine, LCORE_HANG_UP);
	supervisor_stopping(0);
	enter(service, API_STOPPING);
	service->due_ms = uv_now(&service->loop) + FAREWELL_MS;
}

/* A later one can bring the end nearer, but not put it off. */
static void drain(struct api *api, uint64_t patience_ms)
{
	struct service *service = container_of(api, struct service, api);
	uint64_t due_ms = patience_ms ? uv_now(&service->loop) + patience_ms : UINT64_MAX;

	if (service->state == API_DRAINING)
		service->due_ms = RTE_MIN(service->due_ms, due_ms);
	if (service->state != API_SERVING)
		return;

	engine_give_order(service->instance.engine, LCORE_DRAIN);
	enter(service, API_DRAINING);
	service->due_ms = due_ms;
	fputs("draining\n", stderr);
}

static void follow_drain(struct service *service)
{
	const struct engine *engine = service->instance.engine;
	uint64_t now_ms = uv_now(&service->loop);
	bool drained = engine_is_drained(engine);

	if (drained)
		service->due_ms = RTE_MIN(service->due_ms, now_ms + WIND_UP_MS);
	if ((drained && engine_is_wound_up(engine)) || now_ms >= service->due_ms) {
		service->interrupted = true;
		begin_stopping(service);
	}
}

static void announce_reload(struct librarian *librarian, bool loaded)
{
	struct service *service = container_of(librarian, struct service, librarian);

	events_publish(&service->api.events, "reload", json_pack("{sb}", "reloaded", loaded));
}

static void reload(struct api *api, struct reload_waiter *waiter)
{
	struct service *service = container_of(api, struct service, api);

	transport_reload(service->transport);
	librarian_reload(&service->librarian, waiter);
}

static void follow_load(struct service *service)
{
	const struct engine *engine = service->instance.engine;

	if (engine_count(engine, COUNTER_planned_runs_ended) == service->options->calls) {
		begin_stopping(service);
	} else if (uv_now(&service->loop) >= service->due_ms) {
		summary_print_progress(engine, &service->origin);
		service->due_ms += PROGRESS_MS;
	}
}

/* Scripts end by their own deadlines. After a signal, a peer that does not answer is given up on.
 */
static void follow_stop(struct service *service)
{
	const struct engine *engine = service->instance.engine;

	/* A load sees its BYEs out, since one that is never answered is a failure. */
	if (!service->interrupted ||
	    engine_count(engine, COUNTER_runs_ended) != engine_count(engine, COUNTER_runs_begun))
		service->due_ms = uv_now(&service->loop) + FAREWELL_MS;
	if ((engine_is_quiet(engine) && !call_events_are_behind(&service->api.events.calls)) ||
	    uv_now(&service->loop) >= service->due_ms)
		close_loop(service);
}

static void on_tick(uv_timer_t *timer)
{
	struct service *service = container_of(timer, struct service, tick);
	struct engine *engine = service->instance.engine;

	if (service->ticks++ % TICKS_PER_WATCH == 0) {
		instance_set_wall_clock(&service->instance);
		instance_watch_links(&service->instance);
		supervisor_feed(&service->supervisor, engine, service->state >= API_DRAINING);
	}
	librarian_poll(&service->librarian);
	transport_nudge(service->transport);
	resolver_poll(service->resolver);

	if (service->state == API_STARTING && engine_is_ready(engine))
		begin_serving(service);
	else if (service->state == API_SERVING && service->options->calls)
		follow_load(service);
	else if (service->state == API_DRAINING)
		follow_drain(service);
	else if (service->state == API_STOPPING)
		follow_stop(service);
}

static bool drains_first(const struct service *service)
{
	return !service->terminated && !service->options->calls && service->state != API_STARTING &&
	       service->librarian.newest->config->stop_seconds > 0;
}

static void on_signal(uv_signal_t *handle, int number)
{
	struct service *service = handle->loop->data;

	if (number == SIGHUP) {
		reload(&service->api, NULL);
	} else if (number == SIGUSR1) {
		summary_print(service->instance.engine, &service->origin, reports_in_json(service));
	} else if (service->interrupted) {
		close_loop(service);
	} else if (number == SIGTERM && drains_first(service)) {
		uint64_t patience_ms = service->librarian.newest->config->stop_seconds * 1000ULL;

		service->terminated = true;
		supervisor_stopping(patience_ms);
		drain(&service->api, patience_ms);
	} else {
		service->interrupted = true;
		begin_stopping(service);
	}
}

static void mask_signals(int how, size_t count)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < count; i++)
		sigaddset(&set, signal_numbers[i]);
	pthread_sigmask(how, &set, NULL);
}

static int open_api(struct service *service)
{
	service->api = (struct api){
		.loop = &service->loop,
		.engine = service->instance.engine,
		.config = service->instance.config,
		.librarian = &service->librarian,
		.links = &service->instance.links,
		.desks = &service->desks,
		.origin = &service->origin,
		.state = &service->state,
		.reload = reload,
		.drain = drain,
	};
	return api_init(&service->api);
}

static int run_loop(struct service *service)
{
	const struct lcore_site *site = &service->instance.engine->site;
	int error = uv_loop_init(&service->loop);

	if (error == 0) {
		service->resolver =
			resolver_create(&service->loop, service->instance.config,
					&site->sip.conduit, &site->roster.logs[LOG_ERROR]);
		error = service->resolver ? open_api(service) : -ENOMEM;
	}
	if (error < 0) {
		config_report(stderr, NULL, "cannot start the control loop: %s",
			      uv_strerror(error));
		return error;
	}

	service->loop.data = service;
	service->origin = summary_begin();
	service->librarian.announce = announce_reload;
	librarian_start(&service->librarian, &service->loop, &service->instance.engine->site);
	telemetry_show(service->instance.engine);
	uv_timer_init(&service->loop, &service->tick);
	uv_timer_start(&service->tick, on_tick, 0, TICK_MS);
	for (size_t i = 0; i < RTE_DIM(signal_numbers); i++) {
		uv_signal_init(&service->loop, &service->signals[i]);
		uv_signal_start(&service->signals[i], on_signal, signal_numbers[i]);
	}

	mask_signals(SIG_UNBLOCK, RTE_DIM(signal_numbers));
	uv_run(&service->loop, UV_RUN_DEFAULT);
	uv_loop_close(&service->loop);
	return 0;
}

static int start_disk(struct service *service)
{
	disk_init(&service->disk, &service->instance.engine->site.spool);

	int error = disk_start(&service->disk);

	if (error < 0)
		config_report(stderr, NULL,
			      "the system allows no thread for recordings; raise 'ulimit -u'");
	return error;
}

static int conclude(struct service *service)
{
	const struct engine *engine = service->instance.engine;
	bool loading = service->options->calls;

	if (loading)
		summary_end_progress();

	/* All of stdio's ways out would wait for the thread that is stuck. */
	if (!scribe_stop(&service->scribes[LOG_ERROR]))
		_exit(EXIT_FAILURE);
	if (!scribe_stop(&service->scribes[LOG_SCRIPT])) {
		config_report(stderr, NULL,
			      "standard output is not being read, so the last lines and the report "
			      "are lost");
		_exit(EXIT_FAILURE);
	}

	scribe_write(engine, service->instance.config->log.json);
	summary_print(engine, &service->origin, reports_in_json(service));

	uint64_t failures = engine_count(engine, COUNTER_calls_failed) +
			    engine_count(engine, COUNTER_runs_failed) +
			    engine_count(engine, COUNTER_sip_timeouts);

	return service->failed || (loading && failures > 0) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int serve(struct service *service, const struct config *config,
		 const struct engine_plan *plan)
{
	/* DPDK's threads inherit this, so that no signal interrupts an lcore. */
	mask_signals(SIG_BLOCK, RTE_DIM(signal_numbers));
	signal(SIGPIPE, SIG_IGN);

	int error = instance_start(&service->instance, config, plan, service->options->verbose)
			    ?: transport_start(service->transport, service->instance.engine)
			    ?: start_disk(service) ?: desks_start(&service->desks, &service->instance.engine->site, config) ?: run_loop(service);

	transport_stop(service->transport);
	instance_halt(&service->instance);
	followings_free(&service->api.followings);
	transport_destroy(service->transport);

	bool closed = desks_stop(&service->desks);
	bool written = disk_stop(&service->disk);
	int status = error < 0 ? EXIT_FAILURE : conclude(service);

	if (!written)
		config_report(
			stderr, NULL,
			"the disk does not answer, so the recordings that wait for it are lost");

	/* A thread still uses the lcores' memory. */
	if (!written || !closed)
		_exit(EXIT_FAILURE);

	disk_fini(&service->disk);
	instance_free(&service->instance);
	return status;
}

/* What has stopped it may have been logged as a mere warning. */
static int end_log(const struct config *config, int status)
{
	log_format_unwrap_errors();
	if (config->log.json && status != EXIT_SUCCESS)
		log_format_say(stderr, true, LOG_LEVEL_ERROR, "failed");
	return status;
}

int service_run(const struct config *config, const struct service_options *options)
{
	struct service service = {.options = options};
	struct engine_plan plan;
	int status = EXIT_FAILURE;

	/* Only after this may several threads draw its random numbers. */
	if (sodium_init() < 0) {
		config_report(stderr, NULL, "libsodium cannot start");
		return status;
	}

	mask_signals(SIG_BLOCK, EARLY_SIGNALS);

	if (config->log.json)
		log_format_wrap_errors();

	/* First, so that the process which it forks shares few pages. */
	if (transport_create(&service.transport, config) < 0 ||
	    librarian_init(&service.librarian, config, options->test_builtins) < 0) {
		transport_destroy(service.transport);
		return end_log(config, status);
	}

	struct group *groups = plan_engine(&plan, config, service.librarian.newest->generation);

	if (groups) {
		groups[0].runs = options->calls;
		groups[0].runs_per_second = options->rate;
		plan.connections = transport_is_available(service.transport);
		plan.tls_port = config->transports.tls.port;
		randombytes_buf(&plan.key, sizeof(plan.key));
		status = serve(&service, config, &plan);
	} else {
		plan_explain_failure(-ENOMEM);
		transport_destroy(service.transport);
	}

	free(groups);
	librarian_fini(&service.librarian);
	return end_log(config, status);
}
