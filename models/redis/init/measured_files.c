#include "models/redis/init/measured_files.h"

#include <math.h>

#include "models/redis/import/stalls.h"
#include "sim/draft/faults.h"
#include "sim/world/network.h"

#define format(...) page_format(page, __VA_ARGS__)
#define duration(value_ns) page_quantity(page, PARAM_DURATION, value_ns)

static void draft_remarks(struct page *page, int indent, const char *file,
                          const struct measurements *measurements)
{
    for (size_t i = 0; i < measurements->remarks->len; i++)
        page_warn(page, indent, file, measurements->remarks->pdata[i]);
}

/* Adds the file's probes to the totals. */
static bool draft_round_trips(struct page *page, const char *name, const char *file, double *sent,
                              double *received)
{
    if (!file)
        return true;
    struct measurements measurements;
    struct measurement_request request = {file, .forms = redis_stall_forms};
    bool read = measurements_read(request, &measurements, page->error);
    if (read) {
        struct distribution samples = measurements_distribution(&measurements);
        page_samples(page, 2, name, &samples,
                     draft_describe_samples(page, &samples, measurements.form));
        draft_remarks(page, 2, file, &measurements);
    }
    *sent += measurements.sent;
    *received += measurements.received;
    measurements_clear(&measurements);
    return read;
}

bool draft_links(struct page *page, const struct draft_sources *files, int zones)
{
    double sent = 0, received = 0;
    if (files->cross_zone_rtt && zones == 1)
        return fail_with(page->error, ERROR_INPUT,
                         "--cross-zone-rtt needs --zones, with several zones");
    if (!files->rtt)
        page_setting(page, "  rtt: {dist: lognormal, median: 300us, p99: 2ms}",
                     "assumed; --rtt reads ping's output");
    if (zones > 1 && !files->cross_zone_rtt)
        page_setting(page, "  cross-zone-rtt: 1ms",
                     "assumed; --cross-zone-rtt reads ping's output");
    if (!draft_round_trips(page, "rtt", files->rtt, &sent, &received) ||
        !draft_round_trips(page, "cross-zone-rtt", files->cross_zone_rtt, &sent, &received))
        return false;
    if (sent == 0) {
        page_setting(page, "  loss: 0", "assumed");
        return true;
    }
    page_setting(page, format("  loss: %.6g", network_loss_of_probes(sent, received)),
                 format("measured: %.0f of %.0f round trips lost; this is each way's share",
                        sent - received, sent));
    return true;
}

/* The period that the stalls are known to cover, or 0. A file that knows its own outranks
 * --watched, which would spread its stalls over time that it never saw. */
static double watched_period_ns(struct page *page, const struct draft_sources *files,
                                const struct measurements *stalls)
{
    if (stalls->watched_ns == 0)
        return files->watched_ns;
    if (files->watched_ns > 0)
        page_warn(page, 4, files->stalls,
                  format("it covers %s, which is used in place of --watched",
                         duration(stalls->watched_ns)));
    return stalls->watched_ns;
}

/* The newest entries of a log may be a burst, whose pace would give more than were ever logged. */
static bool logged_count_bounds_rate(double watched_ns, const struct measurements *stalls)
{
    return stalls->logged > 0 &&
           watched_ns / stalls->logged > stalls->watched_ns / stalls->samples_ns->len;
}

/* Time stamps only bound the period, as the quiet before and after is not shown. */
static bool draft_logged_rate(struct page *page, const struct draft_sources *files,
                              const struct measurements *stalls)
{
    const char *file = files->stalls;
    double count = stalls->samples_ns->len, span_ns = (stalls->last_s - stalls->first_s) * NS_PER_S;
    double watched_ns = files->watched_ns;
    if (logged_count_bounds_rate(watched_ns, stalls)) {
        count = stalls->logged;
        page_warn(
            page, 4, file,
            format("all %.0f are taken to fall within --watched, and to be as long as the %u that "
                   "are left; if the server restarted in that time, give its uptime instead",
                   count, stalls->samples_ns->len));
    } else if (stalls->logged > 0 && stalls->watched_ns == 0) {
        return fail_with(page->error, ERROR_INPUT,
                         "%s: it holds only the newest %.0f of %.0f entries, and they fall in one "
                         "second; its IDs count from the server's start, so give the uptime from "
                         "INFO server, as in --watched 7d",
                         file, count, stalls->logged);
    } else {
        watched_ns = watched_period_ns(page, files, stalls);
    }
    if (watched_ns == 0 && span_ns == 0)
        return fail_with(page->error, ERROR_INPUT,
                         "%s: a rate needs the period that was watched, and the file does not say "
                         "it; give it, as in --watched 7d",
                         file);
    if (stalls->watched_ns == 0 && watched_ns > 0 && watched_ns < span_ns)
        return fail_with(page->error, ERROR_INPUT, "%s: its times span %s, more than --watched",
                         file, duration(span_ns));
    if (watched_ns > 0) {
        draft_rate(page, count, watched_ns / NS_PER_S,
                   format("measured: %.0f in %s on one node", count, duration(watched_ns)));
        return true;
    }
    draft_rate(page, fmax(count - 1, 1), span_ns / NS_PER_S,
               "assumed from the first and last times");
    page_warn(page, 4, file,
              format("how long was the node watched? Its stalls span %s, which is assumed and may "
                     "overstate their rate; say with --watched",
                     duration(span_ns)));
    return true;
}

bool draft_logged_stalls(struct page *page, const struct draft_sources *files)
{
    page_lines(page, "  stall:\n    kind: pause\n");
    page_setting(page, "    target: node", "assumed: all nodes stall alike, each on its own");
    struct measurement_request request = {files->stalls,     files->column,     files->unit,
                                          redis_stall_forms, .of_events = true, files->rows};
    struct measurements stalls;
    bool read =
        measurements_read(request, &stalls, page->error) && draft_logged_rate(page, files, &stalls);
    if (read) {
        draft_stall_lengths(page, measurements_distribution(&stalls), stalls.form, files->stalls);
        draft_remarks(page, 4, files->stalls, &stalls);
    }
    measurements_clear(&stalls);
    return read;
}
