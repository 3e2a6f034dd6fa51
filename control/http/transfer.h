/* One request on one connection, by libcurl: it is sent once, and its reply is bounded. */
#pragma once

#include <openssl/x509.h>

#include "control/http/server.h"
#include "dataplane/channel/http_message.h"

/* Zeroed, it holds nothing. */
struct http_transfer {
	struct http_server *server;
	struct net_address address; /* for a new connection */
	struct http_reply reply;
	char *redirect; /* the URL that the reply points to, or NULL */
	bool sent; /* the server may have seen it */

	/* While it is under way. */
	CURLM *multi;
	CURL *easy;
	struct http_connection *connection;
	struct curl_slist *header_lines;
	struct curl_slist *addresses;
	int socket_error;
	char detail[CURL_ERROR_SIZE];

	/* All of this is counted as the server's memory. */
	char *body;
	size_t body_length;
	size_t body_capacity;
	size_t body_max_bytes;
	char *headers;
	size_t header_bytes;
	unsigned int header_count;
	bool headers_ended;
	bool compressed;
};

struct http_transfer_plan {
	CURLM *multi;
	struct http_connection *connection; /* which the transfer takes over */
	const struct http_request *request;
	CURLU *url; /* in place of the request's */
	X509_STORE *trusted; /* for HTTPS */
	uint64_t connecting_ms; /* after which it fails with HTTP_CONNECT, or 0 */
};

/* What the plan points to must last until it ends. False if it has failed already. */
bool http_transfer_begin(struct http_transfer *transfer, const struct http_transfer_plan *plan);

struct http_transfer *http_transfer_of(CURL *easy);

/* With what libcurl gave. It then has its `reply`. */
void http_transfer_end(struct http_transfer *transfer, CURLcode result);

/* Breaks it off if it is under way, frees its reply, and leaves it zeroed. */
void http_transfer_clear(struct http_transfer *transfer);
