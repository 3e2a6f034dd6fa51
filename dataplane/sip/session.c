#include "dataplane/sip/session.h"

#include "dataplane/sip/aside.h"
#include "dataplane/sip/compose.h"
#include "dataplane/sip/sdp.h"

#define DEFAULT_S 1800
#define MOST_S 86400
#define GRACE_S 32
#define RETRY_LEAST_S 4U

#define CAUSE_EXPIRED 102

static uint32_t seconds_in(const struct sip_message *message, enum sip_field_name name)
{
	return RTE_MIN(sip_message_number(message, name), (uint32_t)MOST_S);
}

bool sip_session_is_too_brief(const struct sip_message *request)
{
	uint32_t seconds = seconds_in(request, SIP_SESSION_EXPIRES);

	/* One that knows nothing of timers could not act on the refusal (section 9). */
	return seconds > 0 && seconds < SIP_SESSION_LEAST_S &&
	       sip_message_supports(request, "timer");
}

void sip_session_agree(struct sip_dialog *dialog, const struct sip_message *message)
{
	struct sip_session *session = &dialog->session;
	struct sip_text refresher =
		sip_header_parameter(sip_message_header(message, SIP_SESSION_EXPIRES), "refresher");
	uint32_t asked_s = seconds_in(message, SIP_SESSION_EXPIRES);

	session->peer_has_timers = sip_message_supports(message, "timer");
	session->peer_takes_update |= sip_message_allows(message, "UPDATE");
	session->retried = false;

	/* Section 7.4: our refreshes repeat the greatest Min-SE, and ask for no less. */
	session->least_s = RTE_MAX(session->least_s, seconds_in(message, SIP_MIN_SE));
	session->seconds = asked_s ? RTE_MAX(asked_s, (uint32_t)SIP_SESSION_LEAST_S)
				   : RTE_MAX(session->least_s, (uint32_t)DEFAULT_S);

	/* A peer that asks for a timer and leaves the choice to us does the refreshing. */
	if (message->status)
		session->we_refresh = !sip_text_is(refresher, "uas");
	else
		session->we_refresh =
			!asked_s || !session->peer_has_timers || sip_text_is(refresher, "uas");
}

static void put_interval(struct sip_writer *out, const struct sip_session *session,
			 const char *refresher)
{
	sip_put(out, "Session-Expires: ");
	sip_put_number(out, session->seconds);
	sip_put(out, ";refresher=");
	sip_put(out, refresher);
	sip_put(out, "\r\n");
}

void sip_session_put_terms(struct sip_writer *out, const struct sip_dialog *dialog)
{
	put_interval(out, &dialog->session, dialog->session.we_refresh ? "uas" : "uac");
	if (dialog->session.peer_has_timers)
		sip_put(out, "Require: timer\r\n");
}

bool sip_session_take_least(struct sip_dialog *dialog, const struct sip_message *response)
{
	struct sip_session *session = &dialog->session;
	uint32_t least_s = seconds_in(response, SIP_MIN_SE);

	/* Each proxy on the way may want more than the one before, but not a second at a time. */
	if (least_s <= session->seconds ||
	    (session->raised && least_s < session->least_s + SIP_SESSION_LEAST_S))
		return false;

	session->raised = true;
	session->seconds = session->least_s = least_s;
	return true;
}

void sip_session_put_least(struct sip_writer *out, const struct sip_dialog *dialog, bool first)
{
	if (dialog->session.least_s == 0)
		return;

	if (first)
		put_interval(out, &dialog->session, "uac");
	sip_put(out, "Min-SE: ");
	sip_put_number(out, dialog->session.least_s);
	sip_put(out, "\r\n");
}

static void clear(struct sip_dialog *dialog)
{
	sip_dialog_disown(dialog, 408, NULL);
	dialog->q850_cause = CAUSE_EXPIRED;
	if (dialog->state == SIP_CONFIRMED)
		sip_send_bye(dialog);
}

static void expire(struct timer *timer);

static void start_timer(struct sip_dialog *dialog, uint64_t delay_ms)
{
	runtime_start_timer(dialog->sip->runtime, &dialog->session.timer, delay_ms, expire);
}

void sip_session_start(struct sip_dialog *dialog)
{
	uint32_t seconds = dialog->session.seconds;

	/* Section 10. */
	if (dialog->session.we_refresh)
		start_timer(dialog, seconds * 500ULL);
	else
		start_timer(dialog, (seconds - RTE_MIN(seconds / 3, (uint32_t)GRACE_S)) * 1000ULL);
}

/* RFC 3261 14.1: the side that chose the Call-ID waits longer. */
static void retry_soon(struct sip_dialog *dialog)
{
	uint64_t steps = random_next(&dialog->sip->runtime->random);

	start_timer(dialog, dialog->calling ? 2100 + steps % 191 * 10 : steps % 201 * 10);
}

/*
 * Section 10. The next refresh would come just after a peer with timers has hung up, so this is
 * tried once more, and in time for that.
 */
static void retry_once(struct sip_dialog *dialog, const struct sip_message *response)
{
	uint32_t wait_s = RTE_MAX(sip_message_retry_after_s(response), RETRY_LEAST_S);

	dialog->session.retried = true;
	start_timer(dialog, RTE_MIN(wait_s, dialog->session.seconds / 8) * 1000ULL);
}

static bool may_pass(uint16_t status)
{
	return status == 500 || status == 503 || status == 504;
}

static void refreshed(struct sip_dialog *dialog, const struct sip_message *response)
{
	struct sip_session *session = &dialog->session;

	if (!dialog->owner)
		return;
	if (!response || response->status == 408 || response->status == 481) {
		clear(dialog);
		return;
	}

	if (response->status < 300) {
		uint32_t seconds = session->seconds;

		/* A peer with no timers answers without terms, and ours stand (section 7.2). */
		sip_session_agree(dialog, response);
		session->seconds =
			seconds_in(response, SIP_SESSION_EXPIRES) ? session->seconds : seconds;
		sip_session_start(dialog);
	} else if (response->status == 491 ||
		   (response->status == 422 && sip_session_take_least(dialog, response))) {
		retry_soon(dialog);
	} else if (response->method == SIP_UPDATE &&
		   (response->status == 405 || response->status == 501)) {
		session->peer_takes_update = false;
		retry_soon(dialog);
	} else if (may_pass(sip_message_meaning(response)) && !session->retried) {
		retry_once(dialog, response);
	} else {
		/* Any other answer shows that the peer is there, which is what we wanted to know.
		 */
		session->retried = false;
		sip_session_start(dialog);
	}

	if (response->method == SIP_INVITE)
		dialog->sip->user.event(dialog->owner, SIP_REANSWERED, response);
}

static void refresh(struct sip_dialog *dialog)
{
	char header_bytes[96];
	char sdp_bytes[SDP_MAX];
	struct sip_writer headers = SIP_WRITER(header_bytes);
	struct sip_writer sdp = SIP_WRITER(sdp_bytes);
	bool update = dialog->session.peer_takes_update;

	if (dialog->state != SIP_CONFIRMED || dialog->invite || sip_aside_is_inviting(dialog)) {
		retry_soon(dialog);
		return;
	}

	dialog->session.seconds = RTE_MAX(dialog->session.seconds, dialog->session.least_s);
	put_interval(&headers, &dialog->session, "uac");
	sip_session_put_least(&headers, dialog, false);
	if (!update)
		dialog->sip->user.offer(dialog->owner, &sdp);

	struct sip_request request = {.method = update ? SIP_UPDATE : SIP_INVITE,
				      .headers = sip_written(&headers),
				      .body = sip_written(&sdp)};

	if (sip_aside_send(dialog, &request, refreshed) < 0)
		retry_soon(dialog);
}

static void expire(struct timer *timer)
{
	struct sip_dialog *dialog = container_of(timer, struct sip_dialog, session.timer);

	if (dialog->owner)
		(dialog->session.we_refresh ? refresh : clear)(dialog);
}
