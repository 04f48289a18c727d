#include <stdio.h>

#include "cli/common/request.h"
#include "cli/common/simulate.h"
#include "models/registry.h"
#include "sim/render/export.h"
#include "sim/render/text_table.h"
#include "sim/store/recorder.h"
#include "sim/tune/advice.h"
#include "sim/tune/search.h"

struct tune_job {
    struct request request;
    char *merged; /* With --shard: the database of the rounds that have been merged. */
    struct shard shard;
    struct progress progress;
    bool interrupted;
};

static char **joined_overrides(const struct request *request, const char *const *further)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (request->overrides)
        g_strv_builder_addv(builder, (const char **)request->overrides);
    if (further)
        g_strv_builder_addv(builder, (const char **)further);
    return g_strv_builder_end(builder);
}

static struct scenario *load_design(void *context, const char *const *further, GError **error)
{
    const struct request *request = &((struct tune_job *)context)->request;
    g_auto(GStrv) overrides = joined_overrides(request, further);
    return scenario_load(request->file, (const char *const *)overrides, all_models, error);
}

/* The round, if it has been merged. Otherwise this runs the shard's part of it, and stops. */
static struct results *share_round(struct tune_job *job, struct scenario_input *input,
                                   GError **error)
{
    bool exists = g_file_test(job->merged, G_FILE_TEST_EXISTS);
    struct store *store = exists ? store_open(job->merged, STORE_READ, error) : NULL;
    int64_t study = store ? recorder_find_complete(store, input->scenario, input->study) : 0;
    struct results *whole = study ? store_read_results(store, study, error) : NULL;
    store_close(store);
    if (whole || *error)
        return whole;
    study_set_shard(input->study, job->shard);
    results_free(simulate(input, &job->request, &job->progress, &job->interrupted, error));
    if (!*error && !job->interrupted)
        printf("This shard's part of a round is in %s. Merge the parts into %s, and run the shards "
               "again.\n",
               job->request.database, job->merged);
    return NULL;
}

static struct results *run_round(void *context, const char *const *further, bool precise,
                                 GError **error)
{
    struct tune_job *job = context;
    const struct request *request = &job->request;
    g_auto(GStrv) overrides = joined_overrides(request, further);
    struct scenario_input input = {0};
    struct results *results = NULL;
    if (scenario_input_open(&input, request->file, overrides, request->exact, error))
        results = precise && job->shard.count > 1
                      ? share_round(job, &input, error)
                      : simulate(&input, request, &job->progress, &job->interrupted, error);
    scenario_input_close(&input);
    if (job->interrupted)
        g_clear_pointer(&results, results_free);
    return results;
}

/* Stores the advice, and reads it back as `report` will. */
static struct tuning *save(const struct request *request, const struct advice *advice,
                           GError **error)
{
    const struct scenario *scenario = advice->rounds->question->scenario;
    json_auto_t *studies = json_array();
    for (guint i = 0; i < advice->rounds->studies->len; i++)
        json_array_append_new(
            studies, json_integer(((struct results *)advice->rounds->studies->pdata[i])->study));
    int64_t chosen = advice_round(advice)->study;
    struct store *store = store_open(request->database, STORE_WRITE, error);
    struct tuning *tuning = NULL;
    if (store && catalogue_add_tuning(store, chosen, studies, scenario->resolved_yaml,
                                      advice->document, error))
        tuning = tuning_open(store, chosen, advice->document, scenario->model, error);
    store_close(store);
    return tuning;
}

static void print_advice(enum format format, const struct tuning *tuning, const GString *table)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (format == FORMAT_JSON)
        export_estimates_json_with(text, &tuning->designs,
                                   json_incref(json_object_get(tuning->advice, "output")));
    else if (format == FORMAT_CSV)
        export_estimates_csv(text, &tuning->designs);
    else
        g_string_printf(text, "%s\n", table->str);
    fputs(text->str, stdout);
    fflush(stdout);

    g_autoptr(GPtrArray) sentences = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    tuning_answer(tuning, sentences);
    g_autofree char *answer = g_strjoinv(" ", (char **)sentences->pdata);
    text_paragraph(g_string_truncate(text, 0), "", "%s", answer);
    const char *action = tuning_text(tuning, "action");
    g_auto(GStrv) lines = g_strsplit(action ? action : "", "\n", -1);
    for (char **line = lines; *line; line++)
        g_string_append_printf(text, "%s    %s\n", line == lines ? "\n" : "", *line);
    fprintf(format == FORMAT_TABLE ? stdout : stderr, "%s\n%s", text->str,
            tuning_text(tuning, "notes"));
}

static int conclude(const struct request *request, const struct advice *advice, GError **error)
{
    struct tuning *tuning = save(request, advice, error);
    if (!tuning)
        return ERROR_INPUT;
    print_advice(request->format, tuning, advice->table);
    g_autoptr(GPtrArray) figures =
        tuning_figures(tuning, advice->rounds->question->scenario->model);
    int status = request_conclude(request, tuning->chosen, figures, false);
    tuning_free(tuning);
    return status;
}

static int answer(struct tune_job *job, struct question *question, GError **error)
{
    const struct request *request = &job->request;
    struct rounds rounds = rounds_new(
        question, (struct round_runner){load_design, run_round, job, request->exact}, error);
    struct advice advice = {0};
    struct candidate *best = search_best(&rounds);
    int status = EXIT_SUCCESS;
    if (best && job->shard.count > 1)
        printf("Every round is merged. For the advice, run `tune` without --shard, and with "
               "--resume --db %s\n",
               job->merged);
    else if (best && advice_make(&advice, &rounds, best))
        status = conclude(request, &advice, error);
    if (job->interrupted) {
        fprintf(stderr,
                "cachequake: interrupted before any advice; the estimates so far are in %s\n",
                request->database);
        status = EXIT_INTERRUPTED;
    }
    advice_clear(&advice);
    rounds_clear(&rounds);
    return status;
}

/* A shard goes through the whole search each time, so it always resumes. */
static bool check_sharding(struct tune_job *job, const struct study *study, GError **error)
{
    job->shard = study_shard(study);
    job->request.resume |= job->shard.count > 1;
    return !job->merged == !job->request.shard ||
           fail_with(error, ERROR_INPUT,
                     "--shard and --merged go together: the second names the database that `merge` "
                     "writes");
}

static int tune(char **argv, GError **error)
{
    struct tune_job job = {.progress = progress_start(true)};
    struct scenario_input input = {0};
    struct question question = {0};
    const GOptionEntry own[] = {
        TEXT_OPTION("shard", &job.request.shard, "Run only part K of N of the search's next round",
                    "K/N"),
        TEXT_OPTION("merged", &job.merged,
                    "With --shard: the database that holds the merged rounds", "FILE"),
        {0},
    };
    int status = ERROR_INPUT;
    if (request_open(&job.request, &input, &tune_command, own, argv, error) &&
        check_sharding(&job, input.study, error) &&
        question_read(&question, input.scenario, error) &&
        question_check(&question, study_description(input.study, 0)->metrics, job.request.exact,
                       error))
        status = answer(&job, &question, error);
    question_clear(&question);
    scenario_input_close(&input);
    request_clear(&job.request);
    g_free(job.merged);
    return status;
}

const struct command tune_command = {
    "tune", "SCENARIO", "Find the best timeout, layout or client settings within your limits",
    tune};
