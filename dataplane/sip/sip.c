#include "dataplane/sip/sip.h"

#include "dataplane/runtime/region.h"
#include "dataplane/sip/admission.h"
#include "dataplane/sip/exchange.h"
#include "dataplane/sip/forward.h"
#include "dataplane/sip/nat.h"
#include "dataplane/sip/phone_news.h"
#include "dataplane/sip/redaction.h"
#include "dataplane/sip/registrar.h"
#include "dataplane/sip/request.h"
#include "dataplane/sip/upkeep.h"

/* Ended transactions: the two of 60,000 calls a second, for their 32 s. */
#define HISTORY_MAX (1U << 22)

#define READINGS_MAX 8

/* Eight usual messages. The dearest that can be made takes 20 ns for each byte. */
#define READINGS_BYTES 6144

uint32_t sip_dialogs_for(uint32_t calls)
{
	/* Dialogs that are closing, and those that only point to another lcore. */
	return calls + calls / 2 + 4096;
}

int sip_site_init(struct sip_site *site, const struct network *network, const struct sip_plan *plan)
{
	site->plan = *plan;
	for (unsigned int local = 0; local < network->local_count; local++) {
		const struct net_address *both[] = {&network->locals[local].address,
						    sip_public_address(network, local)};

		for (size_t outside = 0; outside < RTE_DIM(both); outside++) {
			site->addresses[local][outside] = net_address_text(both[outside]);
			site->hosts[local][outside] = net_host_text(both[outside]);
		}
	}

	site->failed_logins = region_map(SIP_FAILED_LOGINS * sizeof(uint64_t), 0);
	site->discreet = region_map(SIP_DISCREET_BYTES, SIP_DISCREET_BYTES);
	if (!site->failed_logins || !site->discreet)
		return -ENOMEM;

	if (plan->clustered &&
	    mailboxes_init(&site->phone_news, SIP_NEWS_BOXES, SIP_PHONE_NEWS_DEPTH,
			   sizeof(struct sip_phone_news)) < 0)
		return -ENOMEM;

	return mailboxes_init(&site->letters, plan->lcores, sip_backlog_buffers(plan->lcores), sizeof(struct sip_letter))
		?: mailboxes_init(&site->releases, plan->lcores, plan->dialogs, sizeof(struct sip_release))
		?: sip_conduit_init(&site->conduit, plan->lcores);
}

void sip_site_fini(struct sip_site *site)
{
	mailboxes_fini(&site->letters);
	mailboxes_fini(&site->releases);
	mailboxes_fini(&site->phone_news);
	sip_conduit_fini(&site->conduit);
	region_unmap(site->discreet, SIP_DISCREET_BYTES);
	region_unmap(site->failed_logins, SIP_FAILED_LOGINS * sizeof(uint64_t));
}

static bool is_clerk(const struct sip *sip)
{
	return sip->runtime->lcore == sip->site->plan.clerk;
}

int sip_init(struct sip *sip, struct net *net, const struct sip_site *site,
	     const struct sip_user *user)
{
	uint32_t dialogs = site->plan.dialogs;

	*sip = (struct sip){
		.runtime = net->runtime,
		.net = net,
		.site = site,
		.user = *user,
		.mark = sip_mark_of(&net->runtime->random),

		.dialogs_by_key = table_create(dialogs),
		.ladder = region_map(sizeof(struct sip_ladder), sizeof(struct sip_ladder)),
	};
	sip->exchanges = is_clerk(sip) ? table_create(SIP_EXCHANGES_MAX) : NULL;
	if (!sip->dialogs_by_key || !sip->ladder || (is_clerk(sip) && !sip->exchanges))
		return -ENOMEM;

	int error = sip_arena_init(&sip->arena) ?: sip_history_init(&sip->history, HISTORY_MAX);

	return error ?: pool_init(&sip->dialogs, sizeof(struct sip_dialog), dialogs, dialogs / 3);
}

void sip_fini(struct sip *sip)
{
	pool_fini(&sip->dialogs);
	sip_history_fini(&sip->history);
	sip_arena_fini(&sip->arena);
	table_destroy(sip->dialogs_by_key);
	table_destroy(sip->exchanges);
	region_unmap(sip->ladder, sizeof(struct sip_ladder));
}

void sip_follow(struct sip *sip, const struct sip_directory *directory)
{
	sip->directory = directory;
	if (!is_clerk(sip))
		return;

	sip_upkeep_follow(sip);
	if (!sip->stopping)
		sip_registrar_follow(sip);
}

void sip_stop(struct sip *sip)
{
	if (sip->stopping)
		return;

	sip->stopping = true;
	timer_stop(sip->runtime->timers, &sip->round);
	timer_stop(sip->runtime->timers, &sip->news);
	if (is_clerk(sip))
		sip_upkeep_stop(sip);
}

static unsigned int take_answers(struct sip *sip, unsigned int budget)
{
	struct sip_answer answer;
	unsigned int taken = 0;

	for (; taken < budget &&
	       mailbox_take(&sip->site->conduit.answers, sip->runtime->lcore, &answer, 1);
	     taken++)
		(answer.for_trunk ? sip_upkeep_hear : sip_invite_hear)(sip, &answer);
	return taken;
}

static void refuse_malformed(struct sip *sip, const struct sip_message *message, uint16_t status,
			     const char *reason)
{
	struct sip_text start = {message->head.at, RTE_MIN(message->head.length, (size_t)4)};
	bool answerable = !sip_text_is(start, "SIP/") && !sip_text_is(start, "ACK ") &&
			  !sip_is_stranger(sip, message);

	if (answerable && sip_reply(sip, message, status, reason))
		COUNT(&sip->runtime->counters, sip_bad_requests);
	else
		COUNT(&sip->runtime->counters, drop_sip_malformed);
}

static void witness_arrival(struct sip *sip, struct sip_letter *letter,
			    const struct sip_message *message)
{
	struct sip_text all = sip_arrival_text(&letter->arrival);

	if (!letter->witnessed && !letter->arrival.undelivered)
		sip_witness(sip, SIP_SAW_ARRIVAL, &letter->arrival.path, sip_call_hash_of(message),
			    sip_text_between(all.at + letter->outline.head, sip_text_end(all)));
	letter->witnessed = true;
}

/* A message that has been parsed, and is yet to be acted on. */
struct reading {
	struct sip_letter letter;
	struct sip_message message;
	const char *reason;
	uint16_t status;
};

/* The caller sends most requests, so its tag is the likelier to name the dialog. */
static void prefetch_for(const struct sip *sip, const struct sip_message *request)
{
	table_prefetch(sip->dialogs_by_key, sip_dialog_key(sip, request->letter->call_hash,
							   sip_text_of(request->from_tag), false));
	if (request->method == SIP_INVITE || request->method == SIP_BYE)
		sip_history_prefetch(&sip->history, sip_request_key(sip, request, request->method));
}

static void read_letter(struct sip *sip, struct reading *reading)
{
	reading->status = sip_message_parse(&reading->message, &reading->letter, &reading->reason);
	if (!reading->status && !reading->message.status)
		prefetch_for(sip, &reading->message);
}

static void act_on(struct sip *sip, struct reading *reading, enum sip_load load)
{
	struct sip_letter *letter = &reading->letter;
	struct sip_message *message = &reading->message;

	witness_arrival(sip, letter, message);

	/* Many phones behind NAT do not ask for rport, and can be reached no other way. */
	if (message->needs_received && !message->status && sip_is_roaming(sip, message))
		message->reply_path.remote_port = letter->arrival.path.remote_port;

	sip->load = letter->stale ? SIP_OVERLOADED : load;
	if (reading->status)
		refuse_malformed(sip, message, reading->status, reading->reason);
	else if (message->status)
		sip_uac_receive(sip, message);
	else
		sip_uas_receive(sip, message);

	rte_pktmbuf_free(letter->arrival.frame);
}

/* All are read first, so that the tables' cache misses for one pass while the next is parsed. */
static void open_letters(struct sip *sip, struct reading *readings, unsigned int count,
			 enum sip_load load)
{
	size_t mark = sip_arena_enter(&sip->arena);

	for (unsigned int i = 0; i < count; i++)
		read_letter(sip, &readings[i]);
	for (unsigned int i = 0; i < count; i++)
		act_on(sip, &readings[i], load);
	sip_arena_leave(&sip->arena, mark);
}

unsigned int sip_process(struct sip *sip, unsigned int budget, enum sip_load load)
{
	struct reading readings[READINGS_MAX];
	struct sip_release release;
	unsigned int done = sip_intake_connected(sip, budget) + take_answers(sip, budget);
	unsigned int count = 0;

	for (unsigned int i = 0; i < budget && sip_forward_take_release(sip, &release);
	     i++, done++) {
		readings[0].letter = release.declined;
		open_letters(sip, readings, release.declined.arrival.frame ? 1 : 0, load);
	}

	unsigned int waiting = sip_backlog_settle(sip);

	budget = RTE_MIN(RTE_MIN(budget, waiting), (unsigned int)READINGS_MAX);

	for (size_t bytes = 0; count < budget && bytes < READINGS_BYTES &&
			       sip_backlog_take(sip, &readings[count].letter);
	     count++)
		bytes += readings[count].letter.arrival.length;
	if (count > 0)
		open_letters(sip, readings, count, load);
	return done + count;
}

bool sip_cancel(struct sip_dialog *dialog)
{
	if (dialog->state != SIP_ALERTING)
		return false;

	sip_send_cancel(dialog);
	return true;
}

void sip_hang_up(struct sip_dialog *dialog, uint16_t status)
{
	sip_dialog_let_go(dialog);

	switch (dialog->state) {
	case SIP_PROCEEDING:
		sip_respond(dialog, status, sip_text_of(""));
		break;
	case SIP_LOCATING:
		sip_close(dialog, 0);
		break;
	case SIP_ALERTING:
		sip_send_cancel(dialog);
		break;
	case SIP_CONFIRMED:
		sip_send_bye(dialog);
		break;
	default:
		/* Neither BYE before the ACK (RFC 3261 15), nor CANCEL before a response (9.1). */
		break;
	}
}
