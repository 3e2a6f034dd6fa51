/* Listing and ending calls. */
#include <math.h>

#include "control/api/api.h"
#include "control/api/commands.h"
#include "control/api/parties.h"
#include "control/api/plain.h"
#include "dataplane/inquiry/survey.h"

#define LIMIT_MAX 1e9

/* One lcore after another, so that a single page serves. */
struct listing {
	struct api_request *request;
	unsigned int lcore;
	uint64_t count;
	uint64_t limit;
	json_t *rows;

	/* A long list is laid out on a worker, since prompts and DNS wait for this loop. */
	uv_work_t work;
	char *body;
	size_t length;

	struct survey survey;
};

static json_t *word(const char *text)
{
	return text ? json_string_nocheck(text) : json_null();
}

static const char *state_of(const struct call_view *view)
{
	if (view->connected)
		return "answered";
	return view->rings ? "ringing" : "calling";
}

static json_t *row_of(const struct call_view *view, unsigned int lcore)
{
	json_t *row = json_object();
	char place[sizeof(view->script) + 12] = "";

	if (view->line > 0)
		snprintf(place, sizeof(place), "%s:%u", view->script, view->line);

#define SET(name, value) json_object_set_new_nocheck(row, name, value)
	SET("call_id", plain_string(view->call_id));
	SET("direction", word(view->outgoing ? "out" : "in"));
	SET("state", word(state_of(view)));
	SET("caller", plain_string(view->caller));
	SET("called", plain_string(view->called));
	SET("trunk", plain_string(view->on_trunk ? view->party : NULL));
	SET("user", plain_string(view->on_trunk ? NULL : view->party));
	SET("seconds", json_integer(view->age_ms / 1000));
	SET("codec", word(view->codec));
	SET("mos", view->mos > 0 ? json_real(round(view->mos * 10.0) / 10) : json_null());
	SET("scheduler", json_integer(lcore));
	SET("group", plain_string(view->group));
	SET("at", plain_string(place));
#undef SET
	return row;
}

static void lay_out(uv_work_t *work)
{
	struct listing *listing = container_of(work, struct listing, work);

	listing->body = plain_render(listing->rows, listing->request->wants_text, &listing->length);
	json_decref(listing->rows);
}

static void laid_out(uv_work_t *work, int status __rte_unused)
{
	struct listing *listing = container_of(work, struct listing, work);

	api_answer_bytes(listing->request, MHD_HTTP_OK, plain_type(listing->request->wants_text),
			 listing->body, listing->length);
	free(listing);
}

static void conclude(struct api *api, struct listing *listing)
{
	const char *call_id = listing->survey.filter.call_id;

	if (listing->rows && (listing->count > 0 || !call_id)) {
		uv_queue_work(api->loop, &listing->work, lay_out, laid_out);
		return;
	}

	if (call_id && listing->count == 0)
		api_refuse(listing->request, MHD_HTTP_NOT_FOUND, "no such call is up: %.256s",
			   call_id);
	else
		api_answer(listing->request, MHD_HTTP_OK,
			   json_pack("{sI}", "ended", (json_int_t)listing->count));
	json_decref(listing->rows);
	free(listing);
}

static void take_page(struct errand *errand, void *context)
{
	struct listing *listing = container_of(errand, struct listing, survey.inquiry.errand);
	struct survey *survey = &listing->survey;
	struct api *api = context;

	for (uint32_t i = 0; i < survey->count && listing->count < listing->limit; i++) {
		if (listing->rows)
			json_array_append_new(listing->rows,
					      row_of(&survey->page[i], listing->lcore));
		listing->count++;
	}

	if (survey->finished) {
		listing->lcore++;
		survey->cursor = 0;
	}

	if (listing->lcore < api->engine->lcore_count && listing->count < listing->limit)
		api_inquire(api, listing->lcore, &survey->inquiry, survey_arrive, take_page);
	else
		conclude(api, listing);
}

static void begin(struct api *api, struct api_request *request, bool hangs_up)
{
	const char *group = api_text(request, "group");
	const char *party = api_text(request, "party");

	if ((group && api_find_group(api, request, group) < 0) ||
	    (party && !api_find_party(api, request, party, true)))
		return;

	struct listing *listing = malloc(sizeof(*listing));

	if (!listing) {
		api_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "out of memory");
		return;
	}

	/* Every page of it is touched here, so that the lcore takes no fault. */
	explicit_bzero(listing, sizeof(*listing));
	listing->request = request;
	listing->limit = hangs_up ? UINT64_MAX : (uint64_t)api_number(request, "limit", LIMIT_MAX);
	listing->rows = hangs_up ? NULL : json_array();
	listing->survey.hangs_up = hangs_up;
	listing->survey.filter = (struct survey_filter){
		.call_id = api_text(request, "call_id"),
		.number = api_text(request, "number"),
		.group = group,
		.party = party,
	};
	api_inquire(api, 0, &listing->survey.inquiry, survey_arrive, take_page);
}

static void calls(struct api *api, struct api_request *request)
{
	begin(api, request, false);
}

static void hang_up(struct api *api, struct api_request *request)
{
	bool filtered = json_object_size(request->arguments) >
			(json_object_get(request->arguments, "all") ? 1U : 0U);

	if (filtered || api_flag(request, "all"))
		begin(api, request, true);
	else
		api_refuse(request, MHD_HTTP_BAD_REQUEST,
			   "say which calls: a Call-ID, number, group or party, or all");
}

#define CALL_ID                                                             \
	{                                                                   \
		"call_id", "CALL-ID", "only this call", .role = API_OPERAND \
	}
#define NUMBER                                                                                  \
	{                                                                                       \
		"number", "NUMBER", "from or to this number; * at its end stands for the rest", \
			.role = API_OPTION                                                      \
	}
#define GROUP                                                                   \
	{                                                                       \
		"group", "NAME", "of this group's channels", .role = API_OPTION \
	}
#define PARTY                                                                  \
	{                                                                      \
		"party", "NAME", "with this trunk or user", .role = API_OPTION \
	}

const struct api_command api_calls = {
	.name = "calls",
	.summary = "List the calls that are up",
	.answer = "One object for each call",
	.parameters = {CALL_ID,
		       NUMBER,
		       GROUP,
		       PARTY,
		       {"limit", "N", "no more than so many", API_COUNT, .most = LIMIT_MAX}},
	.run = calls,
};

const struct api_command api_hangup = {
	.name = "hangup",
	.summary = "End calls, as if their far ends had hung up",
	.answer = "How many have ended",
	.is_slow = true,
	.changes = true,
	.parameters =
		{CALL_ID, NUMBER, GROUP, PARTY, {"all", NULL, "every call", .type = API_FLAG}},
	.run = hang_up,
};
