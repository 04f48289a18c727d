/* histogram.h: weighted values in buckets 0.2% wide, for percentiles. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

struct histogram;

struct histogram *histogram_new(void);
void histogram_free(struct histogram *histogram); /* Accepts NULL. */
void histogram_add(struct histogram *histogram, double value, double weight);
void histogram_merge(struct histogram *into, const struct histogram *from);
/* The middle of the bucket in which the weight reaches this share of the whole. */
double histogram_quantile(const struct histogram *histogram, double share);
/* One end of the bucket that holds the value. */
double histogram_edge(double value, bool upper);

/* The weight in the buckets below a value's, in its own, and in all. */
struct histogram_split {
    double below, at, total;
};
struct histogram_split histogram_split(const struct histogram *histogram, double value);

/* The non-empty buckets in ascending order. Adding each to a new histogram restores this one. */
struct histogram_bucket {
    double value, weight;
};
const struct histogram_bucket *histogram_buckets(const struct histogram *histogram, size_t *count);
