#include "control/http/client.h"

#include <rte_common.h>
#include <stdlib.h>

#include "control/http/trust.h"
#include "control/http/url.h"

/* For one server in one turn of the loop, so that a burst for it delays no other. */
#define BEGUN_PER_TURN 16

struct http_fetch {
	struct http_client *client;
	struct http_request request; /* as redirects have left it */
	void (*done)(void *context, const struct http_reply *reply);
	void *context;
	uv_timer_t timer; /* its deadline; at the end, what calls `done` */
	LIST_ENTRY(http_fetch) link;

	CURLU *url;
	unsigned int redirects;
	bool led_from_outside; /* by the redirect of another server, which has a public address */
	struct http_server *server; /* or NULL */
	size_t request_bytes; /* counted as that server's memory */
	uint32_t failed_addresses; /* of that server */
	bool waiting;
	TAILQ_ENTRY(http_fetch) in_line;
	struct http_transfer transfer;
};

static void on_dispatch(uv_idle_t *idle);

static void dispatch_soon(struct http_client *client)
{
	if (!TAILQ_EMPTY(&client->wanted))
		uv_idle_start(&client->dispatcher, on_dispatch);
}

static void join_line(struct http_fetch *fetch)
{
	struct http_server *server = fetch->server;

	if (TAILQ_EMPTY(&server->waiting))
		TAILQ_INSERT_TAIL(&fetch->client->wanted, server, link);
	TAILQ_INSERT_TAIL(&server->waiting, fetch, in_line);
	fetch->waiting = true;
	dispatch_soon(fetch->client);
}

static void leave_line(struct http_fetch *fetch)
{
	struct http_server *server = fetch->server;

	if (!fetch->waiting)
		return;

	fetch->waiting = false;
	TAILQ_REMOVE(&server->waiting, fetch, in_line);
	if (TAILQ_EMPTY(&server->waiting))
		TAILQ_REMOVE(&fetch->client->wanted, server, link);
}

static void forget_request(struct http_fetch *fetch)
{
	if (fetch->server)
		http_server_give_memory(fetch->server, fetch->request_bytes);
	fetch->request_bytes = 0;
	curl_url_cleanup(fetch->url);
	fetch->url = NULL;
}

static void leave_server(struct http_fetch *fetch)
{
	leave_line(fetch);
	http_transfer_clear(&fetch->transfer);
	forget_request(fetch);
	if (fetch->server)
		http_server_release(fetch->server);
	fetch->server = NULL;
}

static void on_finished(uv_timer_t *timer)
{
	struct http_fetch *fetch = timer->data;

	fetch->done(fetch->context, &fetch->transfer.reply);
}

/* By the timer, so that `done` may do anything with the client. */
static void finish(struct http_fetch *fetch)
{
	forget_request(fetch);
	uv_timer_start(&fetch->timer, on_finished, 0, 0);
}

/* `reply` may be its own. Nothing else is kept of it. */
static void fail_with(struct http_fetch *fetch, const struct http_reply *reply)
{
	struct http_reply failed = *reply;

	/* The first server has had the request, though this one's failure may suggest otherwise. */
	if (fetch->redirects > 0 && failed.failure < HTTP_TIMEOUT)
		http_reply_fail(&failed, HTTP_REDIRECT, "after a redirect, %.200s", reply->error);

	leave_line(fetch);
	http_transfer_clear(&fetch->transfer);
	fetch->transfer.reply = failed;
	finish(fetch);
}

#define FAIL(fetch, ...)                              \
	do {                                          \
		struct http_reply reply;              \
		http_reply_fail(&reply, __VA_ARGS__); \
		fail_with(fetch, &reply);             \
	} while (0)

static void on_deadline(uv_timer_t *timer)
{
	struct http_fetch *fetch = timer->data;
	const struct http_server *server = fetch->server;
	const char *what = "did not reply";

	if (fetch->waiting)
		what = server->address_count > 0 ? "had too many requests under way to take another"
						 : "could not be looked up";
	else if (!fetch->transfer.sent)
		what = "did not accept a connection";

	FAIL(fetch, HTTP_TIMEOUT, "%s:%u %s within %g s", server->host, server->port, what,
	     (double)fetch->request.timeout_ms / 1000);
}

/* Gives NULL, or what is wrong with it. `server` stays NULL if there is no memory. */
static const char *find_server(struct http_client *client, CURLU *url, const char *text,
			       struct http_server **server)
{
	char *scheme = NULL;
	char *host = NULL;
	char *port = NULL;
	const char *fault = NULL;
	CURLUcode code =
		curl_url_set(url, CURLUPART_URL, text,
			     CURLU_URLENCODE | CURLU_ALLOW_SPACE | CURLU_NON_SUPPORT_SCHEME)
			?: curl_url_get(url, CURLUPART_SCHEME, &scheme, 0);

	if (code == CURLUE_OK && strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0)
		fault = "it must start with http:// or https://";
	else if (code != CURLUE_OK || (code = http_url_encode_host(url)) ||
		 (code = curl_url_get(url, CURLUPART_HOST, &host, 0)) ||
		 (code = curl_url_get(url, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT)))
		fault = curl_url_strerror(code);
	else if (strlen(host) > SIP_HOST_MAX)
		fault = "its host name is too long";
	else
		*server = http_server_hold(&client->servers, strcmp(scheme, "https") == 0, host,
					   strtoul(port, NULL, 10));

	curl_free(scheme);
	curl_free(host);
	curl_free(port);
	return fault;
}

/* libcurl keeps several copies of the URL and the headers. */
static size_t weigh(const struct http_request *request, const char *url)
{
	size_t text_bytes = strlen(url);

	HTTP_FOREACH_HEADER (name, request->headers)
		text_bytes += strlen(name) + strlen(http_header_value(name));
	return sizeof(struct http_fetch) + 4 * text_bytes + request->body_length;
}

/* Points it at a URL, which may be that of its own redirect, and puts it in that server's line. */
static void aim(struct http_fetch *fetch, const char *text)
{
	struct http_server *server = NULL;
	CURLU *url = curl_url();
	const char *fault = url ? find_server(fetch->client, url, text, &server) : NULL;
	bool downgraded = server && fetch->server && fetch->server->secure && !server->secure;
	bool strays = server && fetch->server && fetch->request.body_length > 0 &&
		      strcasecmp(server->host, fetch->server->host) != 0;

	if (fetch->server && server != fetch->server) {
		fetch->request.headers = NULL;
		fetch->led_from_outside |= fetch->server->outside;
	}

	size_t bytes = weigh(&fetch->request, text);

	leave_server(fetch);
	fetch->url = url;
	fetch->server = server;
	fetch->failed_addresses = 0;

	if (fault) {
		FAIL(fetch, HTTP_INVALID, "the URL cannot be used: %s", fault);
	} else if (!server) {
		FAIL(fetch, HTTP_BUSY, "there is no memory for the request");
	} else if (downgraded) {
		FAIL(fetch, HTTP_REDIRECT, "a redirect from HTTPS to HTTP is not followed");
	} else if (strays) {
		FAIL(fetch, HTTP_REDIRECT, "a redirect would send the body to another host, %s",
		     server->host);
	} else if (!http_server_take_memory(server, bytes)) {
		FAIL(fetch, HTTP_BUSY, "%s:%u has too many requests and unread replies",
		     server->host, server->port);
	} else {
		fetch->request_bytes = bytes;
		join_line(fetch);
	}
}

/* Not by libcurl, since the next server needs a look-up and has a share of its own. */
static void redirect(struct http_fetch *fetch)
{
	struct http_request *request = &fetch->request;
	uint16_t status = fetch->transfer.reply.status;

	if (++fetch->redirects > HTTP_REDIRECTS_MAX) {
		FAIL(fetch, HTTP_REDIRECT, "there were more than %d redirects", HTTP_REDIRECTS_MAX);
		return;
	}

	/* RFC 9110 15.4. */
	if (status == 303 ? strcmp(request->method, "HEAD") != 0
			  : status < 303 && strcmp(request->method, "POST") == 0) {
		request->method = "GET";
		request->content_type = request->body = NULL;
		request->body_length = 0;
	}
	aim(fetch, fetch->transfer.redirect);
}

static bool is_redirect(const struct http_transfer *transfer)
{
	uint16_t status = transfer->reply.status;

	return transfer->redirect &&
	       ((status >= 301 && status <= 303) || status == 307 || status == 308);
}

static bool has_spare_address(const struct http_fetch *fetch)
{
	return fetch->failed_addresses + 1 < fetch->server->address_count;
}

/* Half of what is left if all before were silent, or 0 for the last address. */
static uint64_t connecting_ms(const struct http_fetch *fetch)
{
	uint64_t share_ms = fetch->request.timeout_ms >> RTE_MIN(fetch->failed_addresses + 1, 4U);

	return has_spare_address(fetch) ? share_ms : 0;
}

/* Not by libcurl: 7.88 does not begin on the next address until some timer happens to expire. */
static void try_next_address(struct http_fetch *fetch)
{
	http_server_pass_over(fetch->server, &fetch->transfer.address);
	if (!has_spare_address(fetch)) {
		fail_with(fetch, &fetch->transfer.reply);
		return;
	}

	fetch->failed_addresses++;
	http_transfer_clear(&fetch->transfer);
	join_line(fetch);
}

static void on_ended(CURL *easy, CURLcode result)
{
	struct http_transfer *transfer = http_transfer_of(easy);
	struct http_fetch *fetch = container_of(transfer, struct http_fetch, transfer);

	http_transfer_end(transfer, result);
	if (transfer->reply.failure == HTTP_CONNECT)
		try_next_address(fetch);
	else if (transfer->reply.failure)
		fail_with(fetch, &transfer->reply);
	else if (fetch->request.follows_redirects && is_redirect(transfer))
		redirect(fetch);
	else
		finish(fetch);
}

static bool load_trust(struct http_client *client)
{
	if (!client->trusted)
		client->trusted = http_trust_load(&client->config->http_authorities, stderr);
	return client->trusted;
}

/* False if it has to go on waiting. */
static bool begin(struct http_fetch *fetch)
{
	struct http_client *client = fetch->client;
	struct http_server *server = fetch->server;
	int error = http_server_locate(server);

	if (error == -EAGAIN)
		return false;
	if (error < 0) {
		FAIL(fetch, HTTP_DNS, "%s could not be looked up: %s", server->host,
		     server->lookup_failure);
		return true;
	}
	if (fetch->led_from_outside && server->inside) {
		FAIL(fetch, HTTP_REDIRECT,
		     "a public server's redirect to a private address, %s, is not followed",
		     server->host);
		return true;
	}
	if (server->secure && !load_trust(client)) {
		FAIL(fetch, HTTP_TLS, "the certificates of the authorities cannot be loaded");
		return true;
	}

	struct http_transfer_plan plan = {
		.multi = client->multi.handle,
		.connection = http_connection_take(server),
		.request = &fetch->request,
		.url = fetch->url,
		.trusted = client->trusted,
		.connecting_ms = connecting_ms(fetch),
	};

	if (!plan.connection)
		return false;

	leave_line(fetch);
	if (!http_transfer_begin(&fetch->transfer, &plan))
		fail_with(fetch, &fetch->transfer.reply);
	return true;
}

static void on_dispatch(uv_idle_t *idle)
{
	struct http_client *client = container_of(idle, struct http_client, dispatcher);
	struct http_server *next;
	bool more = false;

	for (struct http_server *server = TAILQ_FIRST(&client->wanted); server; server = next) {
		unsigned int begun = 0;

		next = TAILQ_NEXT(server, link);
		while (begun < BEGUN_PER_TURN && !TAILQ_EMPTY(&server->waiting) &&
		       begin(TAILQ_FIRST(&server->waiting)))
			begun++;
		more |= begun == BEGUN_PER_TURN;
	}

	if (!more)
		uv_idle_stop(idle);
}

static void on_servers_changed(struct http_servers *servers)
{
	dispatch_soon(container_of(servers, struct http_client, servers));
}

int http_client_init(struct http_client *client, uv_loop_t *loop,
		     const struct config_transports *config)
{
	*client = (struct http_client){.config = config};
	if (config->http_authorities.path && !load_trust(client))
		return -EINVAL;

	if (http_multi_init(&client->multi, loop, on_ended) < 0) {
		config_report(stderr, NULL, "libcurl cannot start");
		X509_STORE_free(client->trusted);
		return -ENOMEM;
	}

	TAILQ_INIT(&client->wanted);
	http_servers_init(&client->servers, loop, config, on_servers_changed);
	uv_idle_init(loop, &client->dispatcher);
	return 0;
}

void http_client_close(struct http_client *client)
{
	while (!LIST_EMPTY(&client->fetches))
		http_fetch_free(LIST_FIRST(&client->fetches));

	http_servers_close(&client->servers);
	http_multi_close(&client->multi);
	uv_close((uv_handle_t *)&client->dispatcher, NULL);
	X509_STORE_free(client->trusted);
}

struct http_fetch *http_fetch(struct http_client *client, const struct http_request *request,
			      void (*done)(void *context, const struct http_reply *reply),
			      void *context)
{
	struct http_fetch *fetch = malloc(sizeof(*fetch));
	uv_loop_t *loop = client->dispatcher.loop;

	if (!fetch)
		return NULL;

	*fetch = (struct http_fetch){
		.client = client, .request = *request, .done = done, .context = context};
	LIST_INSERT_HEAD(&client->fetches, fetch, link);

	uv_update_time(loop);
	uv_timer_init(loop, &fetch->timer);
	uv_timer_start(&fetch->timer, on_deadline, request->timeout_ms + 1, 0);
	fetch->timer.data = fetch;

	aim(fetch, request->url);
	return fetch;
}

static void on_closed(uv_handle_t *timer)
{
	free(timer->data);
}

void http_fetch_free(struct http_fetch *fetch)
{
	leave_server(fetch);
	LIST_REMOVE(fetch, link);
	uv_close((uv_handle_t *)&fetch->timer, on_closed);
}
