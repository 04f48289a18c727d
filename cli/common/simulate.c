#include "cli/common/simulate.h"

#include <signal.h>
#include <stdio.h>

#include "sim/store/recorder.h"

struct watchers {
    struct recorder *recorder;
    struct progress *progress;
};

static atomic_bool signalled;

static void note_signal(G_GNUC_UNUSED int number)
{
    signalled = true;
}

static void handle_interruptions(void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static void show_progress(void *watchers, struct study_progress state)
{
    progress_show(((struct watchers *)watchers)->progress, state);
}

static bool record_batch(void *watchers, size_t point, const struct batch *batch, GError **error)
{
    return recorder_add_batch(((struct watchers *)watchers)->recorder, point, batch, error);
}

static bool run_recorded(struct study *study, struct recorder *recorder,
                         const struct request *request, struct progress *progress, GError **error)
{
    if (recorder_how_started(recorder) == RECORDER_COMPLETE)
        return true;
    struct watchers watchers = {recorder, progress};
    struct study_observer observer = {record_batch, show_progress, &watchers};
    g_autoptr(GError) failure = NULL;
    bool ran = study_run(study, (int)request->jobs, &signalled, &observer, &failure);
    progress_erase(progress);
    return (ran && recorder_finish(recorder, &failure)) ||
           fail_with(error, failure->code, "%s%s", failure->message,
                     failure->code == ERROR_ENVIRONMENT
                         ? "; what was stored is sound, and --resume goes on from it"
                         : "");
}

static void tell_of_resuming(const struct recorder *recorder, const char *database)
{
    static const char *const news[] = {
        [RECORDER_NEW] =
            "is new: no earlier one has this version, scenario, files, seed, mode and shard",
        [RECORDER_RESUMED] = "goes on from its stored batches",
        [RECORDER_COMPLETE] = "is already complete"};
    fprintf(stderr, "cachequake: %s: study %" G_GINT64_FORMAT " %s\n", database,
            recorder_study(recorder), news[recorder_how_started(recorder)]);
}

struct results *simulate(const struct scenario_input *input, const struct request *request,
                         struct progress *progress, bool *interrupted, GError **error)
{
    struct store *store = study_can_run(input->study, error)
                              ? store_open(request->database, STORE_WRITE, error)
                              : NULL;
    if (!store)
        return NULL;
    handle_interruptions(note_signal);
    struct results *results = NULL;
    struct recorder *recorder =
        recorder_start(store, input->scenario, input->study, request->resume, error);
    if (recorder && request->resume && !progress->is_round)
        tell_of_resuming(recorder, request->database);
    if (recorder && run_recorded(input->study, recorder, request, progress, error))
        results = store_read_results(store, recorder_study(recorder), error);
    recorder_free(recorder);
    store_close(store);
    handle_interruptions(SIG_DFL);
    *interrupted = signalled;
    return results;
}
