#include <glib.h>

#include "sim/settings/quantity.h"
#include "tests/support/check.h"

static void reads_units(G_GNUC_UNUSED void **state)
{
    static const struct {
        enum param_type type;
        const char *text;
        double value;
    } cases[] = {
        {PARAM_DURATION, "250us", 250e3},
        {PARAM_DURATION, "250 \u00b5s", 250e3},
        {PARAM_DURATION, "1.5 s", 1.5e9},
        {PARAM_DURATION, "1.5\u00a0Seconds", 1.5e9},
        {PARAM_DURATION, "5min", 300e9},
        {PARAM_DURATION, "6h", 21600e9},
        {PARAM_DURATION, "30d", 2592e12},
        {PARAM_DURATION, "1y", 31557600e9},
        {PARAM_SIZE, "4GB", 4294967296.0},
        {PARAM_SIZE, "1500", 1500},
        {PARAM_BANDWIDTH, "1Gbit/s", 1e9},
        {PARAM_BANDWIDTH, "2.5 gbps", 2.5e9},
        {PARAM_BANDWIDTH, "100Mb/s", 1e8},
        {PARAM_BANDWIDTH, "125MB/s", 1e9},
        {PARAM_RATE, "1000/s", 1000},
        {PARAM_RATE, "2/y", 2 / 31557600.0},
        {PARAM_RATE, "1 / 6h", 1 / 21600.0},
        {PARAM_PROBABILITY, "1e-3", 0.001},
        {PARAM_PROBABILITY, "1/1000", 0.001},
        {PARAM_PROBABILITY, "0.1 %", 0.001},
        {PARAM_COUNT, "1e6", 1e6},
        {PARAM_COUNT, "200_000", 2e5},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double value;
        assert_true(quantity_parse(cases[i].type, cases[i].text, NULL, &value));
        assert_near(value, cases[i].value, 1e-15);
    }
}

static void refuses_what_is_in_doubt(G_GNUC_UNUSED void **state)
{
    static const struct {
        enum param_type type;
        const char *text;
    } cases[] = {
        {PARAM_DURATION, "200"},    {PARAM_DURATION, "1M"},      {PARAM_DURATION, "1,5s"},
        {PARAM_DURATION, "1s 2ms"}, {PARAM_DURATION, "ms"},      {PARAM_RATE, "1000"},
        {PARAM_RATE, "1/0s"},       {PARAM_RATE, "1/fortnight"}, {PARAM_PROBABILITY, "1/0"},
        {PARAM_PROBABILITY, "0/0"}, {PARAM_NUMBER, "nan"},       {PARAM_NUMBER, "1e999"},
        {PARAM_NUMBER, ""},         {PARAM_COUNT, "2.5"},        {PARAM_COUNT, "0x10"},
        {PARAM_COUNT, "1,000"},     {PARAM_SIZE, "4s"},          {PARAM_BANDWIDTH, "1000"},
        {PARAM_BANDWIDTH, "1GB"},   {PARAM_BANDWIDTH, "1GBPS"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double value;
        if (quantity_parse(cases[i].type, cases[i].text, NULL, &value))
            fail_msg("read '%s' as %g", cases[i].text, value);
    }
}

static void writes_what_it_reads(G_GNUC_UNUSED void **state)
{
    static const struct {
        enum param_type type;
        const char *text;
    } cases[] = {
        {PARAM_DURATION, "100.6ms"},
        {PARAM_DURATION, "-5min"},
        {PARAM_DURATION, "0s"},
        {PARAM_RATE, "2/y"},
        {PARAM_RATE, "1/h"},
        {PARAM_RATE, "1000/s"},
        {PARAM_SIZE, "4GB"},
        {PARAM_COUNT, "12345678"},
        {PARAM_PROBABILITY, "0.001"},
        {PARAM_RATE, "1e+300/s"},
        {PARAM_BANDWIDTH, "2.5Gbit/s"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double value;
        assert_true(quantity_parse(cases[i].type, cases[i].text, NULL, &value));
        g_autofree char *text = quantity_format(cases[i].type, value);
        assert_string_equal(text, cases[i].text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_units),
        cmocka_unit_test(refuses_what_is_in_doubt),
        cmocka_unit_test(writes_what_it_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
