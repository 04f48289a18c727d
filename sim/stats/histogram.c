#include "sim/stats/histogram.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

/* A bucket's number is a double's exponent and leading mantissa bits, so its edges are exact. */
enum { DROPPED_BITS = 52 - 9 };
/* Values are sparse at this width, so buckets come in small pages, made on first use. */
enum { PAGE_BUCKETS = 32 };

struct histogram {
    double zero_weight; /* Of the values that are not above 0. */
    uint64_t first_page, page_count;
    double **pages; /* NULL where there is none yet. */
};

static uint64_t bucket_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> DROPPED_BITS;
}

/* The value so many half-buckets above the bucket's lower edge. */
static double value_in(uint64_t bucket, uint64_t halves)
{
    uint64_t bits = (2 * bucket + halves) << (DROPPED_BITS - 1);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

double histogram_edge(double value, bool upper)
{
    return value > 0 ? value_in(bucket_of(value), upper ? 2 : 0) : 0;
}

struct histogram *histogram_new(void)
{
    return g_new0(struct histogram, 1);
}

void histogram_free(struct histogram *histogram)
{
    if (!histogram)
        return;
    for (uint64_t i = 0; i < histogram->page_count; i++)
        g_free(histogram->pages[i]);
    g_free(histogram->pages);
    g_free(histogram);
}

/* With room to spare, so that rising or falling values seldom need it again. */
static void widen_to(struct histogram *histogram, uint64_t page)
{
    uint64_t count = histogram->page_count, first = count ? histogram->first_page : page;
    uint64_t from = page < first ? page - MIN(page, count) : first;
    uint64_t to = page < first ? first + count : page + 1 + count;
    double **pages = g_new0(double *, to - from);
    for (uint64_t i = 0; i < count; i++)
        pages[first - from + i] = histogram->pages[i];
    g_free(histogram->pages);
    *histogram = (struct histogram){histogram->zero_weight, from, to - from, pages};
}

static double *page_at(struct histogram *histogram, uint64_t page)
{
    if (page - histogram->first_page >= histogram->page_count)
        widen_to(histogram, page);
    double **weights = &histogram->pages[page - histogram->first_page];
    if (!*weights)
        *weights = g_new0(double, PAGE_BUCKETS);
    return *weights;
}

void histogram_add(struct histogram *histogram, double value, double weight)
{
    uint64_t bucket = bucket_of(value);
    if (value > 0)
        page_at(histogram, bucket / PAGE_BUCKETS)[bucket % PAGE_BUCKETS] += weight;
    else
        histogram->zero_weight += weight;
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    into->zero_weight += from->zero_weight;
    for (uint64_t page = 0; page < from->page_count; page++) {
        if (!from->pages[page])
            continue;
        double *weights = page_at(into, from->first_page + page);
        for (int i = 0; i < PAGE_BUCKETS; i++)
            weights[i] += from->pages[page][i];
    }
}

/* Place 0 is the bucket of zeros, and those of the pages follow it. */
bool histogram_next(const struct histogram *histogram, struct histogram_bucket *bucket)
{
    if (bucket->place == 0) {
        *bucket = (struct histogram_bucket){0, histogram->zero_weight, 1};
        if (bucket->weight > 0)
            return true;
    }
    for (uint64_t at = bucket->place - 1; at < histogram->page_count * PAGE_BUCKETS; at++) {
        const double *weights = histogram->pages[at / PAGE_BUCKETS];
        if (!weights) {
            at += PAGE_BUCKETS - 1;
        } else if (weights[at % PAGE_BUCKETS] > 0) {
            *bucket =
                (struct histogram_bucket){value_in(histogram->first_page * PAGE_BUCKETS + at, 1),
                                          weights[at % PAGE_BUCKETS], at + 2};
            return true;
        }
    }
    return false;
}

struct histogram_split histogram_split(const struct histogram *histogram, double middle)
{
    struct histogram_split split = {0};
    for (struct histogram_bucket bucket = {0}; histogram_next(histogram, &bucket);) {
        split.below += bucket.value < middle ? bucket.weight : 0;
        split.at += bucket.value == middle ? bucket.weight : 0;
        split.total += bucket.weight;
    }
    return split;
}

double histogram_quantile(const struct histogram *histogram, double share)
{
    double total = histogram_split(histogram, 0).total, below = 0;
    for (struct histogram_bucket bucket = {0}; histogram_next(histogram, &bucket);) {
        below += bucket.weight;
        if (below >= share * total)
            return bucket.value;
    }
    return NAN;
}
