#include "tests/harness/rig.h"

#include "control/host/eal.h"
#include "control/rehearsal/simulation.h"
#include "control/scripts/edition.h"
#include "dataplane/runtime/log.h"
#include "tests/control/config/scratch.h"
#include "tests/harness/baseline.h"

/* Two handlers' deadlines, an ACK and a BYE that never come, and then the ageing of ARP. */
#define AFTERMATH_MS 240000

struct transcript {
	FILE *file;
	char *text;
	size_t length;
	size_t read;
};

static struct {
	bool prepared;
	struct rig_plan plan;
	struct group groups[RIG_GROUPS_MAX];
	struct config_group scripts[RIG_GROUPS_MAX];
	struct config config;
	struct net_prefix networks;
	struct edition *newest;
	struct simulation simulation;
	struct transcript transcripts[LOG_ERROR + 1];
} rig;

void rig_prepare(void)
{
	if (rig.prepared)
		return;

	rig.prepared = true;
	scratch_enter();
	atexit(scratch_leave);
	tone_write("a.wav", RIG_PROMPT_MS);
	tone_write("b.wav", RIG_PROMPT_MS);
	tone_write("c.wav", RIG_PROMPT_MS);

	for (struct transcript *at = rig.transcripts; at <= rig.transcripts + LOG_ERROR; at++)
		at->file = open_memstream(&at->text, &at->length);
}

static const char *read_on(struct transcript *transcript)
{
	size_t from = transcript->read;

	fflush(transcript->file);
	transcript->read = transcript->length;
	return spell("%s", transcript->text + from);
}

const char *rig_log(void)
{
	return read_on(&rig.transcripts[LOG_SCRIPT]);
}

const char *rig_errors(void)
{
	return read_on(&rig.transcripts[LOG_ERROR]);
}

static struct routing_list list_of(char **items)
{
	struct routing_list list = {.items = items, .given = items[0]};

	while (list.count < RIG_NUMBERS_MAX && items[list.count])
		list.count++;
	return list;
}

static void add_group(struct rig_group *given)
{
	unsigned int index = rig.config.group_count++;
	struct group *group = &rig.groups[index];

	if (!given->numbers[0] &&
	    (index == 0 || given->callers[0] || given->trunks[0] || given->users[0]))
		given->numbers[0] = "*";

	*group = (struct group){
		.name = given->name ?: spell("g%u", index),
		.count = given->count ?: 1,
		.lcore = given->pinned ? given->lcore : -1,
		.high_priority = given->high_priority,
		.runs = given->runs,
		.runs_per_second = given->runs_per_second,
	};

	rig.scripts[index].terms = (struct routing_terms){
		.lists = {list_of(given->numbers), list_of(given->callers), list_of(given->trunks),
			  list_of(given->users)},
		.position = index,
	};
	rig.scripts[index].script = spell("%s.koo", group->name);
	scratch_write(rig.scripts[index].script, given->script);
}

static struct edition *load_edition(void)
{
	struct config *config = memcpy(spell_room(sizeof(*config)), &rig.config, sizeof(*config));

	return edition_load(&(struct edition_plan){.config = config,
						   .lcores = rig.plan.lcores,
						   .builtins = edition_builtins,
						   .former = rig.newest},
			    rig.transcripts[LOG_ERROR].file);
}

static struct engine_plan plan_engine(void)
{
	struct engine_plan plan = {
		.roster.groups = rig.groups,
		.roster.group_count = rig.config.group_count,
		.roster.lcores = rig.plan.lcores,
		.roster.exclusive_lcores = rig.plan.exclusive_lcores,
		.roster.generation = rig.newest->generation,
		.roster.threads = rig.plan.threads,
		.sip_port = SIP_DEFAULT_PORT,
		.rtp_range = rig.plan.rtp_range,
		.connections = true,
		.keeps_records = rig.plan.keeps_records,
		.port_count = rig.plan.port_count ?: 1,
	};

	memcpy(plan.key.bytes, &rig.plan.seed, sizeof(rig.plan.seed));
	sched_getaffinity(0, sizeof(cpu_set_t), &plan.roster.thread_cpus);

	return plan;
}

static void connect_port(struct engine *engine)
{
	struct net_port port = {
		.queues = rig.plan.queues ?: rig.plan.lcores,
		.address_count = rig.plan.address_count ?: 1,
		.unfinished_checksums = rig.plan.unfinished_checksums,
		.link.dscp =
			{[NET_CLASS_VOICE] = NET_DSCP_EF, [NET_CLASS_SIGNALLING] = NET_DSCP_CS5},
	};
	struct net_port *ports = rig.plan.ports ?: &port;

	net_prefix_parse(&port.subnet, WIRE_ENGINE "/24");
	if (rig.plan.gateway)
		net_address_parse(&port.gateway, WIRE_GATEWAY);

	/* The ring driver has no offloads, so the wire plays the NIC that has. */
	for (unsigned int i = 0; i < engine->plan.port_count; i++) {
		wire_open(&ports[i], engine->buffers);
		ports[i].offload_checksums = rig.plan.offload_checksums;
	}
	cr_assert_eq(engine_connect(engine, ports), 0);
}

void rig_start(const struct rig_plan *plan)
{
	rig_prepare();
	rig.plan = *plan;
	rig.plan.lcores = plan->lcores ?: 1;
	if (plan->rtp_range.last == 0)
		rig.plan.rtp_range = (struct rtp_range){6000, 6999};

	rig.config.groups = rig.scripts;
	rig.config.prompt_cache_mib = plan->prompt_cache_mib;
	rig.config.speech = (struct config_speech){.timeout_s = 60, .concurrency = 2};
	net_prefix_parse(&rig.networks, plan->networks ?: WIRE_ENGINE "/24");
	rig.config.policy = plan->policy;
	rig.config.policy.algorithms.offered[0] = SIP_MD5;
	if (plan->networks || plan->policy.trunk_count + plan->policy.user_count == 0) {
		rig.config.policy.networks = &rig.networks;
		rig.config.policy.network_count = 1;
	}
	for (unsigned int i = 0; i < RIG_GROUPS_MAX && plan->groups[i].script; i++)
		add_group(&rig.plan.groups[i]);
	rig.newest = load_edition();
	cr_assert_not_null(rig.newest, "%s", rig_errors());

	struct engine_plan engine_plan = plan_engine();

	cr_assert_eq(eal_start(&(struct config){0}, engine_memory_bytes(&engine_plan), false), 0);

	struct engine *engine = engine_create(&engine_plan, NULL);

	cr_assert_not_null(engine);
	connect_port(engine);
	cr_assert_eq(simulation_init(&rig.simulation, engine, RIG_UNIX_SECONDS * NS_PER_SECOND), 0);
}

void rig_stand_in(const struct desk_kind *kind)
{
	rig.simulation.desks.stand_ins[kind->id] = kind;
}

struct engine *rig_engine(void)
{
	return rig.simulation.engine;
}

uint64_t rig_now_ms(void)
{
	return simulation_elapsed_ns(&rig.simulation) / NS_PER_MS;
}

static void take_log(void)
{
	static struct log_line line;

	for (unsigned int lcore = 0; lcore < rig.plan.lcores; lcore++)
		while (log_take(&rig_engine()->site.roster.logs[LOG_SCRIPT], lcore, &line) ||
		       log_take(&rig_engine()->site.roster.logs[LOG_ERROR], lcore, &line))
			fprintf(rig.transcripts[line.stream].file, "%.*s\n", line.length,
				line.text);
}

/* As early as the control core might, so that ASan sees any later use. */
static void free_unused_editions(void)
{
	for (struct edition **link = &rig.newest->older; *link;) {
		struct edition *edition = *link;

		if (edition_in_use(edition)) {
			link = &edition->older;
		} else {
			*link = edition->older;
			edition_free(edition);
		}
	}
}

void rig_advance(uint64_t ms)
{
	uint64_t limit_ms = rig_now_ms() + ms;

	for (uint64_t now_ms; (now_ms = rig_now_ms()) < limit_ms;) {
		simulation_step(&rig.simulation, limit_ms * NS_PER_MS);
		wire_collect(now_ms);
		take_log();
		free_unused_editions();
	}
}

void rig_stall(uint64_t ms)
{
	rig.simulation.now_ns += ms * NS_PER_MS;
}

void rig_hang_disk(bool hangs)
{
	rig.simulation.disk_hangs = hangs;
}

void rig_hang_desks(bool hang)
{
	rig.simulation.desks_hang = hang;
}

void rig_stall_lcores(uint64_t lcores)
{
	rig.simulation.stalled_lcores = lcores;
}

bool rig_reload(unsigned int group, const char *script)
{
	scratch_write(rig.scripts[group].script, script);

	struct edition *edition = load_edition();

	if (!edition)
		return false;

	generation_supersede(rig.newest->generation, edition->generation);
	edition->older = rig.newest;
	rig.newest = edition;
	return true;
}

const struct edition *rig_edition(void)
{
	return rig.newest;
}

struct sip_policy *rig_policy(void)
{
	return &rig.config.policy;
}

unsigned int rig_editions(void)
{
	unsigned int count = 0;

	for (const struct edition *edition = rig.newest; edition; edition = edition->older)
		count++;
	return count;
}

void rig_finish(void)
{
	wire.blocked = false;
	engine_give_order(rig_engine(), LCORE_HANG_UP);
	rig_advance(AFTERMATH_MS);

	assert_text(rig_errors(), "");
	assert_number(rig_editions(), 1);
	baseline_assert(rig_engine(), rig.plan.keeps_values);

	simulation_fini(&rig.simulation);
	wire_close();
	engine_destroy(rig_engine());
	edition_free(rig.newest);
	eal_stop();
}
