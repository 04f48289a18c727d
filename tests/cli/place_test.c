#include "tests/support/program.h"

#define PLACE(scheme, servers) "place", "--scheme", scheme, "--servers", servers

static void place_names_the_server_as_it_was_listed(G_GNUC_UNUSED void **state)
{
    assert_string_equal(cachequake(PLACE("slots", "a, b:1,[::1]:2"), "bar", "{1000}", "c").out,
                        "a\n[::1]:2\nb:1\n");
    GSubprocess *process = program_start(ARGUMENTS(PLACE("modula", "192.0.2.1:11211,192.0.2.2")));
    assert_string_equal(program_finish(process, "page:267853\r\npage:375951").out,
                        "192.0.2.2\n192.0.2.1:11211\n");
}

static void place_refuses_what_it_would_misread(G_GNUC_UNUSED void **state)
{
    assert_refused(cachequake("place", "--servers", "a", "key"), "needs both options");
    assert_refused(cachequake(PLACE("ketema", "a"), "key"), "did you mean 'ketama'");
    assert_refused(cachequake(PLACE("ketama", ""), "key"), "from 1 to 16384 servers");
    assert_refused(cachequake(PLACE("ketama", "a,,b"), "key"), "HOST:PORT between the commas");
    assert_refused(cachequake(PLACE("ketama", "a b"), "key"), "not 'a b'");
    assert_refused(cachequake(PLACE("twemproxy", "a:11211:2"), "key"), "weights are not modelled");
    assert_refused(cachequake(PLACE("ketama", "a,b,a"), "key"), "'a' is listed twice");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(place_names_the_server_as_it_was_listed),
        scratch_test(place_refuses_what_it_would_misread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
