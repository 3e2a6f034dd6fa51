#include "control/transport/exchange.h"

#include <unistd.h>

#include "control/host/descriptors.h"
#include "control/transport/endpoint.h"
#include "control/transport/tls.h"
#include "dataplane/runtime/log.h"

/* Left for scripts' files, devices and DNS. */
#define SPARE_DESCRIPTORS 128

/* Bytes not yet acknowledged. Once all together pass their limit, each has only its share. */
#define BACKLOG_MAX (16 << 20)
#define BACKLOG_MAX_FOR_NEW_CALLS (4 << 20) /* the rest is kept for those that are up */
#define BACKLOG_SHARE (32 << 10)
#define ALL_BACKLOGS_MAX (128 << 20)

#define DEPARTURES_IN_TURN 256

/* A peer that does not take its responses has to wait. We always read, or both might. */
static const size_t throttles[STANDINGS] = {
	[STANDING_STRANGER] = 0,
	[STANDING_KNOWN] = 1 << 20,
	[STANDING_CALLED] = SIZE_MAX,
};

static struct peer *peer_of(struct connection *connection)
{
	return container_of(connection, struct peer, connection);
}

static bool starts_with(const struct outgoing *message, const char *start)
{
	return message->length >= strlen(start) && memcmp(message->text, start, strlen(start)) == 0;
}

static bool is_response(const struct outgoing *message)
{
	return starts_with(message, "SIP/2.0 ");
}

/* Not an ACK, a response or a pong. */
static bool awaits_answer(const struct outgoing *message)
{
	return !is_response(message) && !starts_with(message, "ACK ") &&
	       !starts_with(message, "\r");
}

/* Anybody may draw a refusal, or an answer to OPTIONS. */
static bool shows_acceptance(const struct outgoing *message)
{
	static const char options[] = " OPTIONS\r\n";

	if (starts_with(message, "SIP/2.0 2"))
		return message->path.party ||
		       !memmem(message->text, message->length, options, strlen(options));
	return !is_response(message) || starts_with(message, "SIP/2.0 1");
}

static bool peer_has_room(const struct peer *peer)
{
	return delivery_has_room(&peer->exchange->delivery, peer->lcore,
				 peer->standing == STANDING_STRANGER);
}

static bool has_room(struct connection *connection)
{
	struct peer *peer = peer_of(connection);

	if (peer_has_room(peer))
		return true;

	TAILQ_INSERT_TAIL(&peer->exchange->waiting, peer, waiting);
	peer->is_waiting = true;
	peer->exchange->activity++;
	return false;
}

static void stop_waiting(struct peer *peer)
{
	if (peer->is_waiting)
		TAILQ_REMOVE(&peer->exchange->waiting, peer, waiting);
	peer->is_waiting = false;
}

static void received(struct connection *connection, struct sip_text message)
{
	struct peer *peer = peer_of(connection);

	peers_touch(&peer->exchange->peers, peer, peer->standing);
	delivery_post(&peer->exchange->delivery, peer->lcore, &peer->path, message, false);
	peer->exchange->activity++;
}

/* Takes over the message. */
static void give_up(struct exchange *exchange, struct outgoing *message, const char *cause,
		    const char *detail)
{
	const struct sip_path *path = &message->path;

	if (!awaits_answer(message) || exchange->closing) {
		free(message);
		return;
	}

	complain(&exchange->failures, uv_now(exchange->loop),
		 "cannot send to %s%s%s%s over %s: %s%s", sip_path_text(path).text,
		 message->name[0] ? " (" : "", message->name, message->name[0] ? ")" : "",
		 sip_transport_name(path->transport),
		 strcmp(cause, "Bad Certificate") == 0 ? "its certificate is refused: " : "",
		 detail);

	/* Past this, the request is left to its timer. */
	if (exchange->backlog > 2UL * ALL_BACKLOGS_MAX) {
		free(message);
		return;
	}

	message->cause = cause;
	exchange->backlog += outgoing_bytes(message);
	exchange->activity++;
	STAILQ_INSERT_TAIL(&exchange->undelivered, message, link);
}

static struct outgoing *take_first(struct outgoings *queue)
{
	struct outgoing *message = STAILQ_FIRST(queue);

	if (message)
		STAILQ_REMOVE_HEAD(queue, link);
	return message;
}

static void ended(struct connection *connection, const struct connection_end *end,
		  struct outgoings *undelivered)
{
	struct peer *peer = peer_of(connection);
	struct exchange *exchange = peer->exchange;

	stop_waiting(peer);
	peers_remove(&exchange->peers, peer);
	if (end->in_tls && peer->standing == STANDING_STRANGER)
		complain(&exchange->refusals, uv_now(exchange->loop), "TLS with %s failed: %s",
			 net_address_text(&peer->path.remote).text, end->detail);

	/* A peer that has restarted, or closed an idle connection, shows it only when we write. */
	for (struct outgoing *message; (message = take_first(undelivered));) {
		if (end->by_peer && !message->repeated && message->path.listening_port) {
			message->repeated = true;
			exchange->activity++;
			STAILQ_INSERT_TAIL(&exchange->repeats, message, link);
		} else {
			give_up(exchange, message, end->cause, end->detail);
		}
	}
}

static void release(struct connection *connection)
{
	free(peer_of(connection));
}

static const struct connection_hooks hooks = {has_room, received, ended, release};

/* In turn, but for those that a group has to itself. */
static unsigned int choose_lcore(struct exchange *exchange)
{
	const struct roster_plan *plan = &exchange->site->roster.plan;

	for (unsigned int i = 0; i < plan->lcores; i++) {
		exchange->next_lcore = (exchange->next_lcore + 1) % plan->lcores;
		if (!(plan->exclusive_lcores >> exchange->next_lcore & 1))
			break;
	}
	return exchange->next_lcore;
}

static bool make_room(struct exchange *exchange, enum standing standing,
		      const struct net_address *remote)
{
	struct peer *victim;

	if (!peers_make_room(&exchange->peers, standing, remote, &victim))
		return false;
	if (victim)
		connection_close(&victim->connection, "there are too many connections");
	return true;
}

/* Takes over the socket. `first` is the message that we open it for, or NULL if the peer did. */
static struct peer *add_peer(struct exchange *exchange, int socket, const struct sip_path *path,
			     enum standing standing, const struct outgoing *first)
{
	const char *name = first ? first->name : "";
	struct peer *peer = calloc(1, sizeof(*peer) + strlen(name) + 1);
	struct connection_plan plan = {exchange->loop, &hooks, &exchange->backlog,
				       socket,         NULL,   first};

	if (peer && path->transport == SIP_TLS) {
		exchange->tls = exchange->tls ?: tls_default_context();
		memcpy(peer->name, name, strlen(name) + 1);
		peer->verified = first && !first->unverified;
		plan.session =
			first ? tls_connect_sip(exchange->tls, socket, peer->name, peer->verified)
			      : tls_accept(exchange->tls, socket);
	}

	if (!peer || (path->transport == SIP_TLS && !plan.session) ||
	    connection_init(&peer->connection, &plan) < 0) {
		SSL_free(plan.session);
		free(peer);
		close(socket);
		return NULL;
	}

	peer->exchange = exchange;
	peer->path = *path;
	peer->lcore = choose_lcore(exchange);
	peer->standing = standing;
	peer->connection.throttle = throttles[standing];
	peers_add(&exchange->peers, peer);
	return peer;
}

void exchange_accept(struct exchange *exchange, int socket, const struct sip_path *path)
{
	if (make_room(exchange, STANDING_STRANGER, &path->remote)) {
		add_peer(exchange, socket, path, STANDING_STRANGER, NULL);
		return;
	}

	complain(&exchange->refusals, uv_now(exchange->loop),
		 "a connection from %s is refused: there are too many",
		 net_address_text(&path->remote).text);
	close(socket);
}

/* A socket, or a negative errno. */
static int begin_connecting(const struct exchange *exchange, const struct sip_path *path)
{
	const struct network *network = &exchange->site->network;
	const struct net_local *local = &network->locals[path->local];
	union socket_address from = socket_address_of(&local->address, 0);
	union socket_address to = socket_address_of(&path->remote, path->remote_port);

	if (!network_next_hop(network, local->port, &path->remote))
		return -ENETUNREACH;

	int socket = netns_socket(exchange->netns, to.any.sa_family);

	if (socket < 0 || (bind(socket, &from.any, sizeof(from)) == 0 &&
			   (connect(socket, &to.any, sizeof(to)) == 0 || errno == EINPROGRESS)))
		return socket;

	int error = errno;

	close(socket);
	return -error;
}

/* If this gives NULL, it has taken over the message. */
static struct peer *open_for(struct exchange *exchange, struct outgoing *message)
{
	enum standing standing = is_response(message) ? STANDING_STRANGER : STANDING_CALLED;
	struct sip_path path = {
		.remote = message->path.remote,
		.remote_port = message->path.listening_port,
		.local = message->path.local,
		.transport = message->path.transport,
	};

	if (path.remote_port == 0) {
		give_up(exchange, message, "No Connection", "its connection has closed");
		return NULL;
	}

	int socket = make_room(exchange, standing, &path.remote) ? begin_connecting(exchange, &path)
								 : -EMFILE;
	struct peer *peer =
		socket < 0 ? NULL : add_peer(exchange, socket, &path, standing, message);

	if (!peer)
		give_up(exchange, message, "Connection Failed",
			socket < 0 ? strerror(-socket) : "no session can be set up");
	return peer;
}

static struct peer *find_for(const struct exchange *exchange, const struct outgoing *message)
{
	const struct sip_path *path = &message->path;
	bool must_verify = path->transport == SIP_TLS && path->initial && !message->unverified;
	struct peer_wish wish = {path, path->remote_port, must_verify ? message->name : NULL,
				 is_response(message)};
	struct peer *peer = peers_find(&exchange->peers, &wish);

	wish.port = path->listening_port;
	return peer ?: peers_find(&exchange->peers, &wish);
}

static size_t backlog_limit(const struct exchange *exchange, const struct outgoing *message)
{
	if (exchange->backlog > ALL_BACKLOGS_MAX)
		return BACKLOG_SHARE;
	return message->path.initial && starts_with(message, "INVITE ") ? BACKLOG_MAX_FOR_NEW_CALLS
									: BACKLOG_MAX;
}

/* Takes over the message. Gives the peer whose connection is to be flushed, or NULL. */
static struct peer *dispatch(struct exchange *exchange, struct outgoing *message)
{
	struct peer *peer = find_for(exchange, message) ?: open_for(exchange, message);

	if (!peer)
		return NULL;

	if (peer->connection.backlog > backlog_limit(exchange, message)) {
		give_up(exchange, message, "Connection Congested", "too much waits to be sent");
		return NULL;
	}

	bool promoted = peer->standing == STANDING_STRANGER && shows_acceptance(message);

	peers_touch(&exchange->peers, peer, promoted ? STANDING_KNOWN : peer->standing);
	peer->connection.throttle = throttles[peer->standing];
	connection_queue(&peer->connection, message);
	return peer;
}

/* As a certificate has it: no brackets and no final dot. With none, it must have the address. */
static struct sip_text plain_name(const struct sip_departure *departure, struct net_text *address)
{
	struct sip_text name = {departure->text, departure->name_length};

	if (departure->path.transport != SIP_TLS)
		return sip_text_of("");
	if (name.length > 2 && name.at[0] == '[')
		return (struct sip_text){name.at + 1, name.length - 2};
	if (name.length > 0)
		return (struct sip_text){name.at, name.length - (name.at[name.length - 1] == '.')};

	*address = net_address_text(&departure->path.remote);
	return sip_text_of(address->text);
}

static struct outgoing *take_departure(struct exchange *exchange, unsigned int lcore)
{
	struct sip_departure departure;
	struct net_text address;

	if (!sip_conduit_take_departure(&exchange->site->sip.conduit, lcore, &departure))
		return NULL;

	struct outgoing *message = outgoing_create(
		(struct sip_text){departure.text + departure.name_length, departure.length},
		plain_name(&departure, &address));

	if (message) {
		message->path = departure.path;
		message->unverified = departure.unverified;
	}
	exchange->activity++;
	return message;
}

/* All are queued first, so that a connection's messages share a write. */
static void send_departures(struct exchange *exchange, unsigned int lcore)
{
	struct peer *written[DEPARTURES_IN_TURN];
	unsigned int count = 0;
	struct outgoing *message;

	for (int i = 0;
	     i < DEPARTURES_IN_TURN &&
	     (message = take_first(&exchange->repeats) ?: take_departure(exchange, lcore));
	     i++) {
		struct peer *peer = dispatch(exchange, message);

		if (peer)
			written[count++] = peer;
	}

	for (unsigned int i = 0; i < count; i++)
		connection_flush(&written[i]->connection);
}

static void hand_back(struct exchange *exchange)
{
	unsigned int lcore = exchange->site->sip.plan.clerk;
	char buffer[SIP_MESSAGE_MAX];

	while (!STAILQ_EMPTY(&exchange->undelivered) &&
	       delivery_has_room(&exchange->delivery, lcore, false)) {
		struct outgoing *message = take_first(&exchange->undelivered);
		struct sip_writer out = SIP_WRITER(buffer);

		framer_put_refusal(&out, (struct sip_text){message->text, message->length},
				   message->cause);
		exchange->activity++;
		delivery_post(&exchange->delivery, lcore, &message->path, sip_written(&out), true);
		exchange->backlog -= outgoing_bytes(message);
		free(message);
	}
}

/* One that runs out of room again goes to the back. */
static void resume_waiting(struct exchange *exchange)
{
	struct peer *last = TAILQ_LAST(&exchange->waiting, peer_queue);

	for (struct peer *peer = TAILQ_FIRST(&exchange->waiting), *next; peer; peer = next) {
		next = peer == last ? NULL : TAILQ_NEXT(peer, waiting);
		if (peer_has_room(peer)) {
			stop_waiting(peer);
			connection_resume(&peer->connection);
		}
	}
}

void exchange_poll(struct exchange *exchange)
{
	for (unsigned int lcore = 0; lcore < exchange->site->sip.plan.lcores; lcore++)
		send_departures(exchange, lcore);
	hand_back(exchange);
	resume_waiting(exchange);

	/* No ring would tell of these. */
	if (!TAILQ_EMPTY(&exchange->waiting) || !STAILQ_EMPTY(&exchange->undelivered))
		exchange->activity++;
}

bool exchange_has_mail(const struct exchange *exchange)
{
	const struct sip_site *sip = &exchange->site->sip;

	for (unsigned int lcore = 0; lcore < sip->plan.lcores; lcore++)
		if (mailbox_count(&sip->conduit.departures, lcore) > 0)
			return true;
	return false;
}

bool exchange_is_settled(struct exchange *exchange)
{
	for (int standing = 0; standing < STANDINGS; standing++)
		for (struct peer *peer = TAILQ_FIRST(&exchange->peers.by_use[standing]); peer;
		     peer = TAILQ_NEXT(peer, by_use))
			if (!connection_is_settled(&peer->connection))
				return false;
	return STAILQ_EMPTY(&exchange->repeats) && !exchange_has_mail(exchange);
}

static uint32_t connections_allowed(void)
{
	uint32_t limit = descriptors_limit();

	return RTE_MIN(limit - RTE_MIN(limit, SPARE_DESCRIPTORS + limit / 16), (uint32_t)PEERS_MAX);
}

void exchange_init(struct exchange *exchange, uv_loop_t *loop, const struct engine *engine,
		   const struct netns *netns, SSL_CTX *tls)
{
	exchange->loop = loop;
	exchange->site = &engine->site;
	exchange->delivery.site = &engine->site;
	exchange->netns = netns;
	exchange->tls = tls;
	exchange->failures.log = &engine->site.roster.logs[LOG_ERROR];
	exchange->refusals.log = exchange->failures.log;
	TAILQ_INIT(&exchange->waiting);
	STAILQ_INIT(&exchange->repeats);
	STAILQ_INIT(&exchange->undelivered);
	peers_init(&exchange->peers, connections_allowed(), &engine->site.key);
}

void exchange_close(struct exchange *exchange)
{
	exchange->closing = true;
	for (struct peer *peer; (peer = peers_any(&exchange->peers));)
		connection_close(&peer->connection, "Ringway is stopping");

	STAILQ_CONCAT(&exchange->undelivered, &exchange->repeats);
	for (struct outgoing *message; (message = take_first(&exchange->undelivered));)
		free(message);

	SSL_CTX_free(exchange->tls);
	exchange->tls = NULL;
}
