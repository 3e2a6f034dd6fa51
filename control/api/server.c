#include "control/api/server.h"

#include <sodium/utils.h>
#include <stdlib.h>
#include <string.h>

#define IDLE_SECONDS 30
#define CLOSING_MS 1000 /* for streams that have ended to be read */
#define BEARER "Bearer "

/* GnuTLS would also take 1.0 and 1.1. */
#define TLS_VERSIONS "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"

struct api_server {
	struct api_server_plan plan;
	struct MHD_Daemon *daemon;
	uv_poll_t poll;
	uv_timer_t timer;
	LIST_HEAD(, api_request) requests;
	bool closing;
};

static void on_timer(uv_timer_t *timer);

static bool is_full(const struct api_server *server)
{
	return MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)
		       ->num_connections >= API_CONNECTIONS_MAX;
}

static void turn(struct api_server *server)
{
	MHD_UNSIGNED_LONG_LONG ms;
	bool was_full = is_full(server);

	uv_timer_stop(&server->timer);
	MHD_run(server->daemon);

	/* It listens again only in the run after the one that has made room. */
	if (was_full && !is_full(server))
		MHD_run(server->daemon);
	if (!uv_is_active((uv_handle_t *)&server->timer) && MHD_get_timeout(server->daemon, &ms))
		uv_timer_start(&server->timer, on_timer, ms ?: 1, 0);
}

static void on_timer(uv_timer_t *timer)
{
	turn(timer->data);
}

static void on_ready(uv_poll_t *poll, int status __attribute__((unused)),
		     int events __attribute__((unused)))
{
	turn(poll->data);
}

static void stir(void *context)
{
	struct api_server *server = context;

	uv_timer_start(&server->timer, on_timer, 0, 0);
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
	return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name) ?: "";
}

static bool bears(const char *authorization, const char *token)
{
	return authorization && strncasecmp(authorization, BEARER, strlen(BEARER)) == 0 &&
	       strlen(authorization + strlen(BEARER)) == strlen(token) &&
	       sodium_memcmp(authorization + strlen(BEARER), token, strlen(token)) == 0;
}

static struct api_request *begin(struct api_server *server, struct MHD_Connection *connection)
{
	struct api_request *request = malloc(sizeof(*request));
	const char *token = server->plan.token;

	if (!request)
		return NULL;

	*request = (struct api_request){
		.authorised = !token || bears(MHD_lookup_connection_value(
						      connection, MHD_HEADER_KIND, "Authorization"),
					      token),
		.wants_text = strncmp(header(connection, "Accept"), "text/plain", 10) == 0,
		.wants_json = strncmp(header(connection, "Accept"), "application/json", 16) == 0,
		.connection = connection,
		.stir = stir,
		.server = server,
	};
	LIST_INSERT_HEAD(&server->requests, request, link);
	return request;
}

static enum MHD_Result add_argument(void *arguments,
				    enum MHD_ValueKind kind __attribute__((unused)),
				    const char *key, const char *value)
{
	json_object_set_new_nocheck(arguments, key, json_string_nocheck(value ?: "true"));
	return MHD_YES;
}

static void dispatch(struct api_server *server, struct api_request *request)
{
	json_error_t error = {.text = "it is a list"};

	request->dispatched = true;
	if (request->status == MHD_HTTP_CONTENT_TOO_LARGE) {
		api_refuse(request, request->status, "the request is larger than %d KiB",
			   API_BODY_BYTES_MAX >> 10);
		return;
	}

	request->arguments = request->length ? json_loadb(request->bytes, request->length,
							  JSON_REJECT_DUPLICATES, &error)
					     : json_object();
	if (!json_is_object(request->arguments)) {
		api_refuse(request, MHD_HTTP_BAD_REQUEST, "the body must be a JSON object: %s",
			   error.text);
		return;
	}

	request->query = json_object();

	size_t given = json_object_size(request->arguments) +
		       MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND,
						 add_argument, request->query);

	json_object_update(request->arguments, request->query);
	if (request->authorised && json_object_size(request->arguments) < given) {
		api_refuse(request, MHD_HTTP_BAD_REQUEST, "an argument is given twice");
		return;
	}

	server->plan.serve(request, server->plan.context);
}

/* Called for the head, for each piece of the body, at its end, and whenever it is resumed. */
static enum MHD_Result advance(void *context, struct MHD_Connection *connection, const char *path,
			       const char *method, const char *version __attribute__((unused)),
			       const char *body, size_t *length, void **state)
{
	struct api_server *server = context;
	struct api_request *request = *state;

	if (server->closing)
		return MHD_NO;
	if (!request) {
		*state = begin(server, connection);
		return *state ? MHD_YES : MHD_NO;
	}

	if (*length > 0) {
		if (request->authorised &&
		    !api_request_append(request, body, *length, API_BODY_BYTES_MAX))
			request->status = MHD_HTTP_CONTENT_TOO_LARGE;
		*length = 0;
		return MHD_YES;
	}

	request->method = method;
	request->path = path;
	if (!request->dispatched)
		dispatch(server, request);
	if (request->answered || request->streaming)
		return MHD_queue_response(connection, request->status, request->response);

	api_request_suspend(request);
	return MHD_YES;
}

static void complete(void *context __attribute__((unused)),
		     struct MHD_Connection *connection __attribute__((unused)), void **state,
		     enum MHD_RequestTerminationCode reason __attribute__((unused)))
{
	struct api_request *request = *state;

	if (!request)
		return;

	LIST_REMOVE(request, link);
	api_request_part(request);
}

struct api_server *api_server_open(uv_loop_t *loop, const struct api_server_plan *plan)
{
	struct api_server *server = calloc(1, sizeof(*server));

	if (!server)
		return NULL;

	server->plan = *plan;
	server->daemon = MHD_start_daemon(
		MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (plan->key ? MHD_USE_TLS : 0), 0, NULL,
		NULL, advance, server, MHD_OPTION_LISTEN_SOCKET, plan->listener,
		MHD_OPTION_NOTIFY_COMPLETED, complete, NULL, MHD_OPTION_CONNECTION_LIMIT,
		API_CONNECTIONS_MAX, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
		plan->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, plan->key,
		MHD_OPTION_HTTPS_MEM_CERT, plan->certificate, MHD_OPTION_HTTPS_PRIORITIES,
		TLS_VERSIONS, MHD_OPTION_END);
	if (!server->daemon) {
		free(server);
		return NULL;
	}

	uv_timer_init(loop, &server->timer);
	uv_poll_init(loop, &server->poll,
		     MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
	server->timer.data = server->poll.data = server;
	uv_poll_start(&server->poll, UV_READABLE, on_ready);
	return server;
}

static void free_server(uv_handle_t *timer)
{
	free(timer->data);
}

static void close_timer(uv_handle_t *poll)
{
	uv_close((uv_handle_t *)&((struct api_server *)poll->data)->timer, free_server);
}

static bool has_last_words(const struct api_server *server)
{
	const struct api_request *request;

	LIST_FOREACH (request, &server->requests, link)
		if (request->streaming && request->answered)
			return true;
	return false;
}

void api_server_close(struct api_server *server)
{
	struct api_request *request;

	if (!server)
		return;

	/* The last answers go out. Then the library must find no connection suspended. */
	MHD_run(server->daemon);
	for (int ms = 0; ms < CLOSING_MS && has_last_words(server); ms++)
		MHD_run_wait(server->daemon, 1);
	server->closing = true;
	LIST_FOREACH (request, &server->requests, link)
		api_request_resume(request);

	uv_timer_stop(&server->timer);
	uv_close((uv_handle_t *)&server->poll, close_timer);
	MHD_stop_daemon(server->daemon);
}
