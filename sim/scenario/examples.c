#include "sim/scenario/examples.h"

static bool is_worse(const struct incident *one, const struct incident *other)
{
    return one->harm_s != other->harm_s ? one->harm_s > other->harm_s : one->draw < other->draw;
}

/* Where an incident stands among the others of its cause. */
struct standing {
    guint lower_draws, worse;
    guint worse_in_sample, sampled; /* The sample is the first of them. */
    bool is_kept;
};

static struct standing standing_of(const GPtrArray *kept, const struct incident *incident,
                                   guint sample_size)
{
    struct standing standing = {0};
    for (guint i = 0; i < kept->len; i++) {
        const struct incident *other = kept->pdata[i];
        if (other->cause != incident->cause)
            continue;
        standing.is_kept |= other->draw == incident->draw;
        standing.lower_draws += other->draw < incident->draw;
        standing.worse += is_worse(other, incident);
        if (standing.sampled < sample_size) {
            standing.sampled++;
            standing.worse_in_sample += is_worse(other, incident);
        }
    }
    return standing;
}

static bool belongs(struct standing standing, guint sample_size)
{
    return standing.lower_draws < sample_size || !standing.worse;
}

bool examples_want(const GPtrArray *kept, const struct incident *offer, guint sample_size)
{
    struct standing standing = standing_of(kept, offer, sample_size);
    return !standing.is_kept && belongs(standing, sample_size);
}

static int compare_examples(const void *left, const void *right)
{
    const struct incident *one = *(struct incident *const *)left;
    const struct incident *other = *(struct incident *const *)right;
    int by_cause = strcmp(one->cause, other->cause);
    return by_cause ? by_cause : (one->draw > other->draw) - (one->draw < other->draw);
}

void examples_keep(GPtrArray *kept, struct incident *incident, guint sample_size)
{
    g_ptr_array_add(kept, incident);
    g_ptr_array_sort(kept, compare_examples);
    for (guint i = kept->len; i-- > 0;)
        if (!belongs(standing_of(kept, kept->pdata[i], sample_size), sample_size))
            g_ptr_array_remove_index(kept, i);
}

void examples_mark(GPtrArray *kept, guint sample_size)
{
    for (guint i = 0; i < kept->len; i++) {
        struct incident *incident = kept->pdata[i];
        struct standing standing = standing_of(kept, incident, sample_size);
        incident->is_worst = !standing.worse;
        incident->is_typical =
            standing.lower_draws < sample_size && standing.worse_in_sample == standing.sampled / 2;
    }
}
