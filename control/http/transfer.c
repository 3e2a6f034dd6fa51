#include "control/http/transfer.h"

#include <openssl/ssl.h>
#include <rte_common.h>
#include <stdlib.h>

/* So that a change of address is followed, however busy a connection is. */
#define CONNECTION_LIFE_SECONDS 300L

#define KEEP_IDLE_SECONDS 30L

/* libcurl's own are 16 and 64 KiB, for each of thousands of requests. */
#define RECEIVE_BUFFER_BYTES 4096L
#define SEND_BUFFER_BYTES 16384L

#define BODY_FIRST_BYTES 256

/* What libcurl keeps for a header, besides its text. */
#define HEADER_OVERHEAD_BYTES 96

#define ABORT CURL_WRITEFUNC_ERROR

#define FAIL(transfer, failure, format, ...)                                                    \
	http_reply_fail(&(transfer)->reply, failure, "%s:%u " format, (transfer)->server->host, \
			(transfer)->server->port, ##__VA_ARGS__)

static bool take_memory(struct http_transfer *transfer, size_t bytes)
{
	if (http_server_take_memory(transfer->server, bytes))
		return true;

	FAIL(transfer, HTTP_TOO_LARGE, "has replied, but its replies have used up their memory");
	return false;
}

static bool grow_body(struct http_transfer *transfer, size_t needed)
{
	size_t doubled = RTE_MAX(2 * transfer->body_capacity, (size_t)BODY_FIRST_BYTES);
	size_t capacity = RTE_MIN(RTE_MAX(doubled, needed), transfer->body_max_bytes);

	if (!take_memory(transfer, capacity - transfer->body_capacity))
		return false;

	char *body = realloc(transfer->body, capacity);

	transfer->body_capacity = capacity;
	transfer->body = body ?: transfer->body;
	return body;
}

/* It gets what has been decompressed. */
static size_t on_body(const char *bytes, size_t one, size_t length, void *context)
{
	struct http_transfer *transfer = context;
	size_t needed = transfer->body_length + length;

	(void)one;
	if (needed > transfer->body_max_bytes) {
		FAIL(transfer, HTTP_TOO_LARGE, "sent a body of more than %zu KiB",
		     transfer->body_max_bytes >> 10);
		return ABORT;
	}
	if (needed > transfer->body_capacity && !grow_body(transfer, needed))
		return ABORT;

	if (length > 0)
		memcpy(transfer->body + transfer->body_length, bytes, length);
	transfer->body_length = needed;
	return length;
}

/*
 * Whatever was asked for, libcurl would undo any coding that it knows, five deep. The body's limit
 * bounds neither the windows of the others nor the work between layers.
 */
static bool allows_coding(struct http_transfer *transfer, const char *line, size_t length)
{
	char text[64];
	char coding[sizeof(text)];
	char more;

	snprintf(text, sizeof(text), "%.*s", (int)length, line);
	if (strncasecmp(text, "Content-Encoding:", strlen("Content-Encoding:")) != 0)
		return true;

	int count = sscanf(strchr(text, ':') + 1, "%63s %c", coding, &more);
	bool first = !transfer->compressed;

	transfer->compressed = true;
	return first && length < sizeof(text) &&
	       (count < 1 || (count == 1 && (strcasecmp(coding, "gzip") == 0 ||
					     strcasecmp(coding, "deflate") == 0 ||
					     strcasecmp(coding, "identity") == 0)));
}

static size_t header_memory(const struct http_transfer *transfer)
{
	return transfer->header_bytes + (size_t)transfer->header_count * HEADER_OVERHEAD_BYTES;
}

/* Status lines, blank lines and trailers come here too. */
static size_t on_header(const char *line, size_t one, size_t length, void *context)
{
	struct http_transfer *transfer = context;

	(void)one;
	if (transfer->header_bytes + length > HTTP_HEADERS_MAX_BYTES ||
	    transfer->header_count == HTTP_HEADERS_MAX + 2) {
		FAIL(transfer, HTTP_TOO_LARGE, "sent more than %d headers, or %d KiB of them",
		     HTTP_HEADERS_MAX, HTTP_HEADERS_MAX_BYTES >> 10);
		return ABORT;
	}
	if (!allows_coding(transfer, line, length)) {
		FAIL(transfer, HTTP_BAD_REPLY,
		     "sent a Content-Encoding other than gzip or deflate");
		return ABORT;
	}
	if (!take_memory(transfer, length + HEADER_OVERHEAD_BYTES))
		return ABORT;

	transfer->header_bytes += length;
	transfer->header_count++;
	if (line[0] == '\r' || line[0] == '\n')
		transfer->headers_ended = true;
	else if (length > strlen("HTTP/") && memcmp(line, "HTTP/", strlen("HTTP/")) == 0)
		transfer->headers_ended = false;
	return length;
}

static int on_sending(void *context, char *remote __rte_unused, char *local __rte_unused,
		      int remote_port __rte_unused, int local_port __rte_unused)
{
	struct http_transfer *transfer = context;

	transfer->sent = true;
	return CURL_PREREQFUNC_OK;
}

/*
 * If a reused connection closes with no reply, libcurl sends the request again on a new one, even a
 * POST that the server has acted on. It has no option against that, so it gets no second socket.
 */
static curl_socket_t open_socket(void *context, curlsocktype purpose __rte_unused,
				 struct curl_sockaddr *address)
{
	struct http_transfer *transfer = context;

	if (transfer->sent)
		return CURL_SOCKET_BAD;

	int socket = http_connection_open_socket(transfer->connection, address);

	if (socket < 0)
		transfer->socket_error = errno;
	return socket;
}

/* libcurl would read the system's authorities again for each connection, which takes 100 ms. */
static CURLcode on_tls(CURL *easy __rte_unused, void *context, void *trusted)
{
	SSL_CTX_set1_cert_store(context, trusted);
	return CURLE_OK;
}

static bool add_line(struct curl_slist **lines, const char *text)
{
	struct curl_slist *longer = curl_slist_append(*lines, text);

	*lines = longer ?: *lines;
	return longer;
}

/* To libcurl, "Name:" leaves out a header of its own, and "Name;" is one that is empty. */
static bool add_header(struct curl_slist **lines, const char *name, const char *value)
{
	bool empty = value[strspn(value, " \t")] == '\0';
	char *line;

	if (asprintf(&line, "%s%s%s", name, empty ? ";" : ": ", empty ? "" : value) < 0)
		return false;

	bool added = add_line(lines, line);

	free(line);
	return added;
}

static bool write_headers(struct curl_slist **lines, const struct http_request *request)
{
	/* Waiting for "100 Continue" costs a second with servers that never send it. */
	bool good =
		add_line(lines, "Expect:") &&
		(request->content_type ? add_header(lines, "Content-Type", request->content_type)
				       : add_line(lines, "Content-Type:"));

	HTTP_FOREACH_HEADER (name, request->headers)
		good = good && add_header(lines, name, http_header_value(name));
	return good;
}

/* False if the option is refused. */
#define SET(name, value) (curl_easy_setopt(transfer->easy, CURLOPT_##name, value) == CURLE_OK)

static bool set_request(struct http_transfer *transfer, const struct http_request *request)
{
	const char *method = request->method;
	bool has_body = request->body || strcmp(method, "POST") == 0 ||
			strcmp(method, "PUT") == 0 || strcmp(method, "PATCH") == 0;

	if (!write_headers(&transfer->header_lines, request) ||
	    !SET(HTTPHEADER, transfer->header_lines) || !SET(USERAGENT, "Ringway") ||
	    !SET(ACCEPT_ENCODING, "gzip"))
		return false;
	if (strcmp(method, "HEAD") == 0)
		return SET(NOBODY, 1L);

	return SET(CUSTOMREQUEST, method) &&
	       (!has_body || (SET(POSTFIELDSIZE_LARGE, (curl_off_t)request->body_length) &&
			      SET(POSTFIELDS, request->body ?: "")));
}

static bool set_route(struct http_transfer *transfer, const struct http_transfer_plan *plan)
{
	char entry[sizeof("*:65535:") + sizeof(struct net_text)];

	/* For any name, since the cache that it goes into serves this server alone. */
	snprintf(entry, sizeof(entry), "*:%u:%s", transfer->server->port,
		 net_address_text(&transfer->address).text);

	return add_line(&transfer->addresses, entry) &&
	       SET(CONNECTTIMEOUT_MS, (long)plan->connecting_ms) &&
	       SET(SHARE, transfer->connection->cache) && SET(RESOLVE, transfer->addresses) &&
	       SET(CURLU, plan->url) && SET(PROTOCOLS_STR, "http,https") && SET(PROXY, "") &&
	       SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) && SET(NOSIGNAL, 1L) &&
	       SET(MAXLIFETIME_CONN, CONNECTION_LIFE_SECONDS) &&
	       SET(BUFFERSIZE, RECEIVE_BUFFER_BYTES) && SET(UPLOAD_BUFFERSIZE, SEND_BUFFER_BYTES);
}

static bool set_trust(struct http_transfer *transfer, X509_STORE *trusted)
{
	return !transfer->server->secure ||
	       (SET(CAINFO, NULL) && SET(CAPATH, NULL) && SET(CA_CACHE_TIMEOUT, 0L) &&
		SET(SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2) && SET(SSL_CTX_FUNCTION, on_tls) &&
		SET(SSL_CTX_DATA, trusted));
}

static bool set_callbacks(struct http_transfer *transfer)
{
	return SET(PRIVATE, transfer) && SET(ERRORBUFFER, transfer->detail) &&
	       SET(WRITEFUNCTION, on_body) && SET(WRITEDATA, transfer) &&
	       SET(HEADERFUNCTION, on_header) && SET(HEADERDATA, transfer) &&
	       SET(PREREQFUNCTION, on_sending) && SET(PREREQDATA, transfer) &&
	       SET(OPENSOCKETFUNCTION, open_socket) && SET(OPENSOCKETDATA, transfer) &&
	       SET(CLOSESOCKETFUNCTION, http_connection_close_socket) &&
	       SET(CLOSESOCKETDATA, transfer->connection);
}

static void let_go(struct http_transfer *transfer, uint64_t keep_ms)
{
	if (!transfer->connection)
		return;

	curl_multi_remove_handle(transfer->multi, transfer->easy);
	curl_easy_cleanup(transfer->easy);
	curl_slist_free_all(transfer->header_lines);
	curl_slist_free_all(transfer->addresses);
	http_connection_give(transfer->connection, keep_ms);
	transfer->connection = NULL;
}

bool http_transfer_begin(struct http_transfer *transfer, const struct http_transfer_plan *plan)
{
	*transfer = (struct http_transfer){
		.server = plan->connection->server,
		.address = plan->connection->server->addresses[0],
		.multi = plan->multi,
		.easy = curl_easy_init(),
		.connection = plan->connection,
		.body_max_bytes = plan->request->reply_max_bytes,
	};

	if (transfer->easy && set_route(transfer, plan) && set_trust(transfer, plan->trusted) &&
	    set_request(transfer, plan->request) && set_callbacks(transfer) &&
	    curl_multi_add_handle(transfer->multi, transfer->easy) == CURLM_OK)
		return true;

	http_reply_fail(&transfer->reply, HTTP_BUSY, "there is no memory for the request");
	let_go(transfer, 0);
	return false;
}

struct http_transfer *http_transfer_of(CURL *easy)
{
	char *transfer = NULL;

	curl_easy_getinfo(easy, CURLINFO_PRIVATE, &transfer);
	return (struct http_transfer *)transfer;
}

/* libcurl's own details can quote the request or the reply, except for those of TLS. */
static void explain(struct http_transfer *transfer, CURLcode result)
{
	long error = 0;

	curl_easy_getinfo(transfer->easy, CURLINFO_OS_ERRNO, &error);
	switch (result) {
	case CURLE_PEER_FAILED_VERIFICATION:
	case CURLE_SSL_CONNECT_ERROR:
		FAIL(transfer, HTTP_TLS, "failed at TLS: %.160s", transfer->detail);
		break;
	case CURLE_COULDNT_CONNECT:
	case CURLE_OPERATION_TIMEDOUT:
	case CURLE_SEND_ERROR:
	case CURLE_RECV_ERROR:
	case CURLE_GOT_NOTHING:
	case CURLE_PARTIAL_FILE:
		if (transfer->sent)
			FAIL(transfer, HTTP_CLOSED,
			     "closed the connection before its reply was whole");
		else
			FAIL(transfer, HTTP_CONNECT, "could not be reached: %s",
			     strerror(error ?: transfer->socket_error ?: ETIMEDOUT));
		break;
	case CURLE_UNSUPPORTED_PROTOCOL:
		FAIL(transfer, HTTP_BAD_REPLY, "sent a reply that is not HTTP/1");
		break;
	default:
		FAIL(transfer, transfer->sent ? HTTP_BAD_REPLY : HTTP_CONNECT, "failed: %s",
		     curl_easy_strerror(result));
	}
}

static bool keep_reply(struct http_transfer *transfer)
{
	const char *redirect = NULL;
	long status = 0;

	/* A name and a value with their NULs are never longer than their line. */
	char *at = transfer->headers = malloc(transfer->header_bytes + 1);

	if (!at)
		return false;

	for (struct curl_header *header = NULL;
	     (header = curl_easy_nextheader(transfer->easy, CURLH_HEADER, -1, header));)
		if (header->name[0])
			at = stpcpy(stpcpy(at, header->name) + 1, header->value) + 1;
	*at = '\0';

	curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_getinfo(transfer->easy, CURLINFO_REDIRECT_URL, &redirect);
	transfer->redirect = redirect ? strdup(redirect) : NULL;
	transfer->reply = (struct http_reply){
		.status = status,
		.headers = transfer->headers,
		.body = transfer->body,
		.body_length = transfer->body_length,
	};
	return !redirect || transfer->redirect;
}

/* A request that crosses the server's closing of the connection fails, so we close it first. */
static uint64_t keep_ms(const struct http_reply *reply)
{
	long ms = KEEP_IDLE_SECONDS * 1000;

	HTTP_FOREACH_HEADER (name, reply->headers) {
		const char *timeout = strcasecmp(name, "Keep-Alive") == 0
					      ? strcasestr(http_header_value(name), "timeout=")
					      : NULL;
		long seconds = timeout ? strtol(timeout + strlen("timeout="), NULL, 10) : -1;

		if (seconds >= 0 && seconds <= KEEP_IDLE_SECONDS)
			ms = RTE_MAX(seconds * 1000 - 1000, seconds * 500);
	}
	return reply->failure ? 0 : ms;
}

void http_transfer_end(struct http_transfer *transfer, CURLcode result)
{
	/* libcurl takes a reply that breaks off among its headers for one with an empty body. */
	if (result == CURLE_OK && !transfer->headers_ended)
		result = CURLE_PARTIAL_FILE;
	if (result == CURLE_OK && !keep_reply(transfer))
		result = CURLE_OUT_OF_MEMORY;
	if (result == CURLE_OK && transfer->reply.status < 200)
		result = CURLE_WEIRD_SERVER_REPLY;
	if (result != CURLE_OK && !transfer->reply.failure)
		explain(transfer, result);

	let_go(transfer, keep_ms(&transfer->reply));
}

void http_transfer_clear(struct http_transfer *transfer)
{
	let_go(transfer, 0);
	if (transfer->server)
		http_server_give_memory(transfer->server,
					transfer->body_capacity + header_memory(transfer));

	free(transfer->body);
	free(transfer->headers);
	free(transfer->redirect);
	*transfer = (struct http_transfer){0};
}
