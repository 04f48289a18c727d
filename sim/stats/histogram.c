#include "sim/stats/histogram.h"

#include <math.h>
#include <string.h>

/* A bucket is a double's exponent and its leading mantissa bits, so its edges are exact. */
enum { DROPPED_BITS = 52 - 9 };

/* Values are sparse at this width, so the buckets in use are kept in a sorted array. */
struct histogram {
    GArray *buckets;
};

static double bucket_middle(double value)
{
    if (value <= 0)
        return 0;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = bits >> DROPPED_BITS << DROPPED_BITS | UINT64_C(1) << (DROPPED_BITS - 1);
    memcpy(&value, &bits, sizeof bits);
    return value;
}

static struct histogram_bucket *bucket_at(const struct histogram *histogram, guint index)
{
    return &g_array_index(histogram->buckets, struct histogram_bucket, index);
}

struct histogram *histogram_new(void)
{
    struct histogram *histogram = g_new(struct histogram, 1);
    histogram->buckets = g_array_new(FALSE, FALSE, sizeof(struct histogram_bucket));
    return histogram;
}

void histogram_free(struct histogram *histogram)
{
    if (histogram)
        g_array_unref(histogram->buckets);
    g_free(histogram);
}

void histogram_add(struct histogram *histogram, double value, double weight)
{
    struct histogram_bucket bucket = {bucket_middle(value), weight};
    guint low = 0;
    guint high = histogram->buckets->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (bucket_at(histogram, middle)->value < bucket.value)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < histogram->buckets->len && bucket_at(histogram, low)->value == bucket.value)
        bucket_at(histogram, low)->weight += weight;
    else
        g_array_insert_val(histogram->buckets, low, bucket);
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    for (guint i = 0; i < from->buckets->len; i++)
        histogram_add(into, bucket_at(from, i)->value, bucket_at(from, i)->weight);
}

double histogram_quantile(const struct histogram *histogram, double share)
{
    double total = 0;
    for (guint i = 0; i < histogram->buckets->len; i++)
        total += bucket_at(histogram, i)->weight;
    double below = 0;
    for (guint i = 0; i < histogram->buckets->len; i++) {
        below += bucket_at(histogram, i)->weight;
        if (below >= share * total)
            return bucket_at(histogram, i)->value;
    }
    return NAN;
}

GArray *histogram_buckets(const struct histogram *histogram)
{
    return g_array_copy(histogram->buckets);
}
