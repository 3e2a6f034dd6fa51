#include "dataplane/sip/target.h"

#include "dataplane/sip/compose.h"
#include "dataplane/sip/nat.h"
#include "dataplane/sip/trunk.h"

static void clear(struct sip_target *target)
{
	memset(target, 0, offsetof(struct sip_target, called));
	target->called[0] = target->uri[0] = target->replaces[0] = '\0';
}

/* For the target's arrays. False if it does not fit. */
static bool keep(char *kept, struct sip_text text)
{
	if (text.length <= SIP_URI_MAX)
		*(char *)mempcpy(kept, text.at, text.length) = '\0';
	return text.length <= SIP_URI_MAX;
}

static void aim_at_uri(const struct sip *sip, const struct sip_uri *uri, struct sip_text text,
		       struct sip_target *target)
{
	struct sip_writer out = {target->uri, target->uri, target->uri + SIP_URI_MAX, false};

	sip_put_request_uri(&out, text);
	*out.at = '\0';
	keep(target->called, sip_text_of(uri->user));
	target->path.transport = uri->transport;
	target->inward = sip_find_own(sip->net->network, &uri->endpoint.address) >= 0;
	if (!net_address_is_none(&uri->endpoint.address) &&
	    !sip_route(sip, &uri->endpoint.address, uri->endpoint.port, &target->path))
		target->refusal = SIP_UNREACHABLE;
}

static bool aim_at_ourselves(const struct sip *sip, const char *number, struct sip_target *target)
{
	struct sip_writer uri = {target->uri, target->uri, target->uri + SIP_URI_MAX, false};

	target->path = (struct sip_path){
		.remote = *net_local_address(sip->net, 0),
		.remote_port = sip->site->plan.port,
	};
	target->inward = true;
	sip_put_own_uri(&uri, sip, &target->path, number);
	*uri.at = '\0';
	return !uri.overflowed && keep(target->called, sip_text_of(number));
}

static bool aim_at_trunk(const struct sip_party *trunk, struct sip_text number,
			 struct sip_target *target)
{
	target->path.party = trunk->id;
	return number.length > 0 && number.length <= SIP_NAME_MAX && keep(target->called, number);
}

/* A phone that has restarted is registered twice for a while, and must ring once. */
static bool is_repeated(const struct sip_bindings *bindings, uint32_t index)
{
	const struct sip_path *path = &bindings->items[index].path;

	for (const struct sip_binding *newer = bindings->items; newer < bindings->items + index;
	     newer++)
		if (newer->path.remote_port == path->remote_port &&
		    newer->call_hash != bindings->items[index].call_hash && newer->direct &&
		    net_address_equal(&newer->path.remote, &path->remote))
			return true;
	return false;
}

static bool aim_at_phone(const struct sip *sip, const struct sip_party *user, uint32_t first,
			 struct sip_target *target)
{
	struct sip_bindings bindings;

	sip_read_bindings(user->user_standing, sip->runtime->clock.now_ms, &bindings);
	while (first < bindings.count && is_repeated(&bindings, first))
		first++;
	if (first >= bindings.count)
		return false;

	target->phone = first;
	target->path = bindings.items[first].path;
	keep(target->uri, sip_uri_without_headers(sip_text_of(bindings.items[first].contact)));
	return true;
}

static bool aim_within(const struct sip *sip, const char *number, struct sip_target *target)
{
	const struct sip_party *user = sip_directory_user(sip->directory, number);

	if (!user)
		return aim_at_ourselves(sip, number, target);

	if (!aim_at_phone(sip, user, 0, target)) {
		target->refusal = SIP_UNREGISTERED;
		target->path.party = user->id;
	}
	return keep(target->called, sip_text_of(number));
}

bool sip_target_next_phone(const struct sip *sip, struct sip_target *target)
{
	const struct sip_party *party = sip_party_of(sip, &target->path);

	return party->user_standing && aim_at_phone(sip, party, target->phone + 1, target);
}

static int read_uri(struct sip *sip, struct sip_text text, struct sip_target *target)
{
	size_t mark = sip_arena_enter(&sip->arena);
	struct sip_uri uri;
	int error = sip_uri_parse(&uri, text) < 0 || uri.names_other_method ? -EINVAL : 0;

	if (error == 0) {
		aim_at_uri(sip, &uri, text, target);
		keep(target->replaces, sip_text_of(uri.replaces));
	}
	sip_arena_leave(&sip->arena, mark);
	return error;
}

int sip_target_read(struct sip *sip, const char *text, struct sip_target *target)
{
	const char *sign = strrchr(text, '@');

	clear(target);
	if (strchr(text, ':'))
		return read_uri(sip, sip_text_of(text), target);
	if (!sign || sip_directory_user(sip->directory, text))
		return aim_within(sip, text, target) ? 0 : -EINVAL;

	const struct sip_party *trunk = sip_directory_trunk(sip->directory, sign + 1);

	if (!trunk)
		return -ENOENT;
	return aim_at_trunk(trunk, sip_text_between(text, sign), target) ? 0 : -EINVAL;
}

void sip_put_number_for(struct sip_writer *out, const struct sip *sip, const struct sip_path *peer,
			const char *number)
{
	const struct sip_party *party = sip_party_of(sip, peer);
	struct net_endpoint site = {peer->remote, peer->transport == SIP_UDP
							  ? peer->remote_port
							  : peer->listening_port};

	if (party->user_standing || sip_find_own(sip->net->network, &peer->remote) >= 0) {
		sip_put_own_uri(out, sip, peer, number);
	} else if (party->trunk) {
		sip_put_trunk_uri(out, party->trunk, number, peer);
	} else {
		sip_put_uri_start(out, number);
		sip_put(out, net_endpoint_text(&site).text);
		sip_put_transport_parameter(out, peer->transport);
	}
}

static bool matches(const char *pattern, const char *number)
{
	size_t length = strlen(pattern);

	return length > 0 && pattern[length - 1] == '*' ? strncmp(pattern, number, length - 1) == 0
							: strcmp(pattern, number) == 0;
}

static bool allows_host(const struct sip_allowances *allowances, const struct net_address *host)
{
	for (uint32_t i = 0; i < allowances->count; i++)
		if (!allowances->items[i].number &&
		    net_prefix_contains(&allowances->items[i].network, host))
			return true;
	return false;
}

static const struct sip_allowance *find_allowance(const struct sip_allowances *allowances,
						  const char *number)
{
	for (uint32_t i = 0; i < allowances->count && number[0]; i++)
		if (allowances->items[i].number && matches(allowances->items[i].number, number))
			return &allowances->items[i];
	return NULL;
}

static bool is_another_host_of(const struct sip *sip, const struct sip_path *peer,
			       const struct net_address *host)
{
	const struct sip_party *party = sip_party_of(sip, peer);

	if (party->account)
		return party->trunk && sip_trunk_has_address(party, host);
	return net_address_equal(host, &peer->remote) || sip_directory_lists(sip->directory, host);
}

static bool names_trunk(const struct sip_party *trunk, const struct sip_uri *uri)
{
	return sip_trunk_has_address(trunk, &uri->endpoint.address) ||
	       strcasecmp(uri->host, trunk->trunk->domain) == 0;
}

/* Only a network's allowance lets the party choose the host. Any other takes just the number. */
static bool follow_number(struct sip *sip, const struct sip_allowances *allowances,
			  const struct sip_uri *uri, struct sip_target *target)
{
	const struct sip_allowance *allowance = find_allowance(allowances, uri->user);
	const struct sip_party *trunk =
		allowance && allowance->trunk
			? sip_directory_trunk(sip->directory, allowance->trunk)
			: NULL;

	/* The dialog that is to be replaced is the trunk's or ours. Ours needs no new call. */
	if (uri->replaces[0] && !(trunk && names_trunk(trunk, uri)))
		return aim_at_ourselves(sip, uri->user, target);
	if (trunk)
		return aim_at_trunk(trunk, sip_text_of(uri->user), target);
	return allowance && !allowance->trunk && aim_within(sip, uri->user, target);
}

bool sip_target_allow(struct sip *sip, const struct sip_path *peer, struct sip_text text,
		      const char *called, struct sip_target *target)
{
	const struct sip_account *account = sip_party_of(sip, peer)->account;
	const struct sip_allowances *allowances =
		account ? &account->transfers : &sip->directory->policy->transfers;
	struct sip_uri uri;

	clear(target);

	/* A party that a reload has removed has lost its rights. */
	if ((peer->party && !account) || sip_uri_parse_any(&uri, text) < 0 ||
	    uri.names_other_method)
		return false;

	const struct net_address *host = &uri.endpoint.address;
	bool elsewhere = !net_address_is_none(host) && sip_find_own(sip->net->network, host) < 0;

	keep(target->replaces, sip_text_of(uri.replaces));
	if (elsewhere && called && strcmp(called, uri.user) == 0 &&
	    is_another_host_of(sip, peer, host)) {
		target->path.party = peer->party;
		aim_at_uri(sip, &uri, text, target);
		return peer->transport != SIP_TLS || uri.transport == SIP_TLS;
	}
	if (elsewhere && allows_host(allowances, host)) {
		aim_at_uri(sip, &uri, text, target);
		return true;
	}
	if (!follow_number(sip, allowances, &uri, target))
		return false;

	sip_target_delegate(target, peer->party);
	return true;
}
