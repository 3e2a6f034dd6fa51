#include "control/sql/postgres_link.h"

#include <openssl/ssl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

/* How soon a task that has been abandoned is noticed. */
#define SLICE_MS 50

/* For each of a server's addresses to accept the connection, unless queries have little time. */
#define NEXT_ADDRESS_MS 2000U

/* libpq takes in a whole row, which may be a gigabyte, before it shows any of it. */
#define ROW_BYTES_MAX (4 * SQL_BYTES_MAX)

static const struct {
	const char *prefix; /* of an SQLSTATE */
	enum sql_code code;
} codes[] = {
	{"23", SQL_CONSTRAINT},     {"40", SQL_BUSY},        {"55P03", SQL_BUSY},
	{"57014", SQL_TIMEOUT},     {"54", SQL_TOO_LARGE},   {"08", SQL_LOST},
	{"57", SQL_LOST},           {"53", SQL_UNAVAILABLE}, {"58", SQL_UNAVAILABLE},
	{"25006", SQL_UNAVAILABLE},
};

void postgres_disconnect(PGconn **link)
{
	PQfinish(*link);
	*link = NULL;
}

/* libpq's own messages go on with advice. */
static bool fail_with_line(struct sql_task *task, enum sql_code code, const char *message)
{
	return sql_task_fail(task, code, "%.*s", (int)strcspn(message, "\n"), message);
}

bool postgres_fail(PGconn **link, struct sql_task *task, const PGresult *result)
{
	const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
	enum sql_code code = SQL_QUERY;

	if (!state) {
		fail_with_line(task, SQL_LOST, PQerrorMessage(*link));
		postgres_disconnect(link);
		return false;
	}

	for (size_t i = RTE_DIM(codes); i-- > 0;)
		if (strncmp(state, codes[i].prefix, strlen(codes[i].prefix)) == 0)
			code = codes[i].code;
	return fail_with_line(task, code,
			      PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY) ?: state);
}

static bool is_ready(const PGconn *link, short events, int timeout_ms)
{
	return poll(&(struct pollfd){.fd = PQsocket(link), .events = events}, 1, timeout_ms) > 0;
}

/* libpq may leave the end of a TLS record over 8 KiB with OpenSSL, where no poll sees it. */
static bool has_decrypted_bytes(PGconn *link)
{
	const SSL *session = PQsslStruct(link, "OpenSSL");

	return session && SSL_pending(session) > 0;
}

/* False once the task is overdue. */
static bool await_socket(PGconn *link, const struct sql_task *task, short events)
{
	while (!sql_task_is_overdue(task))
		if ((events & POLLIN && has_decrypted_bytes(link)) ||
		    is_ready(link, events, SLICE_MS))
			return true;
	return false;
}

PGresult *postgres_await(PGconn **link, struct sql_task *task)
{
	size_t taken = 0;

	while (*link && PQisBusy(*link)) {
		int unsent = PQflush(*link);
		int waiting = 0;

		if (unsent >= 0 && !await_socket(*link, task, unsent ? POLLIN | POLLOUT : POLLIN)) {
			sql_task_time_out(task);
			postgres_disconnect(link);
		} else if (taken > ROW_BYTES_MAX) {
			sql_task_fail(task, SQL_TOO_LARGE, "a row takes more than %d KiB",
				      SQL_BYTES_MAX >> 10);
			postgres_disconnect(link);
		} else if (unsent < 0 || ioctl(PQsocket(*link), FIONREAD, &waiting) < 0 ||
			   !PQconsumeInput(*link)) {
			postgres_fail(link, task, NULL);
		}

		/* libpq may have read only this much of it. */
		taken += RTE_MIN(waiting, SQL_BYTES_MAX / 4);
	}
	return *link ? PQgetResult(*link) : NULL;
}

bool postgres_command(PGconn **link, struct sql_task *task, const char *text)
{
	bool done = PQsendQuery(*link, text) || postgres_fail(link, task, NULL);

	for (PGresult *result; (result = postgres_await(link, task)); PQclear(result))
		if (done && PQresultStatus(result) == PGRES_FATAL_ERROR)
			done = postgres_fail(link, task, result);
	return done && *link;
}

static void ignore_notice(void *context __rte_unused, const PGresult *notice __rte_unused)
{
}

static PGconn *dial(const struct config_database *database)
{
	/* The URL overrides what comes before it. Probes find a server that has vanished. */
	const char *const keys[] = {"fallback_application_name",
				    "keepalives_idle",
				    "keepalives_interval",
				    "keepalives_count",
				    "dbname",
				    "client_encoding",
				    "password",
				    NULL};
	const char *const values[] = {"ringway",          "30", "10", "3", database->url, "UTF8",
				      database->password, NULL};

	return PQconnectStartParams(keys, values, true);
}

/* libpq lists every address that it has tried, and it got furthest with the last. */
static const char *last_attempt(const char *message)
{
	for (const char *next; (next = strstr(message, "\nconnection to server "));)
		message = next + 1;
	return message;
}

/*
 * When it is polled, libpq ignores connect_timeout, and leaves an address only if that fails. So a
 * silent one is made to. Gives whether it was.
 */
static bool give_up_on_silence(PGconn *link, const struct sql_task *task, uint32_t patience_ms)
{
	uint64_t due_ns = clock_system_ns(CLOCK_MONOTONIC) + patience_ms * NS_PER_MS;

	while (PQstatus(link) == CONNECTION_STARTED && !sql_task_is_overdue(task) &&
	       !is_ready(link, POLLOUT, SLICE_MS))
		if (clock_system_ns(CLOCK_MONOTONIC) >= due_ns)
			return shutdown(PQsocket(link), SHUT_RDWR) == 0;
	return false;
}

static bool shake_hands(PGconn *link, struct sql_task *task, uint32_t patience_ms)
{
	PostgresPollingStatusType status =
		PQstatus(link) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;

	PQsetNoticeReceiver(link, ignore_notice, NULL);
	while (status != PGRES_POLLING_OK) {
		if (status == PGRES_POLLING_FAILED)
			return fail_with_line(task, SQL_UNAVAILABLE,
					      last_attempt(PQerrorMessage(link)));

		bool silent = give_up_on_silence(link, task, patience_ms);

		if (!await_socket(link, task, status == PGRES_POLLING_READING ? POLLIN : POLLOUT))
			return false;
		status = PQconnectPoll(link);

		/* The task stays unfinished, and is begun again while it has time. */
		if (silent && status == PGRES_POLLING_FAILED)
			return false;
	}
	return PQsetnonblocking(link, true) == 0;
}

/* The server, too, then gives up on what nobody waits for. */
static bool set_up(PGconn **link, const struct config_database *database, struct sql_task *task)
{
	struct sql_task trial = {.deadline_ns = task->deadline_ns};
	char text[256];

	snprintf(text, sizeof(text),
		 "SET statement_timeout = %u; SET idle_in_transaction_session_timeout = %u;"
		 "SET standard_conforming_strings = on; SET DateStyle = ISO;"
		 "SET extra_float_digits = 3",
		 database->timeout_ms, database->timeout_ms);

	bool done = postgres_command(link, &trial, text);

	if (!done && trial.code != SQL_TIMEOUT)
		sql_task_fail(task, SQL_UNAVAILABLE, "%s", trial.answer ? trial.answer->data : "");
	free(trial.answer);
	return done;
}

bool postgres_connect(PGconn **link, const struct config_database *database, struct sql_task *task)
{
	/* An idle connection hears nothing but the server's farewell. */
	if (*link && !is_ready(*link, POLLIN, 0))
		return true;

	postgres_disconnect(link);

	/* libpq's own complaint would quote it, with any password. */
	if (!databases_url_is_valid(database->url))
		return sql_task_fail(task, SQL_QUERY, "the database's URL is not valid");

	*link = dial(database);
	if (shake_hands(*link, task, RTE_MIN(database->timeout_ms / 2, NEXT_ADDRESS_MS)) &&
	    set_up(link, database, task))
		return true;

	postgres_disconnect(link);
	return false;
}
