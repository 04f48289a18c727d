#include "models/memcached/observer/lookahead.h"

/* How many operations ahead a key's record is fetched. Its index is fetched twice as far ahead. */
enum { PREFETCH_DISTANCE = 12 };
/* Operations are drawn so many at a time, which lets the processor overlap their draws. */
enum { REFILL = 64 };

static void draw_into(struct lookahead *lookahead, uint32_t place)
{
    struct arrival arrival = arrivals_next(&lookahead->arrivals);
    lookahead->latest_ns = arrival.at_ns;
    uint32_t group = arrival.key & lookahead->group_mask;
    struct coming *latest = &lookahead->ring[lookahead->latest_of_group[group]];
    bool unknown = (latest->arrival.key & lookahead->group_mask) == group && !latest->next_ns;
    latest->next_ns = unknown ? arrival.at_ns : latest->next_ns;
    lookahead->ring[place] = (struct coming){arrival, 0};
    lookahead->latest_of_group[group] = (uint8_t)place;
}

void lookahead_open(struct lookahead *lookahead, struct arrivals arrivals, bool keys_interact)
{
    *lookahead =
        (struct lookahead){arrivals, .group_mask = keys_interact ? 0 : LOOKAHEAD_KEY_GROUPS - 1};
    for (uint32_t place = 0; place < LOOKAHEAD; place++)
        draw_into(lookahead, place);
}

void lookahead_clone(struct lookahead *to, const struct lookahead *from, struct random random,
                     int64_t now_ns)
{
    struct arrivals arrivals = arrivals_clone(&from->arrivals, random);
    if (arrivals.replay) {
        *to = *from;
        to->arrivals = arrivals;
        return;
    }
    arrivals.now_ns = now_ns;
    lookahead_open(to, arrivals, !from->group_mask);
}

void lookahead_restrict(struct lookahead *lookahead, struct key_list only, int64_t now_ns)
{
    struct arrivals arrivals = lookahead->arrivals;
    arrivals_restrict(&arrivals, only);
    arrivals.now_ns = now_ns;
    lookahead_open(lookahead, arrivals, !lookahead->group_mask);
}

void lookahead_close(struct lookahead *lookahead)
{
    arrivals_close(&lookahead->arrivals);
}

/* Draws into the places that have just been used. */
static G_GNUC_NO_INLINE __attribute__((flatten)) void refill(struct lookahead *lookahead)
{
    for (uint32_t i = 0, used = (lookahead->taken - REFILL) % LOOKAHEAD; i < REFILL; i++)
        draw_into(lookahead, used + i);
}

static uint32_t key_ahead(const struct lookahead *lookahead, uint32_t distance)
{
    return lookahead->ring[(lookahead->taken + distance) % LOOKAHEAD].arrival.key;
}

void lookahead_issue(struct lookahead *lookahead, struct observer *observer,
                     const struct treatment *treatment, int64_t horizon_ns)
{
    uint32_t place = lookahead->taken % LOOKAHEAD;
    const struct coming *coming = &lookahead->ring[place];
    int64_t next_ns = coming->next_ns ? coming->next_ns : lookahead->latest_ns;
    contents_prefetch(cache_contents(observer_cache(observer)),
                      key_ahead(lookahead, 2 * PREFETCH_DISTANCE),
                      key_ahead(lookahead, PREFETCH_DISTANCE));
    /* Loads must be scored in time order to within a second. */
    horizon_ns = MIN(horizon_ns, coming->arrival.at_ns + NS_PER_S);
    observer_issue(observer, coming->arrival, treatment, MIN(next_ns, horizon_ns));
    if (++lookahead->taken % REFILL)
        return;
    struct time_series *ejected = observer_scores(observer)->courses.ejected;
    if (ejected)
        time_series_add(ejected, coming->arrival.at_ns,
                        cache_ejected_share(observer_cache(observer)), 1);
    refill(lookahead);
}
