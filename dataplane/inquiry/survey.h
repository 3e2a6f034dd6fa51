/* Lists or ends the calls of one lcore, a few in each millisecond so that no packet waits. */
#pragma once

#include "dataplane/inquiry/inquiry.h"

#define SURVEY_PAGE_CALLS 2048
#define SURVEY_TEXT_BYTES (SIP_NAME_MAX + 1)

/* A call must fit all of these that are not NULL. */
struct survey_filter {
	const char *call_id;
	const char *number; /* the caller or the called; a `*` at its end stands for the rest */
	const char *group;
	const char *party; /* a trunk or a user */
};

/* Texts are cut to fit, and are "" where there is none. */
struct call_view {
	char call_id[256];
	char caller[SURVEY_TEXT_BYTES];
	char called[SURVEY_TEXT_BYTES];
	char party[SURVEY_TEXT_BYTES];
	char script[SURVEY_TEXT_BYTES]; /* the file's last name */
	const char *group; /* or NULL */
	const char *codec; /* likewise */
	uint64_t age_ms;
	uint32_t line;
	float mos; /* of what we receive; 0 if it is not known */
	bool outgoing;
	bool rings; /* an outgoing one, only once its far end has said so */
	bool connected;
	bool on_trunk;
};

struct survey {
	struct inquiry inquiry;
	struct survey_filter filter;
	bool hangs_up;

	uint32_t cursor;
	bool finished; /* else send it again, for the next page */
	uint32_t count;
	struct call_view page[SURVEY_PAGE_CALLS];
};

/* For errand_send(). */
void survey_arrive(struct errand *errand, void *scheduler);
