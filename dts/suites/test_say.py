"""The words of numbers, money and dates: by tables of hard cases, and against ICU and num2words."""

import datetime
import json
import random
import re
from decimal import Decimal

import icu
import pytest
from num2words import num2words

ZH = {"language": "zh"}
GB = {"language": "en-GB"}


def words(bench, function, cases):
    """What the function gives for each value and options. All must be among the words to record."""
    script = bench.write("words.koo", f"""
        for (each in FromJson({json.dumps(json.dumps(cases))})) {{
            list = {function}(each[0], each[1]);
            known = WordsToRecord({{language: each[1].language, currency: each[1].currency}});
            for (word in list)
                Assert(Contains(known, word) || Match(word, "^[A-Z]$"), word);
            Log(Join(list, each[1].language == "zh" ? "" : " "));
        }}""")
    return bench.ringway("test", script).succeed().splitlines()


def check(bench, function, *tables):
    cases = [(value, options, said) for options, table in tables for value, said in table]
    got = words(bench, function, [case[:2] for case in cases])
    assert [(*case[:2], said) for case, said in zip(cases, got, strict=True)] == cases


def test_hard_numbers(bench):
    check(bench, "NumberWords", (ZH, [
        (0, "零"), (2, "二"), (10, "十"), (12, "十二"), (15, "十五"), (20, "二十"), (22, "二十二"),
        (101, "一百零一"), (110, "一百一十"), (115, "一百一十五"), (200, "两百"), (202, "两百零二"),
        (1001, "一千零一"), (1010, "一千零一十"), (2222, "两千两百二十二"), (10005, "一万零五"),
        (10015, "一万零一十五"), (10500, "一万零五百"), (20000, "两万"), (100000, "十万"),
        (105000, "十万五千"), (120000, "十二万"), (220000, "二十二万"), (1020000, "一百零二万"),
        (1100000, "一百一十万"), (100000001, "一亿零一"), (100001000, "一亿零一千"),
        (100010000, "一亿零一万"), (100100000, "一亿零一十万"), (200000000, "两亿"),
        (1010000000, "十亿一千万"), (10 ** 12, "一万亿"), (1000100000000, "一万零一亿"),
        (1234500000000, "一万两千三百四十五亿"), (10 ** 16, "一亿亿"), (-15, "负十五"),
        (2.5, "二点五"), ("-0.05", "负零点零五"), ("10.20", "十点二零"),
    ]), ({}, [
        (0, "zero"), (-0.0, "zero"), ("-0.00", "zero point zero zero"), (13, "thirteen"),
        (40, "forty"), (105, "one hundred five"), (1000001, "one million one"),
        (-12.5, "minus twelve point five"), (0.1 + 0.2, "zero point three"), (2.0, "two"),
        (1e-7, "zero point zero zero zero zero zero zero one"), (1e20, "one hundred quintillion"),
        (" +1,234 ", "one thousand two hundred thirty four"), ("007", "seven"),
        (".5", "zero point five"), (0.9999999999999999, "one"),
        ("100000000000000000001", "one hundred quintillion one"),
    ]), (GB, [
        (105, "one hundred and five"), (1005, "one thousand and five"),
        (1100, "one thousand one hundred"), (1005000, "one million five thousand"),
    ]), ({"ordinal": True}, [
        (0, "zeroth"), (1, "first"), (12, "twelfth"), (20, "twentieth"), (21, "twenty first"),
        ("100", "one hundredth"), (3.0, "third"),
    ]), ({"ordinal": True, **ZH}, [(2, "第二"), (15, "第十五"), (200, "第二百"), (20000, "第二万")]))


def test_hard_amounts(bench):
    check(bench, "MoneyWords", ({}, [
        (0, "zero dollars"), (1, "one dollar"), (2, "two dollars"), (0.01, "one cent"),
        (0.5, "fifty cents"), (1.01, "one dollar and one cent"), ("1.00", "one dollar"),
        (21, "twenty one dollars"), (-12.5, "minus twelve dollars and fifty cents"),
        (1.005, "one dollar and one cent"),
        (19.99 * 3, "fifty nine dollars and ninety seven cents"),
        (99.999, "one hundred dollars"), (-0.001, "zero dollars"),
        ("1.005", "one point zero zero five dollars"), ("1.5000", "one dollar and fifty cents"),
        ("9007199254740993.07", "nine quadrillion seven trillion one hundred ninety nine billion "
         "two hundred fifty four million seven hundred forty thousand nine hundred ninety three "
         "dollars and seven cents"),
    ]), (GB, [(1.01, "one pound and one penny"), (0.02, "two pence")]),
        ({"currency": "jpy"}, [(1, "one yen"), (2.5, "three yen")]),
        ({"currency": ["peso", "pesos", "centavo", "centavos"]},
         [(2.01, "two pesos and one centavo")]),
        (ZH, [
            (0, "零元"), (2, "两元"), (12, "十二元"), (10005, "一万零五元"), (0.2, "两角"),
            (0.05, "五分"), (0.12, "一角两分"), (10.05, "十元零五分"), (12.5, "十二元五角"),
            ("200.34", "两百元三角四分"), (-1.1, "负一元一角"), ("2.345", "二点三四五元")]),
        ({"currency": "USD", **ZH}, [(2.15, "两美元十五美分"), (1.05, "一美元零五美分")]))


def test_digits(bench):
    check(bench, "DigitWords", ({}, [
        ("007", "zero zero seven"), (41, "four one"), (-1, "minus one"), ("", ""),
        ("+1 (20) 3-4", "plus one two zero three four"), ("*a#", "star A hash"),
    ]), (ZH, [("1202#", "一二零二井号")]), ({"yao": True, **ZH}, [("110", "幺幺零")]))


def test_hard_dates(bench):
    everything = {"parts": ["time", "date", "weekday"]}

    check(bench, "DateWords", ({}, [
        ("2027-01-04", "January fourth twenty twenty seven"),
        ("2000-02-29", "February twenty ninth two thousand"),
        ("2005-03-22T23:59:00", "March twenty second two thousand five"),
        ("1905-12-31", "December thirty first nineteen oh five"),
        ("1900-05-03", "May third nineteen hundred"), ("2010-08-12", "August twelfth twenty ten"),
    ]), ({"parts": "time"}, [
        ("2027-01-04 00:00", "midnight"), ("2027-01-04 00:05", "twelve oh five A.M."),
        ("2027-01-04 12:00", "noon"), ("2027-01-04 12:30", "twelve thirty P.M."),
        ("2027-01-04 09:00", "nine A.M."), ("2027-01-04 23:59", "eleven fifty nine P.M."),
    ]), ({"utc_offset": -3600, **everything}, [
        (0, "Wednesday December thirty first nineteen sixty nine at eleven P.M."),
        ("2027-01-04T08:30+08:00",
         "Sunday January third twenty twenty seven at eleven thirty P.M."),
        ("2027-01-04", "Monday January fourth twenty twenty seven at midnight"),
    ]), ({"parts": ["month", "year"]}, [("2030-06-01", "June twenty thirty")]),
        ({"parts": "day", **GB}, [("2027-01-21", "the twenty first of January")]),
        (ZH, [("2027-02-02", "二零二七年二月二日"), ("2000-10-20", "二零零零年十月二十日")]),
        ({"parts": "time", **ZH}, [
            ("2027-01-04 00:00", "凌晨零点整"), ("2027-01-04 02:02", "凌晨两点零二分"),
            ("2027-01-04 12:10", "中午十二点十分"), ("2027-01-04 14:22", "下午两点二十二分"),
            ("2027-01-04 23:15", "晚上十一点十五分"),
        ]), ({**everything, **ZH}, [("2027-01-10 09:00", "二零二七年一月十日星期日上午九点整")]))


def sample(seed, digits_max, count=600):
    """Half of the digits are 0, and many 1 or 2, since the rules turn on those."""
    choose = random.Random(seed)
    return list(range(130)) + [
        int("".join(choose.choices("0000000011223456789", k=choose.randint(3, digits_max))))
        for _ in range(count)]


def spell_out(locale, rules):
    formatter = icu.RuleBasedNumberFormat(icu.URBNFRuleSetTag.SPELLOUT, icu.Locale(locale))
    formatter.setDefaultRuleSet(rules)
    return lambda number: formatter.format(icu.Formattable(float(number)))


def spaced(text):
    return " ".join(re.findall(r"[a-z]+", text))


@pytest.mark.parametrize("ordinal", [False, True])
def test_english_numbers_agree_with_icu_and_num2words(bench, ordinal):
    american = spell_out("en", "%spellout-ordinal" if ordinal else "%spellout-cardinal")
    kind = "ordinal" if ordinal else "cardinal"

    check(bench, "NumberWords",
          ({"ordinal": ordinal}, [(n, spaced(american(n))) for n in sample(1, 15)]),
          ({"ordinal": ordinal, **GB},
           [(str(n), spaced(num2words(n, to=kind))) for n in sample(2, 21)]))


def test_mandarin_numbers_agree_with_icu(bench):
    """It has 兆 for 万亿, so this stops below that. It never has 两, and says 一亿一万 with no 零."""
    rules = spell_out("zh", "%spellout-cardinal")

    def cardinal(number):
        return re.sub("亿(?=[^零千][^千]*万)", "亿零", rules(number)).replace("亿零十", "亿零一十")

    numbers = sample(3, 12, 2000)
    said = words(bench, "NumberWords", [(n, ZH) for n in numbers])

    assert [text.replace("两", "二") for text in said] == [cardinal(n) for n in numbers]
    assert not [text for text in said if re.search("两(?![百千万亿])|二[百千]|十两|^二[万亿]", text)]


def test_money_and_years_agree_with_num2words(bench):
    amounts = [Decimal(n).scaleb(-2) for n in sample(4, 14, 300) if n >= 100 and n % 100]
    years = range(1000, 2200)

    check(bench, "MoneyWords", ({"currency": "USD", **GB}, [
        (str(amount), spaced(num2words(amount, to="currency", currency="USD", separator=" and")))
        for amount in amounts]))
    check(bench, "DateWords", ({"parts": "year", **GB}, [
        (datetime.date(year, 1, 1).isoformat(), spaced(num2words(year, to="year")))
        for year in years]))


@pytest.mark.parametrize("call, error", [
    ('SayMoney("12,50")', 'SayMoney: argument 1 must be a number, or text such as "1234.50", '
                          'not "12,50"'),
    ("SayMoney(null)", "SayMoney: argument 1 must be a number"),
    ("SayNumber(1e308 * 10)", "SayNumber: argument 1 must be a number"),
    ("SayNumber(1e21)", "SayNumber: argument 1 must be a number of up to 21 digits"),
    ("SayNumber(1.5, {ordinal: true})", "SayNumber: an ordinal must be a whole number"),
    ('SayMoney(1, Late({currency: "XYZ"}))', 'SayMoney: "currency" must be one of AUD, CAD'),
    ('SayMoney(1, "CAD")', 'SayMoney: argument 2 must be a map such as {currency: "CAD"}'),
    ('MoneyWords(1, Late("EUR"))', "MoneyWords: argument 2 must be a map of options"),
    ("MoneyWords(1, Late({currency: [1, 2]}))", 'MoneyWords: "currency" must be one of'),
    ('SetLanguage("zh", Late({currency: "RMB"}))', 'SetLanguage: "currency" must be one of'),
    ("SayDate(0, {utc_offset: 8})", "Date: argument 2 must be seconds east of UTC"),
    ('SayDate(0, {utc_offset: "Asia/Shanghai"})', 'SayDate: "utc_offset" must be seconds'),
    ('SayDigits("1?")', "SayDigits: argument 1 must be digits, letters"),
    ('SayDate("2027-02-30")', "SayDate: argument 1 must be a time in seconds, or a date"),
    ('SayDate(0, Late({parts: "hour"}))', 'SayDate: each of "parts" must be one of weekday, date'),
    ('SayNumber(1, {language: "fr"})', 'SayNumber knows English ("en") and Mandarin ("zh")'),
    ('SetLanguage(Late("../x"))', "SetLanguage: the language must be a code"),
    ('Speak("a", Late({stop: "1"}))', 'Speak has no option "stop": only language, voice'),
    ('Speak("a", "x")', 'Speak: "stop_keys" must be keys'),
    ('Speak("a", {voice: "../../x"})', 'Speak: "voice" must be a name'),
    ("Speak(null)", "Speak takes text or an array of words, not null"),
    ('Speak(Repeat("a", 4097))', "Speak takes at most 4096 bytes"),
    ("SayDigits(1)", "SayDigits needs a call"),
])
def test_a_wrong_argument_is_an_error_at_the_scripts_own_line(bench, call, error):
    # Late() hides a value from the compiler, which would refuse it first.
    flow = bench.write("flow.koo", f"function Late(value) {{ return value; }}\n{call};")
    process = bench.ringway("test", flow)

    assert process.status == 1 and process.stderr.startswith(f"flow.koo:2: error: {error}")
    assert "(<library>/speech.koo:" in process.stderr
