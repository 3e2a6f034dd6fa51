/* `ringway top`: the overview of a running instance, redrawn each second. */
#include <curses.h>
#include <glib.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "control/api/client.h"
#include "control/api/commands.h"
#include "control/api/plain.h"
#include "control/command/command.h"
#include "dataplane/runtime/counters.h"

#define PERIOD_MS 1000

static const char *state;

static const struct command_option options[] = {
	{"state", "FOLDER", "the instance's state folder", &state},
	{0},
};

/* NULL if there is none; it has printed why. */
static json_t *fetch(void)
{
	char *text = NULL;
	size_t length;
	FILE *answer = open_memstream(&text, &length);
	int status = answer ? client_ask(&(struct client_question){state, &api_overview, NULL, true,
								   answer, stderr, NULL})
			    : 0;

	if (answer)
		fclose(answer);

	json_t *overview = status == MHD_HTTP_OK ? json_loads(text, 0, NULL) : NULL;

	free(text);
	return overview;
}

static double number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static json_int_t whole(const json_t *object, const char *key)
{
	return (json_int_t)(number(object, key) + 0.5);
}

static double sum(json_t *object)
{
	double total = 0;
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value) total += json_number_value(value);
	return total;
}

static json_int_t troubling(const json_t *drops)
{
	json_int_t total = 0;

	for (unsigned int i = 0; i < COUNTER_COUNT; i++)
		if (counter_drop_is_trouble(i))
			total += whole(drops, counter_drop_reason(i));
	return total;
}

/* Narrow enough for 80 columns. */
static json_t *row_of(json_t *lcore)
{
	json_t *stages = json_object_get(lcore, "stages_percent");

	return json_pack("{sIsIsI sIsIsIsIsI sf sIsI}", "cpu", whole(lcore, "cpu"), "calls",
			 whole(lcore, "up"), "busy%", whole(lcore, "busy_percent"), //
			 "recv", whole(stages, "receive"), "media", whole(stages, "media"), "timer",
			 whole(stages, "timers"), "sip", whole(stages, "sip"), "script",
			 whole(stages, "scripts"), //
			 "late_ms", number(json_object_get(lcore, "lateness_ms"), "p99"), //
			 "handoff/s",
			 (json_int_t)sum(json_object_get(lcore, "hand_offs_per_second")), "drops",
			 troubling(json_object_get(lcore, "drops")));
}

/* Takes over `part`, and leaves out one that is empty. */
static void add(GString *screen, json_t *part)
{
	size_t length = 0;
	char *text = plain_render(part, true, &length);

	if (length > 0 && (!json_is_array(part) || json_array_size(part) > 0))
		g_string_append_printf(screen, "\n%s", text);
	free(text);
	json_decref(part);
}

static void add_causes(json_t *rows, const char *kind, json_t *causes)
{
	const char *cause;
	json_t *count;

	json_object_foreach(causes, cause, count) json_array_append_new(
		rows, json_pack("{ss ss sO}", "calls", kind, "cause", cause, "count", count));
}

static void name_what_is_down(GString *screen, json_t *health)
{
	const char *name;
	json_t *word;

	json_object_foreach(health, name, word) if (strcmp(json_string_value(word), "down") == 0)
		g_string_append_printf(screen, "DOWN   %s\n", name);
}

/* Without its servers, to fit in 80 columns. */
static json_t *trunks_of(json_t *overview)
{
	json_t *trunks = json_array();
	json_t *trunk;
	size_t i;

	json_array_foreach(json_object_get(overview, "trunks"), i, trunk) json_array_append_new(
		trunks, json_pack("{sO sO sO sO}", "trunk", json_object_get(trunk, "name"), //
				  "state", json_object_get(trunk, "state"), //
				  "calls", json_object_get(trunk, "calls"), //
				  "max_calls", json_object_get(trunk, "max_calls")));
	return trunks;
}

static char *describe(json_t *overview)
{
	json_t *status = json_object_get(overview, "status");
	json_t *agents = json_object_get(overview, "agents");
	json_int_t seconds = whole(status, "uptime_seconds");
	json_t *lcores = json_array();
	json_t *causes = json_array();
	GString *screen = g_string_new(NULL);
	json_t *lcore;
	size_t i;

	g_string_printf(
		screen,
		"Ringway is %s, for %lld:%02lld:%02lld\n"
		"calls  %lld up, %g a second; %lld answered, %lld failed, %lld refused\n"
		"audio  %g%% lost, %g%% over 2 ms late; the devices have dropped %lld frames\n",
		json_string_value(json_object_get(status, "state")), seconds / 3600,
		seconds / 60 % 60, seconds % 60, whole(status, "up"),
		number(status, "calls_per_second"), whole(status, "answered"),
		whole(status, "failed"), whole(status, "refused"), number(status, "lost_percent"),
		number(status, "late_percent"), whole(status, "device_drops"));
	name_what_is_down(screen, json_object_get(status, "links"));
	name_what_is_down(screen, json_object_get(status, "services"));

	json_array_foreach(json_object_get(overview, "lcores"), i, lcore)
		json_array_append_new(lcores, row_of(lcore));
	add(screen, lcores);
	add(screen, json_incref(json_object_get(overview, "queues")));
	add(screen, json_pack("{sO*}", "agents", json_object_size(agents) ? agents : NULL));
	add(screen, trunks_of(overview));
	add_causes(causes, "failed", json_object_get(status, "failures"));
	add_causes(causes, "unanswered", json_object_get(status, "unanswered"));
	add(screen, causes);
	add(screen, json_pack("{sO}", "drops", json_object_get(status, "drops")));

	json_decref(overview);
	return g_string_free(screen, false);
}

/* From line `first`, or as near to that as fills the screen. Gives which that is. */
static int draw(const char *text, int first)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
	int count = (int)g_strv_length(lines) - 1;

	first = MAX(MIN(first, count - LINES), 0);
	erase();
	for (int row = 0; row < LINES && first + row < count; row++)
		mvinsstr(row, 0, lines[first + row]);
	if (first + LINES < count) {
		mvaddstr(LINES - 1, 0, "The down arrow shows more.");
		clrtoeol();
	}
	refresh();
	return first;
}

static int lines_scrolled_by(int key)
{
	switch (key) {
	case KEY_DOWN:
		return 1;
	case KEY_UP:
		return -1;
	case KEY_NPAGE:
		return LINES - 1;
	case KEY_PPAGE:
		return 1 - LINES;
	default:
		return 0;
	}
}

static int top(char *const *operands __attribute__((unused)),
	       unsigned int count __attribute__((unused)))
{
	json_t *overview = fetch();

	if (!overview)
		return EXIT_FAILURE;

	if (!isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO)) {
		g_autofree char *text = describe(overview);

		return fputs(text, stdout) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
	}

	setlocale(LC_CTYPE, "");
	initscr();
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	timeout(PERIOD_MS);

	for (int first = 0; overview; overview = fetch()) {
		g_autofree char *text = describe(overview);

		first = draw(text, first);

		int key = getch();

		if (key == 'q')
			break;
		first += lines_scrolled_by(key);
	}

	endwin();
	if (!overview)
		fputs("ringway: the instance no longer answers\n", stderr);
	return overview ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command top_command = {
	.name = "top",
	.operands = "",
	.summary = "Watch a running instance; arrows scroll, and q quits",
	.options = (const struct command_option *const[]){options, NULL},
	.run = top,
};
