#include "dataplane/runtime/metrics.h"
#include "tests/dataplane/channel/everywhere.h"

static void spell_reading(void *text, const struct metric_reading *reading)
{
	*(char **)text = spell("%s%s %s{%s} %g\n", *(char **)text, metric_kind_names[reading->kind],
			       reading->key->name, reading->key->labels, reading->value);
}

static const char *walked(void)
{
	char *text = "";

	cr_assert_eq(metrics_walk(rig_engine()->site.roster.metrics, spell_reading, &text), 0);
	return text;
}

EVERYWHERE(metrics, all_channels_add_to_one_series)
{
	START(.groups = {{.script = "Count('calls'); Count('calls', 2.5, {b: 1, a: 'x'});"
				    "Count('calls', 1, {a: 'x', c: '', b: '1', d: null});"
				    "Observe('wait', 0.5); Gauge('depth', -7);",
			  .count = 8,
			  .runs = 8},
			 {.script =
				  "Sleep(1); Log(Metric('calls'), Metric('calls', {a: 'x', b: 1}),"
				  "Metric('wait'), Metric('depth'), Metric('calls', {a: 'y'}));",
			  .runs = 1}});
	rig_advance(1100);

	assert_text(rig_log(), "8 28 {\"count\": 8, \"sum\": 4} -7 null\n");
	assert_text(walked(), "counter calls{} 8\ncounter calls{a=\"x\",b=\"1\"} 28\n"
			      "gauge depth{} -7\nhistogram wait{} 4\n");
}

Test(metrics, a_value_on_a_bound_is_in_that_bucket, .fini = rig_finish)
{
	struct metric_reading reading;

	RIG_START(.groups = {{.script = "for (v in [-1, 0.001, 0.002, 1800, 1e9]) Observe('h', v);",
			      .runs = 1}});
	rig_advance(5);

	cr_assert_eq(metrics_read(rig_engine()->site.roster.metrics,
				  &(struct metric_key){.name = "h"}, &reading),
		     0);
	assert_number(reading.buckets[0], 2);
	assert_number(reading.buckets[1], 3);
	assert_number(reading.buckets[METRIC_BUCKETS - 2], 4);
	assert_number(reading.buckets[METRIC_BUCKETS - 1], 5);
}

Test(metrics, any_text_is_spelt_as_prometheus_needs, .fini = rig_finish)
{
	RIG_START(.groups = {
			  {.script = "Count('2 go-s:'); Count(''); Count('销'); Count('售');"
				     "Count('v', 1, {le: 1, __name__: 2, 'a b': '销\"\\\\\\n\\0'});"
				     "Count('w', 1, {a: '\xc2\xa0' + '\\x01}'});",
			   .runs = 1}});
	rig_advance(5);

	assert_text(walked(), "counter _{} 1\ncounter _2_go_s_{} 1\n"
			      "counter v{a_b=\"销\\\"\\\\\\n\xef\xbf\xbd\",exported___name__=\"2\","
			      "exported_le=\"1\"} 1\n"
			      "counter w{a=\"\xc2\xa0\xef\xbf\xbd}\"} 1\n"
			      "counter xe5x94xae{} 1\ncounter xe9x94x80{} 1\n");
}

Test(metrics, what_is_past_a_limit_is_counted_and_harms_no_other, .fini = rig_finish)
{
	RIG_START(.groups = {
			  {.script =
				   "Log(Count(Repeat('n', 129)), Count(Repeat('n', 128)),"
				   "Count('l', 1, {a: Repeat('v', 253)}),"
				   "Count('l', 1, {a: Repeat('v', 252)}));"
				   "for (name in 'abcde') { kept = 0;"
				   "for (i = 0; i < 4100; i++) kept += Count(name, 1, {i: i});"
				   "Log(kept); } Log(Count('a', 1, {i: 0}), Metric('a', {i: 0}));",
			   .runs = 1}});
	rig_advance(1000);

	assert_text(rig_log(), "false true false true\n4096\n4096\n4096\n4088\n0\ntrue 2\n");
	assert_number(RIG_COUNT(drop_metric), 2 + 3 * 4 + 12 + 4100);
}

Test(metrics, secret_keys_reach_no_label, .fini = rig_finish)
{
	RIG_START(.groups = {{.script = "WaitRing(); Secret(true); Getkeys(pin, 4, 9);"
					"Count('tries', 1, {pin: pin});"}});
	phone_press(phone_call("1"), "4711");
	rig_advance(5);

	assert_has(walked(), "tries{pin=");
	assert_lacks(walked(), "4711");
}

Test(metrics, secret_keys_become_no_value, .fini = rig_finish)
{
	RIG_START(.groups = {{.script = "WaitRing(); Secret(true); Getkeys(card, 8, 9);"
					"Secret(false); n = Number(card);"
					"Count('a', n); Gauge('b', -n); Observe('c', n);"
					"Gauge('d', 482); Gauge('e', 90000);"}});
	phone_press(phone_call("1"), "48213579");
	rig_advance(1000);

	assert_lacks(walked(), "4821");
	assert_has(walked(), "482");
	assert_has(walked(), "90000");
	assert_number(RIG_COUNT(drop_metric), 3);
}

Test(metrics, a_short_secret_becomes_no_value_or_label, .fini = rig_finish)
{
	RIG_START(.groups = {{.script = "WaitRing(); Secret(true); Getkeys(cvv, 3, 9);"
					"Getkeys(padded, 3, 9); Getkeys(one, 1, 9); Secret(false);"
					"Log(Count('a', cvv), Gauge('b', -Number(cvv)),"
					"    Observe('c', Number(padded)), Gauge('d', one));"
					"Log(Count('e'), Count('f', 1, {code: Number(padded)}),"
					"    Gauge('g', 73), Observe('h', 42.25));"}});
	phone_press(phone_call("1"), "7370421");
	rig_advance(1000);

	assert_text(rig_log(), "false false false false\ntrue true true true\n");
	assert_has(walked(), "code=\"**\"");
	assert_lacks(walked(), "737");
}

Test(metrics, mistakes_are_errors, .fini = rig_finish)
{
	const char *const cases[][2] = {
		{"Count('a', -1);", "not negative"},
		{"Gauge('b', 1e200);", "within 1e100 of zero"},
		{"Count('c'); Gauge('c', 1, {x: 1});", "\"c\" clashes"},
		{"Observe('d', 1); Count('d_count');", "\"d_count\" clashes"},
		{"Count('e_sum'); Observe('e', 1);", "\"e\" clashes"},
		{"Count('f', 1, {'a-b': 1, 'a.b': 2});", "both spelt a_b"},
		{"Count('g', 1, {a: []});", "a map of text or numbers"},
		{"Count('h', 1, 'x');", "Count: argument 3 must be a map"},
	};

	assert_each_fails(cases, RTE_DIM(cases));
}
