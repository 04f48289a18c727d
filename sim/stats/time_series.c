#include "sim/stats/time_series.h"

#include "sim/kernel/time.h"

static void free_series(void *element)
{
    struct time_series *series = element;
    for (size_t bin = 0; series->current && bin < series->bin_count; bin++)
        tally_clear(&series->current[bin]);
    g_free(series->current);
    g_free(series->bins);
    g_free(series->name);
    g_free(series);
}

GPtrArray *time_series_set_new(void)
{
    return g_ptr_array_new_with_free_func(free_series);
}

static int64_t round_bin_ns(int64_t span_ns)
{
    static const int64_t steps[] = {1, 2, 5};
    for (int64_t decade = 1;; decade *= 10)
        for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
            if ((span_ns - 1) / (steps[i] * decade) < TIME_SERIES_MOST_BINS)
                return steps[i] * decade;
}

static struct time_series *find_or_add(GPtrArray *set, const char *name, enum time_series_kind kind,
                                       int64_t span_ns)
{
    for (guint i = 0; i < set->len; i++) {
        struct time_series *series = set->pdata[i];
        if (g_str_equal(series->name, name) && series->kind == kind)
            return series;
    }
    struct time_series *series = g_new(struct time_series, 1);
    int64_t bin_ns = round_bin_ns(span_ns);
    size_t count = (size_t)((span_ns - 1) / bin_ns + 1);
    *series = (struct time_series){.name = g_strdup(name),
                                   .kind = kind,
                                   .span_ns = span_ns,
                                   .bin_ns = bin_ns,
                                   .bin_count = count,
                                   .bins = g_new0(struct tally, count)};
    g_ptr_array_add(set, series);
    return series;
}

struct time_series *time_series_open(GPtrArray *set, const char *name, enum time_series_kind kind,
                                     int64_t span_ns)
{
    if (!set)
        return NULL;
    struct time_series *series = find_or_add(set, name, kind, span_ns);
    if (!series->current)
        series->current = g_new0(struct tally, series->bin_count);
    return series;
}

void time_series_add(struct time_series *series, int64_t at_ns, double x, double y)
{
    if (!series || at_ns < 0 || at_ns >= series->span_ns)
        return;
    struct tally *sums = &series->current[at_ns / series->bin_ns];
    sums->x += x;
    sums->y += y;
    if (series->kind == TIME_P99)
        tally_duration(sums, x, y);
}

void time_series_mark(GPtrArray *set, const char *name, int64_t at_ns)
{
    struct time_series *mark = time_series_open(set, name, TIME_MARK, 1);
    if (mark && mark->current->y == 0)
        time_series_add(mark, 0, (double)at_ns / NS_PER_MS, 1);
}

static double width_ns(const struct time_series *series, size_t bin)
{
    return (double)MIN(series->bin_ns, series->span_ns - (int64_t)bin * series->bin_ns);
}

static void close_bin(struct time_series *series, size_t bin)
{
    struct tally *sums = &series->current[bin];
    if (series->kind == TIME_RATE)
        tally_episode(&series->bins[bin], sums->x, width_ns(series, bin) / NS_PER_S);
    else if (sums->y > 0 && series->kind == TIME_P99)
        tally_episode(&series->bins[bin], histogram_quantile(sums->histogram, 0.99), 1);
    else if (sums->y > 0)
        tally_episode(&series->bins[bin], sums->x, sums->y);
    tally_clear(sums);
}

void time_series_end_replication(GPtrArray *set)
{
    for (guint i = 0; set && i < set->len; i++) {
        struct time_series *series = set->pdata[i];
        for (size_t bin = 0; bin < series->bin_count; bin++)
            close_bin(series, bin);
    }
}

void time_series_merge(GPtrArray *into, const GPtrArray *from)
{
    for (guint i = 0; from && i < from->len; i++) {
        const struct time_series *part = from->pdata[i];
        struct time_series *sum = find_or_add(into, part->name, part->kind, part->span_ns);
        g_assert(sum->span_ns == part->span_ns);
        for (size_t bin = 0; bin < part->bin_count; bin++)
            tally_merge(&sum->bins[bin], &part->bins[bin]);
    }
}

double time_series_middle_ms(const struct time_series *series, size_t bin)
{
    return ((double)bin * (double)series->bin_ns + width_ns(series, bin) / 2) / NS_PER_MS;
}

struct estimate time_series_estimate(const struct time_series *series, size_t bin)
{
    return tally_estimate(&series->bins[bin],
                          series->kind == TIME_SHARE ? METRIC_SHARE : METRIC_MEAN);
}
