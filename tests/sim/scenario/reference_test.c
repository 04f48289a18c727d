#include "models/registry.h"
#include "sim/scenario/reference.h"
#include "tests/support/toy_model.h"

static void describes_each_setting(G_GNUC_UNUSED void **state)
{
    g_autofree char *page = reference_markdown(toy_models);
    assert_non_null(
        strstr(page, "| `nodes` | integer, 1 to 100 | `3` | Servers |\n"
                     "| `replica-timeout` | duration; a bare number is in ms | `15000` | Patience. "
                     "Also `slave-timeout` |\n"));
    assert_non_null(strstr(page, "| `kind` | `crash`, `clock-step` | required |"));
    assert_non_null(strstr(page, "| `mix.get` | probability |"));
    assert_non_null(strstr(page, "| `recovery_ms` |  | Until well |"));
}

static void the_manual_is_current(G_GNUC_UNUSED void **state)
{
    g_autofree char *page = reference_markdown(all_models);
    g_autofree char *saved = NULL;
    assert_true(g_file_get_contents(SOURCE_DIR "/docs/reference/settings.md", &saved, NULL, NULL));
    if (strcmp(page, saved) != 0)
        fail_msg("out of date; run: build/cachequake reference > docs/reference/settings.md");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(describes_each_setting),
        cmocka_unit_test(the_manual_is_current),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
