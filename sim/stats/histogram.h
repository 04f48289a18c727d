/* histogram.h: weighted values in buckets 0.2% wide, for percentiles. */
#pragma once
#include <glib.h>
#include <stdint.h>

struct histogram;

struct histogram *histogram_new(void);
void histogram_free(struct histogram *histogram); /* Accepts NULL. */
void histogram_add(struct histogram *histogram, double value, double weight);
void histogram_merge(struct histogram *into, const struct histogram *from);
double histogram_quantile(const struct histogram *histogram, double share);
/* The non-empty buckets in ascending order. Adding each to a new histogram restores this one. */
struct histogram_bucket {
    double value, weight;
};
GArray *histogram_buckets(const struct histogram *histogram);
