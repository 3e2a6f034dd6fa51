#include "control/http/server.h"

#include <rte_common.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "control/dns/lookup.h"
#include "control/host/descriptors.h"
#include "dataplane/sip/nat.h"

#define SWEEP_MS 250
#define V4_LINK_LOCAL 0xa9fe /* the first 16 bits (RFC 3927) */

static uint64_t now_ms(const struct http_servers *servers)
{
	return uv_now(servers->sweep.loop);
}

static int compare(const void *left, const void *right)
{
	const struct http_server *a = left;
	const struct http_server *b = right;

	return (a->port - b->port) ?: (a->secure - b->secure) ?: strcasecmp(a->host, b->host);
}

void http_server_release(struct http_server *server)
{
	if (--server->holders > 0)
		return;

	tdelete(server, &server->servers->tree, compare);
	free(server);
}

static void count_descriptors(struct http_server *server, int change)
{
	server->descriptors += change;
	server->servers->descriptors += change;
	descriptors_count(change);
}

static void close_connection(struct http_connection *connection)
{
	curl_share_cleanup(connection->cache);
	count_descriptors(connection->server, -(int)RTE_MAX(connection->sockets, 1U));
	http_server_release(connection->server);
	free(connection);
}

static struct http_connection *wake(struct http_connection *connection)
{
	TAILQ_REMOVE(&connection->server->idle, connection, by_server);
	TAILQ_REMOVE(&connection->server->servers->idle, connection, by_age);
	return connection;
}

static void close_expired(struct http_servers *servers, uint64_t by_ms)
{
	struct http_connection *next;

	for (struct http_connection *idle = TAILQ_FIRST(&servers->idle); idle; idle = next) {
		next = TAILQ_NEXT(idle, by_age);
		if (idle->expires_ms <= by_ms)
			close_connection(wake(idle));
	}
}

/* Descriptors also come free elsewhere, with no word to us. */
static void on_sweep(uv_timer_t *timer)
{
	struct http_servers *servers = container_of(timer, struct http_servers, sweep);

	close_expired(servers, now_ms(servers));
	servers->changed(servers);
	if (!servers->tree)
		uv_timer_stop(timer);
}

void http_servers_init(struct http_servers *servers, uv_loop_t *loop,
		       const struct config_transports *config,
		       void (*changed)(struct http_servers *servers))
{
	*servers = (struct http_servers){.changed = changed};
	TAILQ_INIT(&servers->idle);
	dns_client_init(&servers->dns, loop, config);
	uv_timer_init(loop, &servers->sweep);
}

void http_servers_close(struct http_servers *servers)
{
	close_expired(servers, UINT64_MAX);
	dns_client_close(&servers->dns, NULL);
	uv_close((uv_handle_t *)&servers->sweep, NULL);
}

struct http_server *http_server_hold(struct http_servers *servers, bool secure, const char *host,
				     uint16_t port)
{
	struct http_server *fresh = malloc(sizeof(*fresh));

	if (!fresh)
		return NULL;

	*fresh = (struct http_server){.servers = servers, .secure = secure, .port = port};
	snprintf(fresh->host, sizeof(fresh->host), "%s", host);
	TAILQ_INIT(&fresh->idle);
	TAILQ_INIT(&fresh->waiting);

	struct http_server **found = tsearch(fresh, &servers->tree, compare);
	struct http_server *server = found ? *found : NULL;

	if (server != fresh)
		free(fresh);
	if (server)
		server->holders++;
	if (!uv_is_active((uv_handle_t *)&servers->sweep))
		uv_timer_start(&servers->sweep, on_sweep, SWEEP_MS, SWEEP_MS);
	return server;
}

static bool is_inside(const struct net_address *address)
{
	uint32_t v4 = ntohl(net_address_v4(address));

	if (sip_address_is_private(address))
		return true;
	if (!net_address_is_v4(address))
		return !net_address_is_v6_global(address);
	return v4 >> 24 == 0 || v4 >> 24 == IN_LOOPBACKNET || v4 >> 16 == V4_LINK_LOCAL;
}

static void add_family(struct http_server *server, const struct sip_hops *hops, bool v4)
{
	for (uint32_t i = 0; i < hops->count; i++)
		if (net_address_is_v4(&hops->items[i].address) == v4)
			server->addresses[server->address_count++] = hops->items[i].address;
}

static void rotate(struct http_server *server)
{
	struct net_address first = server->addresses[0];

	memmove(server->addresses, server->addresses + 1,
		(server->address_count - 1) * sizeof(first));
	server->addresses[server->address_count - 1] = first;
}

/* IPv4 goes first, since it is IPv6 that a host may have and yet lose every packet of. */
static void list_addresses(struct http_server *server, const struct sip_hops *hops)
{
	struct net_address in_use = server->addresses[0];

	server->address_count = 0;
	add_family(server, hops, true);
	add_family(server, hops, false);

	for (uint32_t i = 0; server->failed_over && i < server->address_count; i++)
		if (!net_address_equal(&server->addresses[0], &in_use))
			rotate(server);
}

void http_server_pass_over(struct http_server *server, const struct net_address *address)
{
	if (net_address_equal(&server->addresses[0], address)) {
		rotate(server);
		server->failed_over = true;
	}
}

/* If the name servers fail, the old addresses are better than none. */
static void note_addresses(struct http_server *server, const struct dns_result *result)
{
	if (result->hops.count > 0) {
		list_addresses(server, &result->hops);
		server->inside = server->outside = false;
	}
	for (uint32_t i = 0; i < result->hops.count; i++) {
		if (is_inside(&result->hops.items[i].address))
			server->inside = true;
		else
			server->outside = true;
	}

	server->lookup_failure = result->failure;
	server->addresses_expire_ms = now_ms(server->servers) + result->ttl_s * 1000ULL;
}

static void on_located(void *context, const struct dns_result *result)
{
	struct http_server *server = context;

	note_addresses(server, result);
	server->looking_up = false;
	server->servers->changed(server->servers);
	http_server_release(server);
}

/* Not by libcurl, whose look-ups each take a thread, which it waits for when one is given up. */
static void look_up(struct http_server *server)
{
	struct dns_result literal = {.hops.count = 1, .ttl_s = UINT32_MAX};
	struct dns_request request = {
		.name = server->host, .family = AF_UNSPEC, .done = on_located, .context = server};

	if (net_address_parse(&literal.hops.items[0].address, server->host) == 0) {
		note_addresses(server, &literal);
		return;
	}

	server->holders++;
	server->looking_up = true;
	dns_look_up(&server->servers->dns, &request);
}

int http_server_locate(struct http_server *server)
{
	if (!server->looking_up && now_ms(server->servers) >= server->addresses_expire_ms)
		look_up(server);

	if (server->address_count > 0)
		return 0;
	return server->looking_up ? -EAGAIN : -ENOENT;
}

bool http_server_take_memory(struct http_server *server, size_t bytes)
{
	size_t left = HTTP_MEMORY_MAX_BYTES - server->servers->bytes;

	if (bytes > left || server->bytes + bytes > FAIR_SHARE_RATIO * (left - bytes))
		return false;

	server->bytes += bytes;
	server->servers->bytes += bytes;
	return true;
}

void http_server_give_memory(struct http_server *server, size_t bytes)
{
	server->bytes -= bytes;
	server->servers->bytes -= bytes;
}

static bool is_below_share(const struct http_server *server)
{
	uint32_t all = server->servers->descriptors;
	uint32_t room = RTE_MIN(descriptors_room(all), HTTP_CONNECTIONS_MAX - all);

	return server->descriptors < FAIR_SHARE_RATIO * room;
}

/* Idle connections give way, but only to a server that has fewer. */
static bool make_room(const struct http_server *server)
{
	struct http_connection *next = TAILQ_FIRST(&server->servers->idle);

	while (!is_below_share(server)) {
		struct http_connection *oldest = next;

		if (!oldest || oldest->server->descriptors <= server->descriptors)
			return false;
		next = TAILQ_NEXT(oldest, by_age);
		close_connection(wake(oldest));
	}
	return true;
}

static struct http_connection *new_connection(struct http_server *server)
{
	struct http_connection *connection = malloc(sizeof(*connection));

	if (!connection)
		return NULL;

	*connection = (struct http_connection){.server = server, .cache = curl_share_init()};
	server->holders++;
	count_descriptors(server, 1);

	if (connection->cache &&
	    curl_share_setopt(connection->cache, CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT) == 0 &&
	    curl_share_setopt(connection->cache, CURLSHOPT_SHARE, CURL_LOCK_DATA_DNS) == 0)
		return connection;

	close_connection(connection);
	return NULL;
}

struct http_connection *http_connection_take(struct http_server *server)
{
	struct http_connection *latest = TAILQ_LAST(&server->idle, http_connections);

	/* Any that has expired is left to the sweep. */
	if (latest && latest->expires_ms > now_ms(server->servers))
		return wake(latest);
	return make_room(server) ? new_connection(server) : NULL;
}

void http_connection_give(struct http_connection *connection, uint64_t keep_ms)
{
	struct http_servers *servers = connection->server->servers;

	if (connection->sockets > 0 && keep_ms > 0) {
		connection->expires_ms = now_ms(servers) + keep_ms;
		TAILQ_INSERT_TAIL(&connection->server->idle, connection, by_server);
		TAILQ_INSERT_TAIL(&servers->idle, connection, by_age);
	} else {
		close_connection(connection);
	}
	servers->changed(servers);
}

/* The first socket was counted with the connection. */
int http_connection_open_socket(struct http_connection *connection,
				const struct curl_sockaddr *address)
{
	if (connection->sockets > 0 && !is_below_share(connection->server)) {
		errno = EMFILE;
		return -1;
	}

	int opened = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);

	if (opened >= 0 && connection->sockets++ > 0)
		count_descriptors(connection->server, 1);
	return opened;
}

int http_connection_close_socket(void *context, curl_socket_t socket)
{
	struct http_connection *connection = context;

	if (--connection->sockets > 0)
		count_descriptors(connection->server, -1);
	return close(socket);
}
