#include "tests/control/config/site.h"

TestSuite(groups, .init = site_set_up, .fini = site_tear_down, .timeout = 60);

Test(groups, numbers_stay_as_typed)
{
	static const char *const typed[] = {"0123", "+8610", "1e3", "0x10", "no", "*21*5", "400*"};

	site_accepts("channels:\n"
		     "  - {script: a.koo, numbers: [0123, +8610, 1e3, 0x10, no, '*21*5', 400*]}\n"
		     "  - {script: b.koo, numbers: 007}\n");

	cr_assert_eq(site.groups[0].terms.lists[ROUTING_NUMBERS].count, 7);
	for (int i = 0; i < 7; i++)
		cr_assert_str_eq(site.groups[0].terms.lists[ROUTING_NUMBERS].items[i], typed[i]);
	cr_assert_str_eq(site.groups[1].terms.lists[ROUTING_NUMBERS].items[0], "007");
}

Test(groups, only_group_takes_every_number_unless_it_lists_none)
{
	site_accepts(CHANNELS);
	cr_assert_str_eq(site.groups[0].terms.lists[ROUTING_NUMBERS].items[0], "*");

	site_accepts("channels: [{script: a.koo, numbers: []}]");
	cr_assert_eq(site.groups[0].terms.lists[ROUTING_NUMBERS].count, 0);
}

Test(groups, every_spelling_of_a_boolean_is_read)
{
	static const char *const words[] = {"false", "True", "no", "YES", "off", "on"};

	for (int i = 0; i < 6; i++) {
		char yaml[128];

		snprintf(yaml, sizeof(yaml), "channels: [{script: a.koo, lcore: 7, exclusive: %s}]",
			 words[i]);
		site_accepts(yaml);
		cr_assert_eq(site.groups[0].exclusive, i % 2);
	}
}

Test(groups, a_range_is_refused_but_a_number_with_dashes_is_not)
{
	static const char *const ranges[] = {
		"400-499",           "1001-1020", "1000-5999", "1-99",   "400..499",
		"+4940100-+4940199", "4~12",      "4100-4250", "90-110", "2345-6789",
	};
	char text[128];

	for (size_t i = 0; i < sizeof(ranges) / sizeof(ranges[0]); i++) {
		snprintf(text, sizeof(text), "channels: [{script: a.koo, numbers: '%s'}]",
			 ranges[i]);
		site_refuses(text, "not a range; for 400 to 499, write the prefix 4*");
	}
	site_refuses("channels: [{script: a.koo, callers: 400-499}]", "not a range");
	site_accepts("channels: [{script: a.koo, numbers: [555-1234, 1-800-555-0199, "
		     "030-123456, 555-9999, 499-400, 400-*, desk-1, '/400-499/']}]");
}

Test(groups, wrong_group_is_refused)
{
	site_refuses("channels: [{name: a}]", "needs a line like 'script: FLOW.koo'");
	site_refuses("channels: [a.koo]", "like 'script: ...'");
	site_refuses("channels: [{script: .}]", "is a folder");
	site_refuses("channels: [{script: a.koo, count: 0}]", "from 1 to 10000000");
	site_refuses("channels: [{script: a.koo, count: 4294967297}]", "from 1 to 10000000");
	site_refuses("channels: [{script: a.koo, priority: low}]", "normal or high");
	site_refuses("channels: [{script: a.koo, numbers: '1, 2'}]", "list several");
	site_refuses("channels: [{script: a.koo, numbers: 4*0}]", "can only end a prefix");
	site_refuses("channels: [{script: a.koo, numbers: _4XX}]", "would match only itself");
	site_refuses("channels: [{script: a.koo, numbers: _9.}]", "would match only itself");
	site_refuses("channels: [{script: a.koo, numbers: 4XX}]", "would match only itself");
	site_refuses("channels: [{script: a.koo, numbers: '^4..$'}]", "would match only itself");
	site_accepts("channels: [{script: a.koo, numbers: [X1, 1.2, _desk, XX]}]");
	site_refuses("channels:\n- script: a.koo\n- script: a.koo\n",
		     "3:3: error: the group on line 2 is also named 'a'");
	site_refuses(
		"channels:\n- {script: a.koo, numbers: 4*}\n- {script: b.koo, numbers: [5, 4*]}\n",
		"3:32: error: number '4*' is listed twice; it is also on line 2");
}

Test(groups, impossible_pinning_is_refused)
{
	site_refuses("channels: [{script: a.koo, lcore: 3}]", "no scheduler runs on CPU 3");
	site_refuses("channels: [{script: a.koo, exclusive: yes}]", "exclusive needs lcore");
	site_refuses("channels: [{script: a.koo, lcore: 7, exclusive: maybe}]", "true or false");
	site_refuses("channels: [{script: a.koo, lcore: 7, exclusive: yes}, {script: b.koo}]",
		     "no scheduler is left");
	site_refuses(
		"lcores: {schedulers: 6-7}\n"
		"channels: [{script: a.koo, lcore: 7, exclusive: yes}, {script: b.koo, lcore: 7}]",
		"keeps to itself");
}
