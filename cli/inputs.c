#include "cli/inputs.h"

#include "cli/command.h"
#include "cli/expect.h"
#include "models/registry.h"

bool scenario_input_open(struct scenario_input *input, const char *file, char **overrides,
                         bool exact, GError **error)
{
    input->scenario = scenario_load(file, (const char *const *)overrides, all_models, error);
    if (input->scenario)
        input->study = study_new(input->scenario, exact, error);
    return input->study && expectations_measurable(input->scenario, input->study, error);
}

void scenario_input_close(struct scenario_input *input)
{
    g_clear_pointer(&input->study, study_free);
    g_clear_pointer(&input->scenario, scenario_free);
}

bool stored_input_open(struct stored_input *input, const char *database, const char *study,
                       GError **error)
{
    int64_t number = STORE_LATEST_STUDY;
    if (command_number("--study", study, 1, G_MAXINT32, &number, error))
        input->store = store_open(database, STORE_READ, error);
    if (input->store)
        input->results = store_read_results(input->store, number, error);
    return input->results;
}

void stored_input_close(struct stored_input *input)
{
    results_free(input->results);
    store_close(input->store);
}
