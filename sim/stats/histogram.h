/* histogram.h: weighted values in buckets 0.2% wide, for percentiles. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct histogram;

struct histogram *histogram_new(void);
void histogram_free(struct histogram *histogram); /* Accepts NULL. */
void histogram_add(struct histogram *histogram, double value, double weight);
void histogram_merge(struct histogram *into, const struct histogram *from);
/* The middle of the bucket in which the weight reaches this share of the whole. */
double histogram_quantile(const struct histogram *histogram, double share);
/* One end of the bucket that holds the value. */
double histogram_edge(double value, bool upper);

/* The weight in the buckets below the one with this middle, in that one, and in all. */
struct histogram_split {
    double below, at, total;
};
struct histogram_split histogram_split(const struct histogram *histogram, double middle);

struct histogram_bucket {
    double value, weight; /* The value is its middle. */
    uint64_t place;       /* Private. */
};
/* Moves a bucket, zeroed at first, through those that have weight, in ascending order. Adding each
 * to a new histogram restores this one. */
bool histogram_next(const struct histogram *histogram, struct histogram_bucket *bucket);
