#include "cli/common/inputs.h"

#include <signal.h>
#include <unistd.h>

#include "cli/common/command.h"
#include "cli/common/examples.h"
#include "cli/common/expect.h"
#include "cli/common/figures.h"
#include "models/registry.h"
#include "sim/tune/question.h"

enum { TIMEOUT_S = 5 };

static void explain_the_wait(G_GNUC_UNUSED int signal_number)
{
    static const char message[] =
        "cachequake: still reading files and placing keys; long traces and logs take a while, and "
        "so does each point of a sweep that places keys differently\n";
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
}

static bool check_tune_section(const struct scenario *scenario, GError **error)
{
    struct question question = {0};
    bool sound =
        !point_gives(scenario->points, "tune") || question_read(&question, scenario, error);
    question_clear(&question);
    return sound;
}

/* For a scenario that could not be read, says what the user may have meant. */
static void hint_at_scenario(const char *file, GError **error)
{
    const bool is_example = g_strv_contains(example_names, file) && access(file, F_OK) != 0;
    if (!is_example && !g_str_has_suffix(file, ".sqlite"))
        return;
    g_clear_error(error);
    if (is_example)
        fail_with(error, ERROR_INPUT,
                  "%s: no such file; to use the example of that name, save it first with "
                  "`cachequake init %s > %s.yaml`",
                  file, file, file);
    else
        fail_with(
            error, ERROR_INPUT,
            "%s: expected a scenario, not a database; `report`, `plot` and `explain` read those",
            file);
}

bool scenario_input_open(struct scenario_input *input, const char *file, char **overrides,
                         bool exact, GError **error)
{
    signal(SIGALRM, explain_the_wait);
    alarm(TIMEOUT_S);
    input->scenario = scenario_load(file, (const char *const *)overrides, all_models, error);
    if (!input->scenario)
        hint_at_scenario(file, error);
    else if (check_tune_section(input->scenario, error))
        input->study = study_new(input->scenario, exact, error);
    alarm(0);
    return input->study && expectations_measurable(input->scenario, input->study, error);
}

void scenario_input_close(struct scenario_input *input)
{
    g_clear_pointer(&input->study, study_free);
    g_clear_pointer(&input->scenario, scenario_free);
}

bool stored_input_find(struct stored_input *input, const char *database, const char *study,
                       GError **error)
{
    int64_t number = CATALOGUE_LATEST;
    if (command_number("--study", study, 1, G_MAXINT32, &number, error))
        input->store = store_open(database, STORE_READ, error);
    if (input->store)
        input->entry = catalogue_find(input->store, number, error);
    return input->entry;
}

bool stored_input_open(struct stored_input *input, const char *database, const char *study,
                       GError **error)
{
    if (!stored_input_find(input, database, study, error))
        return false;
    input->results = store_read_results(input->store, input->entry->study, error);
    if (!input->results)
        return false;
    if (input->entry->advice)
        input->tuning = tuning_open(input->store, input->entry->study, input->entry->advice,
                                    model_named(input->results->model), error);
    return !input->entry->advice || input->tuning;
}

void stored_input_close(struct stored_input *input)
{
    tuning_free(input->tuning);
    catalogue_entry_free(input->entry);
    results_free(input->results);
    store_close(input->store);
}

const struct results *stored_input_estimates(const struct stored_input *input)
{
    return input->tuning ? &input->tuning->designs : input->results;
}
