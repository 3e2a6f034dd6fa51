#include "tests/meter/end.h"

#include <err.h>
#include <rte_eth_ring.h>

#include "control/instance/plan.h"
#include "control/instance/scribe.h"
#include "tests/meter/window.h"

#define RING_DEPTH 1024
#define UNIX_SECONDS 1700000000

size_t end_load(struct end *end, const char *site, enum config_role role)
{
	if (config_load(&end->config, site, &(struct config_options){.role = role}, stderr) < 0)
		exit(EXIT_FAILURE);

	end->edition = edition_load(&(struct edition_plan){.config = &end->config,
							   .lcores = end->config.scheduler_count,
							   .builtins = edition_builtins},
				    stderr);
	if (!end->edition || !plan_engine(&end->plan, &end->config, end->edition->generation))
		exit(EXIT_FAILURE);

	end->plan.key.bytes[0] = role;
	return engine_memory_bytes(&end->plan);
}

static struct rte_ring *create_ring(void)
{
	static unsigned int serial;
	char name[RTE_RING_NAMESIZE];

	snprintf(name, sizeof(name), "cable%u", serial++);
	return rte_ring_create(name, RING_DEPTH, SOCKET_ID_ANY, RING_F_SP_ENQ | RING_F_SC_DEQ);
}

static int start_port(struct end *end)
{
	const struct config_port *given = &end->config.ports[0];
	unsigned int queues = end->engine->lcore_count;

	for (unsigned int queue = 0; queue < queues; queue++) {
		end->in[queue] = create_ring();
		end->out[queue] = create_ring();
	}

	int device = rte_eth_from_rings(end->in[0]->name, end->in, queues, end->out, queues, 0);

	end->port = (struct net_port){
		.device = device,
		.queues = queues,
		.mac = {{2, 0, 0, 0, 0, device}},
		.subnet = given->address,
		.address_count = given->address_count,
		.link = given->link,
	};
	return device < 0 ? -ENODEV : net_port_start(&end->port, end->engine->buffers);
}

static void require(const struct end *end, const char *part, int error)
{
	if (error < 0)
		errx(EXIT_FAILURE, "%s: cannot start %s: %s", end->config.file, part,
		     strerror(-error));
}

void end_start(struct end *end)
{
	end->engine = engine_create(&end->plan, NULL);
	require(end, "the engine", end->engine ? 0 : -ENOMEM);
	require(end, "the port", start_port(end));
	require(end, "the network", engine_connect(end->engine, &end->port));

	/* A driver's device can be opened once, so the callers leave the default to the server. */
	if (end->config.options.role == CONFIG_CALLER) {
		struct cipher_device *device = &end->engine->site.streams.cipher_device;

		cipher_device_close(device);
		require(end, "the cipher", cipher_device_open(device, "crypto_openssl", 1));
	}
	require(end, "the lcores",
		simulation_init(&end->simulation, end->engine, UNIX_SECONDS * NS_PER_SECOND));
}

static void discard_records(const struct engine *engine)
{
	static union cdr_buffer buffer;

	for (unsigned int lcore = 0; lcore < engine->lcore_count && engine->site.cdrs.kept; lcore++)
		while (cdr_site_take(&engine->site.cdrs, lcore, &buffer.letter))
			continue;
}

void end_turn(struct end *end, uint64_t elapsed_ns)
{
	struct simulation *simulation = &end->simulation;

	simulation->now_ns += elapsed_ns - simulation_elapsed_ns(simulation);
	end->busy = false;
	for (unsigned int lcore = 0; lcore < end->engine->lcore_count; lcore++)
		end->busy |= window_step(end->engine, lcore, simulation->now_ns);

	uint64_t began_ns = window_clock_ns(end->engine);

	library_serve(&simulation->library, end->edition, simulation->now_ns / NS_PER_MS);
	end->busy |= desks_settle(&simulation->desks);
	end->busy |= disk_serve(&simulation->disk);
	if (end->busy)
		window_charge_control(end->engine, began_ns);

	discard_records(end->engine);
	scribe_write(end->engine, false);
}
