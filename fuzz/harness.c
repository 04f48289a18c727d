#include "fuzz/harness.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "models/registry.h"
#include "sim/scenario/scenario.h"

static char *input;
static size_t input_bytes;

/* The simulator is compiled to call this in place of fopen. */
FILE *open_fuzzed_input(const char *name G_GNUC_UNUSED, const char *mode G_GNUC_UNUSED)
{
    return fmemopen(input, input_bytes, "rb");
}

void require_result_or_refusal(const void *result, GError **error)
{
    g_assert(result ? !*error : g_error_matches(*error, CACHEQUAKE_ERROR, ERROR_INPUT));
    g_clear_error(error);
}

void try_scenario(const char *text)
{
    GError *error = NULL;
    struct scenario *scenario = scenario_parse(text, "fuzz.yaml", NULL, all_models, &error);
    require_result_or_refusal(scenario, &error);
    if (scenario)
        scenario_free(scenario);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    input = memcpy(g_malloc0(count + 1), bytes, count);
    input_bytes = count;
    fuzz(input);
    g_free(input);
    return 0;
}
