#include "cli/simulate.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "sim/store/recorder.h"

#define CLEAR_TO_END_OF_LINE "\033[K"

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

static char *time_left_text(double seconds)
{
    if (!isfinite(seconds))
        return g_strdup("sizing the study");
    if (seconds < 120)
        return g_strdup_printf("%.0f s left", ceil(seconds));
    if (seconds < 7200)
        return g_strdup_printf("%.0f min left", seconds / 60);
    return g_strdup_printf("%.1f h left", seconds / 3600);
}

static void show_progress(G_GNUC_UNUSED void *recorder, double share_done, double seconds_left)
{
    static const char full[] = "##############################";
    const int width = sizeof full - 1;
    g_autofree char *left = time_left_text(seconds_left);
    fprintf(stderr, "\r[%-*.*s] %3.0f%%  %s" CLEAR_TO_END_OF_LINE, width, (int)(share_done * width),
            full, floor(100 * share_done), left);
}

static bool record_batch(void *recorder, size_t point, const struct batch *batch, GError **error)
{
    return recorder_add_batch(recorder, point, batch, error);
}

static bool run_recorded(struct study *study, struct recorder *recorder, int jobs, GError **error)
{
    bool terminal = isatty(STDERR_FILENO);
    struct study_observer observer = {record_batch, terminal ? show_progress : NULL, recorder};
    bool ran = study_run(study, jobs, &signalled, &observer, error);
    if (terminal)
        fputs("\r" CLEAR_TO_END_OF_LINE, stderr);
    return ran && recorder_finish(recorder, error);
}

struct results *simulate(const struct scenario_input *input, const char *database, bool exact,
                         int jobs, bool *interrupted, GError **error)
{
    struct store *store = store_open(database, STORE_WRITE, error);
    if (!store)
        return NULL;
    handle_interruptions(note_signal);
    struct results *results = NULL;
    struct recorder *recorder = recorder_start(store, input->scenario, input->study, exact, error);
    if (recorder && run_recorded(input->study, recorder, jobs, error))
        results = store_read_results(store, recorder_study(recorder), error);
    recorder_free(recorder);
    store_close(store);
    handle_interruptions(SIG_DFL);
    *interrupted = signalled;
    return results;
}
