#include "dataplane/inquiry/survey.h"

#include <ctype.h>

#include "dataplane/call/quality.h"
#include "dataplane/channel/life.h"
#include "dataplane/channel/line.h"
#include "dataplane/sip/nat.h"
#include "dataplane/sip/redaction.h"

/* For each millisecond: about 100 us of work. A peer would lose BYEs that came any faster. */
#define STEP_SLOTS 256
#define STEP_HANG_UPS 10

static bool fits(const struct survey_filter *filter, const struct call_view *view)
{
	return (!filter->call_id ||
		strncmp(filter->call_id, view->call_id, sizeof(view->call_id) - 1) == 0) &&
	       (!filter->number || sip_number_fits(filter->number, view->caller) ||
		sip_number_fits(filter->number, view->called)) &&
	       (!filter->group || (view->group && strcmp(filter->group, view->group) == 0)) &&
	       (!filter->party || strcmp(filter->party, view->party) == 0);
}

static void copy(char *to, size_t size, struct sip_text text)
{
	*(char *)mempcpy(to, text.at, RTE_MIN(text.length, size - 1)) = '\0';
}

#define COPY(field, text) copy(field, sizeof(field), text)

static void view_channel(struct call_view *view, const struct channel *channel)
{
	struct koo_position at = {"", 0};

	/* On its own thread, the fiber would move under us. */
	if (channel && channel->place != CHANNEL_RUNNING)
		life_position(channel, &at);

	view->line = at.line;
	COPY(view->script, sip_text_of(basename(at.file)));
}

static void hide_digits(char *number)
{
	for (; *number; number++)
		*number = isdigit((unsigned char)*number) ? SIP_REDACTED : *number;
}

/* A leg that a script has made with secret keys; and its other end, if that is ours too. */
static bool hides_numbers(const struct call *call)
{
	const struct sip *sip = call->calls->sip;

	return call->dialog && sip_is_discreet(sip->site, call->dialog->call_hash) &&
	       (call->outgoing || sip_find_own(sip->net->network, &call->dialog->peer.remote) >= 0);
}

/* All that a filter asks about. */
static void view_names(struct call_view *view, const struct call *call)
{
	const struct sip_party *party =
		sip_directory_party(call->calls->sip->directory, call->party);

	COPY(view->call_id, sip_record_call_id(call->record));
	COPY(view->caller, sip_text_of(sip_record_caller(call->record)));
	COPY(view->called, sip_text_of(sip_record_called(call->record)));
	COPY(view->party, sip_text_of(party->account ? party->account->name : ""));
	if (hides_numbers(call)) {
		hide_digits(view->caller);
		hide_digits(view->called);
	}
	view->on_trunk = party->trunk;
	view->group = call->group;
}

static void view_progress(struct call_view *view, struct call *call)
{
	struct quality_figures heard = quality_summarise(&call->stream, &call->offer.audio).in;

	view->outgoing = call->outgoing;
	view->rings = !call->outgoing || call->told_ringing;
	view->connected = call->state != CALL_RINGING;
	view->codec = view->connected ? codecs[call->offer.audio.codec].name : NULL;
	view->age_ms = (call->calls->runtime->clock.now_ns - call->begun_ns) / NS_PER_MS;
	view->mos = heard.known ? (float)heard.mos : 0;
	view_channel(view, line_channel_of(call));
}

/* True if it has hung up. */
static bool visit(struct survey *survey, struct call *call)
{
	struct call_view *view = &survey->page[survey->count];

	if (call->state == CALL_ENDED)
		return false;

	view_names(view, call);
	if (!fits(&survey->filter, view))
		return false;

	survey->count++;
	if (survey->hangs_up)
		call_clear(call, call->outgoing ? 487 : 480);
	else
		view_progress(view, call);
	return survey->hangs_up;
}

static void step(struct timer *timer)
{
	struct survey *survey = container_of(timer, struct survey, inquiry.timer);
	struct calls *calls = survey->inquiry.scheduler->calls;
	uint32_t end = RTE_MIN(survey->cursor + STEP_SLOTS, calls->pool.touched);
	unsigned int hang_ups = 0;

	for (;
	     survey->cursor < end && survey->count < SURVEY_PAGE_CALLS && hang_ups < STEP_HANG_UPS;
	     survey->cursor++)
		if (pool_is_taken(&calls->pool, survey->cursor))
			hang_ups += visit(survey, pool_at(&calls->pool, survey->cursor));

	survey->finished = survey->cursor == calls->pool.touched;
	if (survey->finished || survey->count == SURVEY_PAGE_CALLS)
		inquiry_answer(&survey->inquiry);
	else
		runtime_start_timer(calls->runtime, timer, 1, step);
}

void survey_arrive(struct errand *errand, void *scheduler)
{
	struct survey *survey = container_of(errand, struct survey, inquiry.errand);

	survey->inquiry.scheduler = scheduler;
	survey->count = 0;
	step(&survey->inquiry.timer);
}
