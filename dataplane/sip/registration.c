#include "dataplane/sip/registration.h"

#include "dataplane/sip/locate.h"
#include "dataplane/sip/report.h"
#include "dataplane/sip/standing.h"
#include "dataplane/sip/uri.h"

#define PATIENCE_MS 8000
#define FAREWELL_MS 2000

#define BACKOFF_LEAST_S 2U
#define BACKOFF_MOST_S 60U

/* Carriers ban an address that keeps giving a wrong password. */
#define REFUSED_RETRY_S 300

#define REFRESH_MARGIN_S 60U
#define EXPIRES_MOST_S 86400U

static const struct sip_party *trunk_of(const struct sip_registration *registration)
{
	return sip_directory_party(registration->exchange.sip->directory, registration->party);
}

/* `line` tells us, of several accounts with one carrier, which a call is for. */
static void put_contact_uri(struct sip_writer *out, const struct sip_registration *registration,
			    const struct sip_path *path)
{
	const struct sip_trunk *trunk = trunk_of(registration)->trunk;

	sip_put_own_uri(out, registration->exchange.sip, path, trunk->user);
	sip_put(out, ";line=");
	sip_put_user(out, trunk->account.name);
}

static int send_register(struct sip_registration *registration, struct sip_path path,
			 uint32_t seconds)
{
	char buffer[SIP_URI_MAX + 256];
	struct sip_writer out = SIP_WRITER(buffer);

	sip_put(&out, "Contact: <");
	put_contact_uri(&out, registration, &path);
	sip_put(&out, ">\r\nExpires: ");
	sip_put_number(&out, seconds);
	sip_put(&out, "\r\n");
	sip_put_capabilities(&out, registration->exchange.sip);
	return sip_exchange_send(&registration->exchange, SIP_REGISTER, &path, sip_written(&out),
				 seconds > 0 ? PATIENCE_MS : FAREWELL_MS);
}

static bool try_next_hop(struct sip_registration *registration)
{
	const struct sip_party *trunk = trunk_of(registration);
	struct sip_path path = {.transport = trunk->trunk->transport, .party = trunk->id};
	struct sip_hops hops;

	sip_read_hops(trunk->trunk_standing, &hops);
	return sip_take_hop(registration->exchange.sip, &hops, &registration->tried, &path) &&
	       send_register(registration, path, registration->asked_s) == 0;
}

static void renew(struct timer *timer)
{
	sip_registration_renew(container_of(timer, struct sip_registration, timer));
}

static void conclude(struct sip_registration *registration, uint16_t status, uint64_t again_ms)
{
	struct sip *sip = registration->exchange.sip;
	const char *name = trunk_of(registration)->account->name;

	if (status == 200 && registration->reported_status != status)
		sip_report(sip, "trunk %s: registered with %s", name,
			   sip_path_text(&registration->exchange.path).text);
	else if (status == SIP_UNREACHABLE && registration->reported_status != status)
		sip_report(sip, "trunk %s: cannot register: no host of it can be reached", name);
	else if (registration->reported_status != status)
		sip_report(sip, "trunk %s: cannot register: %u %s%s", name, status,
			   sip_reason(status),
			   status == 401 || status == 407 ? "; check its user and password" : "");

	registration->reported_status = status;
	registration->registered = status == 200;
	runtime_start_timer(sip->runtime, &registration->timer, again_ms, renew);
	registration->changed(registration);
}

static void back_off(struct sip_registration *registration, uint16_t status, uint32_t least_s)
{
	registration->backoff_s =
		RTE_MIN(RTE_MAX(2 * registration->backoff_s, BACKOFF_LEAST_S), BACKOFF_MOST_S);
	conclude(registration, status, RTE_MAX(registration->backoff_s, least_s) * 1000ULL);
}

/* The response lists all of the account's contacts. A proxy may have changed the host in ours. */
static uint32_t granted_s(const struct sip_registration *registration,
			  const struct sip_message *response)
{
	struct sip_header_cursor cursor = sip_headers_begin(response->head);
	char buffer[SIP_URI_MAX];
	struct sip_writer ours = SIP_WRITER(buffer);
	uint32_t seconds = registration->asked_s;
	uint32_t least = UINT32_MAX;

	put_contact_uri(&ours, registration, &registration->exchange.path);
	sip_read_number(sip_header_value(response->head, "Expires"), &seconds);
	for (struct sip_text list, contact; sip_headers_find(&cursor, "Contact", &list);) {
		while (sip_list_next(&list, &contact)) {
			uint32_t its = seconds;

			sip_read_number(sip_address_parameter(contact, "expires"), &its);
			if (memmem(contact.at, contact.length, ours.start,
				   sip_written(&ours).length))
				return its;
			least = RTE_MIN(least, its ?: least);
		}
	}
	return RTE_MIN(least, seconds);
}

static void accepted(struct sip_registration *registration, const struct sip_message *response)
{
	uint32_t seconds = RTE_MIN(granted_s(registration, response), EXPIRES_MOST_S);

	registration->backoff_s = 0;
	seconds -= RTE_MIN(seconds / 2, REFRESH_MARGIN_S);
	conclude(registration, 200, RTE_MAX(seconds, BACKOFF_LEAST_S) * 1000ULL);
}

static bool ask_for_longer(struct sip_registration *registration,
			   const struct sip_message *response)
{
	uint32_t least_s = 0;

	sip_read_number(sip_header_value(response->head, "Min-Expires"), &least_s);
	if (least_s <= registration->asked_s || least_s > EXPIRES_MOST_S)
		return false;

	registration->asked_s = least_s;
	return send_register(registration, registration->exchange.path, least_s) == 0;
}

static void answered(struct sip_exchange *exchange, const struct sip_message *response)
{
	struct sip_registration *registration = exchange->owner;
	uint16_t status = response ? response->status : 408;
	uint32_t wait_s = response ? sip_message_retry_after_s(response) : 0;

	if (registration->leaving) {
		registration->registered = false;
		registration->changed(registration);
	} else if (status < 300) {
		accepted(registration, response);
	} else if (status == 408 || status / 100 == 5) {
		if (!try_next_hop(registration))
			back_off(registration, status, wait_s);
	} else if (status == 401 || status == 403 || status == 407) {
		conclude(registration, status, REFUSED_RETRY_S * 1000ULL);
	} else if (status != 423 || !ask_for_longer(registration, response)) {
		back_off(registration, status, wait_s);
	}
}

void sip_registration_init(struct sip_registration *registration, struct sip *sip, uint32_t party,
			   void (*changed)(struct sip_registration *registration))
{
	*registration = (struct sip_registration){
		.exchange = {.sip = sip, .owner = registration, .answered = answered},
		.party = party};
	registration->asked_s = trunk_of(registration)->trunk->register_s;
	registration->changed = changed;
}

void sip_registration_renew(struct sip_registration *registration)
{
	if (registration->asked_s == 0 || registration->exchange.transaction)
		return;

	timer_stop(registration->exchange.sip->runtime->timers, &registration->timer);
	registration->tried = 0;
	if (!try_next_hop(registration))
		back_off(registration, SIP_UNREACHABLE, 0);
}

bool sip_registration_leave(struct sip_registration *registration)
{
	sip_registration_fini(registration);
	registration->leaving = true;
	return registration->registered &&
	       send_register(registration, registration->exchange.path, 0) == 0;
}

void sip_registration_fini(struct sip_registration *registration)
{
	timer_stop(registration->exchange.sip->runtime->timers, &registration->timer);
	sip_exchange_stop(&registration->exchange);
}
