/* Mistakes that are certain, found before a script runs. */
#include "tests/harness/rig.h"

/* The compiler's errors, or "". */
static const char *errors_of(const char *script)
{
	bool loaded = rig_reload(0, script);
	const char *errors = rig_errors();

	cr_assert_eq(loaded, !errors[0], "%s", script);
	return errors;
}

static void start(void)
{
	RIG_START(.groups = {{.script = "Sleep(600);"}});
}

TestSuite(vetting, .init = start, .fini = rig_finish);

Test(vetting, a_known_argument_that_would_be_refused_is_a_compile_error)
{
	static const char *const cases[][2] = {
		{"Reject(200);", "1:8: error: Reject: argument 1 must be at least 400, not 200"},
		{"const BUSY = 486; Reject(BUSY * 10);", "must be at most 699"},
		{"Dial(Called(), 9, {musik: 1});", "1:19: error: Dial has no option \"musik\""},
		{"start Dial(Called(), 9, {form: Caller()});", "Dial has no option \"form\""},
		{"Dial(Called(), 9, {from: Caller(), codec: 'mp3'});",
		 "\"codec\" must be \"PCMA\""},
		{"Call(Called(), 9, {srtp: 'on'});", "\"srtp\" must be \"off\""},
		{"Call(Called(), 'soon');", "a number of seconds"},
		{"Getkeys(k, 0, 9);", "Getkeys: argument 2 must be at least 1"},
		{"Getkeys(k, 1, 9, 'x');", "argument 4 must be keys"},
		{"Secret('off');", "true or false"},
		{"Record('r.wav', 0);", "above 0"},
		{"Record('r.wav', 9, {bleep: false});", "no option \"bleep\""},
		{"RecordCall('r.wav', {replace: 1});", "\"replace\" must be true or false"},
		{"RecordConference('r', 'r.wav', {beep: true});", "no option \"beep\""},
		{"Conference('r', {mute: true});", "no option \"mute\""},
		{"Listen(Channel(), {whisper: 'agent'});", "true, false or \"dialled\""},
		{"Bridge('1001', 9);", "argument 1 must be a channel"},
		{"Watch(Channel(), 'end');", "\"run\" or \"call\""},
		{"Wait(5);", "must be an operation"},
		{"Stream(Called(), {timeout: 0});", "\"timeout\" must be above 0"},
		{"Http('http://a.example/', 'GET');", "must be a method"},
		{"Http('GET', Called(), {header: {}});", "no option \"header\""},
		{"Http('GET', Called(), {query: {a: {}, b: Now()}});",
		 "\"query\" must be a map of"},
		{"SetHeader('Via', Caller());", "Via is for Ringway alone"},
		{"Cdr('a b', Caller());", "must be a name"},
		{"Queue(Called(), {maxwait: Now()});", "1:17: error: Queue: there is no setting"},
		{"Supervise(Called(), {whisper: 1});", "\"whisper\" must be a boolean"},
		{"Distribute({a: {strategy: 'any', agents: [Called()]}});", "one of longest_idle"},
		{"Distribute({}, {a: {skill: []}});", "agent \"a\": there is no setting"},
		{"SetLanguage('English');", "the language must be a code"},
		{"Speak(Called(), {voyce: 'a'});", "Speak has no option \"voyce\""},
		{"SayMoney(Now(), {currency: 'XYZ'});", "\"currency\" must be one of"},
		{"DateWords(Now(), {parts: ['hour']});", "each of \"parts\" must be one of"},
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++)
		assert_has(errors_of(cases[i][0]), cases[i][1]);
}

Test(vetting, what_is_not_known_is_left_to_run_time)
{
	assert_text(errors_of("x = Now(); Reject(x); Dial(x, x, x); Dial(x, 9, {codec: x});"
			      "Stream(x, {both_tracks: true, listen_only: x});"
			      "Http('POST', x, {json: {a: x}, headers: {b: x}, timeout: x});"
			      "Queue(x, {ring: x}); Speak(x, {language: x}); Speak(x, '#');"
			      "Distribute({a: x, b: {strategy: x}}, x);"),
		    "");
}

Test(vetting, a_level_of_skill_may_be_unknown_beside_other_settings)
{
	assert_text(
		errors_of("x = Now(); Distribute({a: {skills: {en: x}}}, {b: {skills: {en: x}}});"
			  "Distribute({a: {strategy: x, skills: {en: x}}});"),
		"");
}

Test(vetting, what_a_constant_switches_off_is_not_refused)
{
	static const char *const scripts[] = {
		"if (OFF > 0) Reject(OFF);",
		"if (Now() > 0 && OFF) Reject(OFF);",
		"if (Now() > 0) Sleep(1); else if (!OFF) Sleep(2); else Reject(OFF);",
		"x = OFF == 0 ? 0 : Reject(OFF); y = OFF && Reject(OFF); z = !OFF || Reject(OFF);",
		"while (OFF) Reject(OFF);",
		"switch (OFF) { case 486: Reject(OFF); }",
		"function f() { if (!OFF) return; Reject(OFF); } f();",
		"if (!OFF) throw \"off\"; Reject(OFF);",
		"function f() { Reject(OFF); } if (OFF) f();",
	};

	for (size_t i = 0; i < RTE_DIM(scripts); i++)
		assert_text(errors_of(spell("const OFF = 0; Sleep(600); %s", scripts[i])), "");
}

Test(vetting, what_a_constant_leaves_on_is_refused)
{
	static const char *const scripts[] = {
		"if (OFF) Sleep(1); Reject(OFF);",
		"if (!OFF) Reject(OFF);",
		"if (OFF || Now() > 0) Reject(OFF);",
		"while (true) { do Reject(OFF); while (OFF); }",
		"switch (Now()) { case 1: Reject(OFF); }",
		"function f() { Reject(OFF); } function OnHangup() { f(); }",
	};

	for (size_t i = 0; i < RTE_DIM(scripts); i++)
		assert_has(errors_of(spell("const OFF = 0; %s", scripts[i])), "at least 400");
}

Test(vetting, a_misspelt_handler_is_refused)
{
	assert_has(errors_of("function OnHungup() {}"), "did you mean 'OnHangup'?");
	assert_has(errors_of("function on_hang_up() {}"), "did you mean 'OnHangup'?");
	assert_has(errors_of("function OnErr(message) {}"), "did you mean 'OnError'?");
	assert_has(errors_of("function OnDisconnect() {}"),
		   "nothing calls 'OnDisconnect', and the only handlers are OnHangup, OnError, "
		   "OnStop");
}

Test(vetting, other_functions_are_not_taken_for_handlers)
{
	assert_text(errors_of("function onhangup() {} function OnHold() {} function Online() {}"
			      "function nonstop() {} function one_stop() {}"
			      "function Error() {} function Spare() {} OnHold(); Sleep(600);"),
		    "");
}
