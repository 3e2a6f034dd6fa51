/* How a script and the library meet. */
#include <criterion/criterion.h>
#include <errno.h>
#include <string.h>

#include "tests/control/config/scratch.h"
#include "tests/dataplane/koodoo/script.h"

static const struct koo_library_file library[] = {
	{"greet.koo", "// Greetings\n"
		      "const WORD = \"hello\";\n"
		      "greeted = 0;\n"
		      "\n"
		      "// Greets someone,\n"
		      "// loudly or not.\n"
		      "export function Greet(name, loud = false) {\n"
		      "    global greeted;\n"
		      "    check(name);\n"
		      "    return WORD + \" \" + (loud ? Shout(name) : name) + Max(++greeted, 0);\n"
		      "}\n"
		      "export function Announce(name) {\n"
		      "    if (name == \"\") return Echo(\"nobody\");\n"
		      "    return say(Greet(name));\n"
		      "}\n"
		      "export function Twice(name) { Announce(name); return Announce(name); }\n"
		      "export function Maybe(name) { if (name) return Echo(name); }\n"
		      "export function Jingle() { return Play(\"jingle.wav\"); }\n"},
	{"greet/parts.koo", "function check(name) {\n"
			    "    if (Type(name) != \"string\") throw \"Greet: no name\";\n"
			    "}\n"
			    "function say(text) { return Echo(text); }\n"
			    "function OnError() { }\n"},
	{"shout.koo", "// Shouting\n"
		      "Log(\"shout is in\");\n"
		      "const WORD = \"!\";\n"
		      "export function Shout(text) { return Upper(text) + WORD; }\n"},
	{0},
};

TestSuite(library, .init = scratch_enter, .fini = scratch_leave);

static struct script load(const char *text)
{
	struct koo_host host = script_host;

	host.library = library;
	host.coverage = true;
	scratch_write("test.koo", text);

	return script_load("test.koo", &host);
}

static void expect_output(const char *text, const char *output)
{
	struct script script = load(text);

	cr_assert(script.program, "%s", script.errors);
	cr_assert_eq(script_run(&script, 5), KOO_FINISHED, "%s", koo_fiber_error(script.fiber));
	cr_assert_str_eq(script.output, output);
	script_end(&script);
}

static void expect_error(const char *text, const char *error)
{
	struct script script = load(text);

	cr_assert(strstr(script.errors, error), "%s", script.errors);
	script_end(&script);
}

Test(library, only_the_modules_in_use_are_brought_in)
{
	expect_output("Log(1);", "1\n");
	expect_output("Log(shout(\"a\"));", "shout is in\nA!\n");
	expect_output("Log(Greet(\"a\"), Greet(\"b\", true));",
		      "shout is in\nhello a1 hello B!2\n");
}

Test(library, a_scripts_own_names_win_and_change_nothing_in_the_library)
{
	expect_output("function Shout(x) { return 1; } Log(Shout(2));", "1\n");
	expect_output("const WORD = 1; greeted = 50; function check() { return 2; }"
		      "function Shout(x) { return 3; } function Max(a, b) { return 4; }"
		      "Log(Greet(\"a\", true), WORD, greeted, check(), Shout(0), Max(0, 0));",
		      "shout is in\nhello A!1 1 50 2 3 4\n");
}

Test(library, private_names_are_neither_seen_nor_suggested)
{
	expect_error("Greet(\"a\"); check(1);", "unknown function 'check'\n");
	expect_error("Greet(\"a\"); Log(greeted);", "unknown name 'greeted'\n");
	expect_error("Anounce(1);", "did you mean 'Announce'?");
	expect_error("Greet();", "Greet(name [, loud]) takes at least 1 argument, not 0");

	struct script script = load("Greet(\"a\");");

	cr_assert_eq(koo_program_function(script.program, "OnError"), -ENOENT);
	script_end(&script);
}

Test(library, an_error_is_at_the_scripts_line_and_its_trace_goes_into_the_library)
{
	struct script script = load("function f() {\nn = 5; Greet(n);\n}\nf();");
	char trace[512];

	cr_assert_eq(script_run(&script, 100), KOO_FAILED);
	cr_assert_str_eq(koo_fiber_error(script.fiber), "Greet: no name");
	cr_assert_str_eq(koo_fiber_position(script.fiber).file, "test.koo");
	cr_assert_eq(koo_fiber_position(script.fiber).line, 2);

	koo_fiber_trace(script.fiber, trace, sizeof(trace));
	cr_assert_str_eq(trace, "  at check (<library>/greet/parts.koo:2)\n"
				"  at Greet (<library>/greet.koo:9)\n"
				"  at f (test.koo:2)\n"
				"  at top level (test.koo:4)\n");
	script_end(&script);
}

Test(library, a_known_argument_is_put_to_an_exports_check_as_it_is_compiled)
{
	struct script script = load("Greet(\"a\");\nGreet(5);");

	cr_assert_null(script.program);
	cr_assert(strstr(script.errors, "test.koo:2:7: error: Greet: no name"), "%s",
		  script.errors);
	script_end(&script);
}

Test(library, start_reaches_the_request_whose_result_is_returned)
{
	struct script script = load("start Announce(\"a\"); Announce(\"b\"); start Announce(\"\");"
				    "function f() { return Announce(\"c\"); } f(); Twice(\"d\");");
	char seen[16] = "";

	while (script_step(&script, SCRIPT_AMPLE_BUDGET) == KOO_REQUEST) {
		seen[strlen(seen)] = koo_fiber_request(script.fiber)->started ? 's' : '-';
		script_serve(&script);
	}

	cr_assert_str_eq(seen, "-s-s---");
	script_end(&script);

	expect_error("start Twice(1);", "Twice does so in several steps");
	expect_error("start Maybe(1);", "Maybe does so in several steps");
	expect_error("start Greet(1);", "blocks once, and Greet does not");
}

static void refuse_library_line(void *context, const char *file, unsigned int line, bool ran)
{
	cr_assert_str_eq(file, "test.koo", "%u %d", line, ran);
	++*(int *)context;
}

Test(library, unused_functions_are_dropped_and_coverage_is_the_scripts_alone)
{
	const struct koo_builtin *play = script_host.groups->builtins;
	struct script without = load("Greet(\"a\");");
	struct script with = load("Jingle();");
	int lines = 0;

	while (strcmp(play->name, "Play") != 0)
		play++;
	cr_assert_not(koo_program_calls(without.program, play));
	cr_assert(koo_program_calls(with.program, play));

	koo_program_coverage(with.program, refuse_library_line, &lines);
	cr_assert_eq(lines, 1);
	script_end(&without);
	script_end(&with);
}

static void print_export(void *out, const struct koo_export *export)
{
	fprintf(out, "%s: %s(%s) %d%d %s\n", export->title, export->name, export->parameters,
		export->waits, export->starts, export->help);
}

Test(library, the_list_has_each_export_with_its_help)
{
	struct koo_host host = {.groups = script_host.groups, .library = library};
	char text[1024];
	FILE *out = fmemopen(text, sizeof(text), "w");

	cr_assert_eq(koo_library_list(&host, out, print_export, out), 0);
	fclose(out);
	cr_assert_str_eq(text, "Greetings: Greet(name [, loud]) 00 Greets someone, loudly or not.\n"
			       "Greetings: Announce(name) 11 \n"
			       "Greetings: Twice(name) 10 \n"
			       "Greetings: Maybe(name) 10 \n"
			       "Greetings: Jingle() 11 \n"
			       "Shouting: Shout(text) 00 \n");
}
