/*
 * The servers that a client is talking to: their addresses, their connections, and what each holds
 * of the client's descriptors and memory. One may hold three times as much as it leaves free, so a
 * server that hangs cannot take what the others need.
 */
#pragma once

#include <curl/curl.h>

#include "control/dns/client.h"
#include "dataplane/sip/hops.h"
#include "dataplane/sip/path.h"

#define HTTP_CONNECTIONS_MAX 16384
#define HTTP_MEMORY_MAX_BYTES (256 << 20)

/*
 * Each has a cache of libcurl's to itself. libcurl walks the whole of a cache for each request, and
 * cannot be told to close one connection in it.
 */
struct http_connection {
	struct http_server *server;
	CURLSH *cache;
	uint32_t sockets; /* libcurl 7.88 does not tell when it gives up one that is connecting */
	uint64_t expires_ms; /* while it is idle */
	TAILQ_ENTRY(http_connection) by_server, by_age;
};

TAILQ_HEAD(http_connections, http_connection);

/* A scheme, a host and a port. It lasts for as long as it is held. */
struct http_server {
	struct http_servers *servers;
	bool secure;
	uint16_t port;
	char host[SIP_HOST_MAX + 1];
	uint32_t holders;

	struct net_address addresses[SIP_HOPS_MAX]; /* new connections go to the first */
	uint32_t address_count;
	bool failed_over; /* so the first stays there for as long as the name has it */
	bool inside; /* one of them is this host's, its link's or a private network's */
	bool outside; /* one is none of those */
	const char *lookup_failure;
	uint64_t addresses_expire_ms;
	bool looking_up;

	struct http_connections idle; /* the latest last */
	uint32_t descriptors;
	size_t bytes;

	/* For the client. */
	TAILQ_HEAD(, http_fetch) waiting;
	TAILQ_ENTRY(http_server) link;
};

struct http_servers {
	struct dns_client dns;
	void *tree;
	struct http_connections idle; /* the oldest first */
	uint32_t descriptors;
	size_t bytes;
	uv_timer_t sweep;

	/* A request that had to wait may be able to go now. */
	void (*changed)(struct http_servers *servers);
};

void http_servers_init(struct http_servers *servers, uv_loop_t *loop,
		       const struct config_transports *config,
		       void (*changed)(struct http_servers *servers));

/* Once no request holds any. They must stay in place until the loop has turned. */
void http_servers_close(struct http_servers *servers);

/* `host` is as in a URL. NULL if there is no memory. */
struct http_server *http_server_hold(struct http_servers *servers, bool secure, const char *host,
				     uint16_t port);
void http_server_release(struct http_server *server);

/* 0 if it has `addresses`, -EAGAIN until it knows, or -ENOENT with `lookup_failure`. */
int http_server_locate(struct http_server *server);

/* After no connection could be made to it. */
void http_server_pass_over(struct http_server *server, const struct net_address *address);

/* False, and nothing is counted, if that would be more than its share. */
bool http_server_take_memory(struct http_server *server, size_t bytes);
void http_server_give_memory(struct http_server *server, size_t bytes);

/* An idle one or a new one. NULL while the server has its share. */
struct http_connection *http_connection_take(struct http_server *server);

/* If it is still open, it is kept for so long. */
void http_connection_give(struct http_connection *connection, uint64_t keep_ms);

/* For libcurl's callbacks. The first gives -1 and errno if it fails; the second takes a connection.
 */
int http_connection_open_socket(struct http_connection *connection,
				const struct curl_sockaddr *address);
int http_connection_close_socket(void *context, curl_socket_t socket);
