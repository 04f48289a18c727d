#include "sim/stats/histogram.h"

#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

/* A bucket is a double's exponent and its leading mantissa bits, so its edges are exact. */
enum { DROPPED_BITS = 52 - 9 };

/* Values are sparse at this width, so the buckets in use are kept in a sorted array. */
struct histogram {
    GArray *buckets;
};

/* The point so many half-buckets above the lower edge of the value's bucket. */
static double within_bucket(double value, uint64_t halves)
{
    if (value <= 0)
        return 0;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits >> DROPPED_BITS << DROPPED_BITS) + (halves << (DROPPED_BITS - 1));
    memcpy(&value, &bits, sizeof bits);
    return value;
}

static double bucket_middle(double value)
{
    return within_bucket(value, 1);
}

double histogram_edge(double value, bool upper)
{
    return within_bucket(value, upper ? 2 : 0);
}

static struct histogram_bucket *bucket_at(const struct histogram *histogram, guint index)
{
    return &g_array_index(histogram->buckets, struct histogram_bucket, index);
}

static GArray *buckets_new(guint room)
{
    return g_array_sized_new(FALSE, FALSE, sizeof(struct histogram_bucket), room);
}

struct histogram *histogram_new(void)
{
    struct histogram *histogram = g_new(struct histogram, 1);
    histogram->buckets = buckets_new(0);
    return histogram;
}

void histogram_free(struct histogram *histogram)
{
    if (histogram)
        g_array_unref(histogram->buckets);
    g_free(histogram);
}

/* The first bucket that is not below the value. The search has no branch to mispredict. */
static guint place_of(const struct histogram *histogram, double middle)
{
    guint low = 0, count = histogram->buckets->len;
    for (; count > 1; count -= count / 2)
        low += bucket_at(histogram, low + count / 2 - 1)->value < middle ? count / 2 : 0;
    return low + (count && bucket_at(histogram, low)->value < middle);
}

void histogram_add(struct histogram *histogram, double value, double weight)
{
    struct histogram_bucket bucket = {bucket_middle(value), weight};
    guint place = place_of(histogram, bucket.value);
    if (place < histogram->buckets->len && bucket_at(histogram, place)->value == bucket.value)
        bucket_at(histogram, place)->weight += weight;
    else
        g_array_insert_val(histogram->buckets, place, bucket);
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    guint own_count = into->buckets->len, other_count = from->buckets->len, count = 0;
    GArray *merged =
        g_array_set_size(buckets_new(own_count + other_count), own_count + other_count);
    for (guint own = 0, other = 0; own < own_count || other < other_count;) {
        double own_value = own < own_count ? bucket_at(into, own)->value : INFINITY;
        double other_value = other < other_count ? bucket_at(from, other)->value : INFINITY;
        struct histogram_bucket bucket = {MIN(own_value, other_value), 0};
        if (!(own_value > other_value) && own < own_count)
            bucket.weight += bucket_at(into, own++)->weight;
        if (!(other_value > own_value) && other < other_count)
            bucket.weight += bucket_at(from, other++)->weight;
        g_array_index(merged, struct histogram_bucket, count++) = bucket;
    }
    g_array_unref(into->buckets);
    into->buckets = g_array_set_size(merged, count);
}

struct histogram_split histogram_split(const struct histogram *histogram, double value)
{
    struct histogram_split split = {0};
    double middle = bucket_middle(value);
    for (guint i = 0; i < histogram->buckets->len; i++) {
        const struct histogram_bucket *bucket = bucket_at(histogram, i);
        split.below += bucket->value < middle ? bucket->weight : 0;
        split.at += bucket->value == middle ? bucket->weight : 0;
        split.total += bucket->weight;
    }
    return split;
}

double histogram_quantile(const struct histogram *histogram, double share)
{
    double total = histogram_split(histogram, 0).total;
    double below = 0;
    for (guint i = 0; i < histogram->buckets->len; i++) {
        below += bucket_at(histogram, i)->weight;
        if (below >= share * total)
            return bucket_at(histogram, i)->value;
    }
    return NAN;
}

const struct histogram_bucket *histogram_buckets(const struct histogram *histogram, size_t *count)
{
    *count = histogram->buckets->len;
    return (const struct histogram_bucket *)histogram->buckets->data;
}
