#include "cli/common/progress.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define CLEAR_TO_END_OF_LINE "\033[K"

enum { LONG_STUDY_S = 30, LONG_PILOT_S = 10 };

struct progress progress_start(void)
{
    return (struct progress){g_get_monotonic_time(), .terminal = isatty(STDERR_FILENO)};
}

static char *time_text(double seconds)
{
    if (seconds < 120)
        return g_strdup_printf("%.0f s", ceil(seconds));
    if (seconds < 7200)
        return g_strdup_printf("%.0f min", seconds / 60);
    return g_strdup_printf("%.1f h", seconds / 3600);
}

static void warn_of_long_study(struct progress *progress, double seconds_left)
{
    if (seconds_left >= LONG_STUDY_S && !progress->told_estimate) {
        progress->told_estimate = true;
        progress_erase(progress);
        g_autofree char *left = time_text(seconds_left);
        fprintf(stderr,
                "cachequake: this study needs about %s more; a looser run.precision or fewer "
                "run.replications would shorten it, and --resume goes on after Ctrl-C\n",
                left);
    } else if (isnan(seconds_left) && !progress->told_unknown &&
               g_get_monotonic_time() - progress->started_us > LONG_PILOT_S * G_TIME_SPAN_SECOND) {
        progress->told_unknown = true;
        progress_erase(progress);
        fprintf(stderr,
                "cachequake: still sizing the study after %d s, so it may take long; run.max-time "
                "sets a limit\n",
                LONG_PILOT_S);
    }
}

void progress_show(struct progress *progress, double share_done, double seconds_left)
{
    warn_of_long_study(progress, seconds_left);
    if (!progress->terminal)
        return;
    static const char full[] = "##############################";
    const int width = sizeof full - 1;
    g_autofree char *left = isnan(seconds_left) ? NULL : time_text(seconds_left);
    fprintf(stderr, "\r[%-*.*s] %3.0f%%  %s%s" CLEAR_TO_END_OF_LINE, width,
            (int)(share_done * width), full, floor(100 * share_done),
            left ? left : "sizing the study", left ? " left" : "");
}

void progress_erase(const struct progress *progress)
{
    if (progress->terminal)
        fputs("\r" CLEAR_TO_END_OF_LINE, stderr);
}
