#include "sim/harm/ideal_client.h"

#include <math.h>

#include "sim/kernel/time.h"
#include "sim/scenario/slo.h"

/* A part with no more bad requests than this has no outage. */
#define TRICKLE_SHARE 0.01

struct part {
    struct part_state state;
    int64_t counted_until_ns; /* While it is unserved, this starts one latency ahead. */
};

struct ideal_client {
    struct score *score;
    int metric, part_count;
    int64_t latency_ns, collected_ns;
    double bad_s;
    int harmed_parts, failing_parts;
    int64_t spell_ns; /* Since when some part has been failing. */
    bool spell_is_bad;
    struct part parts[];
};

static size_t client_bytes(int parts)
{
    return sizeof(struct ideal_client) + (size_t)parts * sizeof(struct part);
}

struct ideal_client *ideal_client_new(int parts, int64_t latency_ns, struct score *score,
                                      int metric, int64_t now_ns)
{
    struct ideal_client *client = g_malloc(client_bytes(parts));
    *client = (struct ideal_client){score, metric, parts, latency_ns, now_ns, .bad_s = 0};
    for (int i = 0; i < parts; i++)
        client->parts[i] = (struct part){.state.served = true};
    return client;
}

void ideal_client_free(struct ideal_client *client)
{
    g_free(client);
}

void ideal_client_copy(struct ideal_client *to, const struct ideal_client *from)
{
    struct score *score = to->score;
    memcpy(to, from, client_bytes(from->part_count));
    to->score = score;
}

static double harmed_share(struct part_state state)
{
    return state.share * (state.served ? state.bad_share : 1);
}

static bool is_failing(struct part_state state)
{
    return harmed_share(state) > TRICKLE_SHARE * state.share;
}

static void count(struct ideal_client *client, struct part *part, int64_t now_ns)
{
    if (now_ns <= part->counted_until_ns)
        return;
    double bad_s = harmed_share(part->state) * (double)(now_ns - part->counted_until_ns) / NS_PER_S;
    client->bad_s += bad_s;
    client->spell_is_bad |= bad_s > 0 && is_failing(part->state);
    part->counted_until_ns = now_ns;
}

static void count_all(struct ideal_client *client, int64_t now_ns)
{
    for (int i = 0; client->harmed_parts && i < client->part_count; i++)
        count(client, &client->parts[i], now_ns);
}

static void end_spell(struct ideal_client *client, int64_t now_ns)
{
    if (client->spell_is_bad)
        score_outage(client->score, client->metric + SLO_OUTAGES, now_ns - client->spell_ns);
    client->spell_is_bad = false;
}

void ideal_client_see(struct ideal_client *client, int part_number, struct part_state state,
                      int64_t now_ns)
{
    struct part *part = &client->parts[part_number];
    count(client, part, now_ns);
    if (state.served != part->state.served)
        part->counted_until_ns = now_ns + (state.served ? 0 : client->latency_ns);
    if (!client->failing_parts)
        client->spell_ns = now_ns;
    client->harmed_parts += (harmed_share(state) > 0) - (harmed_share(part->state) > 0);
    client->failing_parts += is_failing(state) - is_failing(part->state);
    part->state = state;
    if (!client->failing_parts)
        end_spell(client, now_ns);
}

bool ideal_client_is_harmed(const struct ideal_client *client)
{
    return client->harmed_parts;
}

void ideal_client_collect(struct ideal_client *client, double late_s, int64_t now_ns)
{
    count_all(client, now_ns);
    double span_s = (double)(now_ns - client->collected_ns) / NS_PER_S;
    double good_share = span_s > 0 ? fmax(0, 1 - client->bad_s / span_s) : 0;
    score_requests(client->score, client->metric, client->bad_s + good_share * late_s, span_s);
    client->bad_s = 0;
    client->collected_ns = now_ns;
}

void ideal_client_finish(struct ideal_client *client, int64_t now_ns)
{
    count_all(client, now_ns);
    end_spell(client, now_ns);
}
