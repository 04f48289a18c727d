#include <unistd.h>

#include "sim/measured/measurements.h"
#include "tests/support/input_error.h"

struct sample {
    const char *text, *column, *unit;
};

static double *read_sample(const struct sample *sample, size_t *count, GError **error)
{
    g_autofree char *file = NULL;
    close(g_file_open_tmp("measurements-XXXXXX", &file, NULL));
    assert_true(g_file_set_contents(file, sample->text, -1, NULL));
    struct measurements measurements;
    struct measurement_request request = {file, sample->column, .unit = sample->unit};
    double *samples_ns = measurements_read(request, &measurements, error)
                             ? g_array_steal(measurements.samples_ns, count)
                             : NULL;
    measurements_clear(&measurements);
    unlink(file);
    return samples_ns;
}

static void reads_files_as_people_save_them(G_GNUC_UNUSED void **state)
{
    static const struct sample samples[] = {
        {.text = "1.5ms\n250 us\n"},
        {.text = "\ufeff1.5ms\r\n\r\n# a note, too\r\n  0.00025s  "},
        {.text = "rtt_ms\r1.5\r.25\r"},
        {.text = "rtt\n1.5ms\n250us\n"},
        {.text = "rtt_ms\n\"1,5\"\n\"0,25\"\n"},
        {.text = "Round trips\n\nhost,\"RTT (\u00b5s)\",\na,1500,\n,,\nb,,\n\"c,d\",2.5E+02,\n"},
        {.text = "sep=;\nday;Latency [ms]\n1;1,5\n2;0,250\n"},
        {.text = "rtt_min\trtt\n7\t1.5ms\n8\t250us\n"},
        {"rtt_ms,stall_ms\n9,1.5\n9,0.25\n", .column = "Stall-MS"},
        {.text = "host,rtt_ms\na,1.5\nb,0.25\nTotal,1.75\n"},
        {"9,1500\n9,250\n", "2", "us"},
        {.text = "rtt_us\n\"1,500.0\"\n250\n"},
        {.text = "n;rtt_us\n1;1.500,0\n2;250\n"},
        {.text = "n;rtt_us\n1;1\u202f500\n2;250,0\n"},
        {.text = "rtt_ns\n\"1,500,000\"\n\"250,000\"\n"},
        {.text = "rtt_ns\n1'500'000\n250'000\u00a0\n"},
        {.text = "rtt_ms\n1.500\n2.500E-01\n"},
        {.text = "host,node,rtt\na,b,\"1,500.0 us\"\na,b,250 us\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autoptr(GError) error = NULL;
        size_t count = 0;
        g_autofree double *samples_ns = read_sample(&samples[i], &count, &error);
        if (count != 2 || samples_ns[0] != 250e3 || samples_ns[1] != 1.5e6)
            fail_msg("%s: %s", samples[i].text, error ? error->message : "misread");
    }
}

static void refuses_to_guess(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *message;
        struct sample sample;
    } cases[] = {
        {"holds no durations", {.text = ""}},
        {"holds no durations", {.text = "rtt_ms\n"}},
        {":1: '1.5' has no unit", {.text = "1.5\n"}},
        {":3: 'timeout' is not a duration", {.text = "1ms\r\n\r\ntimeout\r\n"}},
        {":1: '12 mss' is not a duration", {.text = "12 mss\n1ms\n"}},
        {":2: '-1' is negative", {.text = "ms\n-1\n"}},
        {":2: '#N/A' is not a duration", {.text = "rtt_ms\n#N/A\n1\n"}},
        {":1: no headings", {.text = "1,5 ms\n2,5 ms\n"}},
        {":2: 2 columns", {.text = "rtt_ms\n1,5\n"}},
        {":2: '1,234' leaves the decimal mark in doubt", {.text = "n;rtt_ms\n1;1,234\n"}},
        {":3: '1.234' leaves the decimal mark in doubt", {.text = "n;rtt_ms\n1;1,5\n2;1.234\n"}},
        {":3: '1,562.4' leaves the decimal mark", {.text = "n;ms\n1;1,5\n2;1,562.4\n3;2,5\n"}},
        {":2: '1,56.4' leaves the decimal mark", {.text = "n;ms\n1;1,56.4\n2;1.5\n"}},
        {":2: '1.562' leaves the decimal mark", {.text = "n;ms\n1;1.562\n2;250\n"}},
        {"expected one of: a_ms, b_ms", {.text = "a_ms,b_ms\n1,2\n"}},
        {"did you mean 'rtt_ms'", {"host,rtt_ms\na,2\n", .column = "rtt"}},
        {"contradicts 'unit: s'", {"rtt_ms\n2\n", .unit = "s"}},
        {"not UTF-8", {.text = "250\xb5s\n"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        size_t count;
        g_autofree double *samples_ns = read_sample(&cases[i].sample, &count, &error);
        assert_null(samples_ns);
        assert_input_error(error, cases[i].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_files_as_people_save_them),
        cmocka_unit_test(refuses_to_guess),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
