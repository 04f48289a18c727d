#include "cli/common/progress.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define CLEAR_TO_END_OF_LINE "\033[K"

enum { LONG_STUDY_S = 30, LONG_ROUND_S = 10 };
/* A warning is given again if the forecast grows by this factor. */
#define WORTH_REPEATING 4

struct progress progress_start(bool is_round)
{
    return (struct progress){is_round, isatty(STDERR_FILENO),
                             is_round ? LONG_ROUND_S : LONG_STUDY_S};
}

static char *time_text(double seconds)
{
    if (seconds < 120)
        return g_strdup_printf("%.0f s", ceil(seconds));
    if (seconds < 7200)
        return g_strdup_printf("%.0f min", seconds / 60);
    if (seconds < 72 * 3600)
        return g_strdup_printf("%.1f h", seconds / 3600);
    return g_strdup_printf("%.0f days", seconds / 86400);
}

static void warn_of_long_study(struct progress *progress, struct study_progress state)
{
    progress->warn_above_s = state.seconds_left * WORTH_REPEATING;
    progress_erase(progress);
    g_autofree char *left = time_text(state.seconds_left);
    fprintf(stderr,
            "cachequake: this %s needs about %s more%s; %s, and --resume goes on after Ctrl-C\n",
            progress->is_round ? "round" : "study", left, state.sized ? "" : ", by an early guess",
            progress->is_round
                ? "`tune` runs ten or more, of which the precise ones take longest. A "
                  "looser run.precision or a smaller search would shorten it"
                : "a looser run.precision, fewer run.replications or a shorter "
                  "run.duration would shorten it");
}

void progress_show(struct progress *progress, struct study_progress state)
{
    if (state.seconds_left > progress->warn_above_s)
        warn_of_long_study(progress, state);
    if (!progress->terminal)
        return;
    static const char full[] = "##############################";
    const int width = sizeof full - 1;
    g_autofree char *left = time_text(state.seconds_left);
    fprintf(stderr, "\r[%-*.*s] %3.0f%%  %s%s left" CLEAR_TO_END_OF_LINE, width,
            (int)(state.share_done * width), full, floor(100 * state.share_done),
            state.sized ? "" : "perhaps ", left);
}

void progress_erase(const struct progress *progress)
{
    if (progress->terminal)
        fputs("\r" CLEAR_TO_END_OF_LINE, stderr);
}
