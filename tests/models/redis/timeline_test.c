/* The timelines that a study keeps of its incidents. */
#include <string.h>

#include "models/redis/model.h"
#include "models/redis/trial/cluster/protocol.h"
#include "models/redis/trial/metrics.h"
#include "models/registry.h"
#include "sim/study/outcome.h"
#include "sim/study/study.h"
#include "tests/support/check.h"
#include "tests/support/simulate.h"

#define CRASH                                                                                      \
    "model: redis-cluster\n"                                                                       \
    "redis: {cluster-node-timeout: 2s}\n"                                                          \
    "faults: {outage: {kind: crash, target: node-1, at: 1s}}\n"                                    \
    "run: {duration: 30s, replications: 20}\n"

/* The incidents that the first batch keeps. */
static GPtrArray *incidents_after(const char *const *overrides, int64_t replications)
{
    struct scenario *scenario = scenario_parse(CRASH, "test.yaml", overrides, all_models, NULL);
    struct point_description description = description_new();
    void *setup = redis_cluster_model.prepare(scenario->points, false, &description, NULL);
    redis_cluster_model.complete(setup, scenario->points, &description);
    atomic_bool abandon = false;
    struct batch *batch = batch_new(redis_metrics, TIME_SERIES_BATCHES);
    batch->seed = 1;
    batch->replications = replications;
    batch->abandon = &abandon;
    redis_cluster_model.run_batch(setup, batch);
    GPtrArray *incidents = g_ptr_array_ref(batch->incidents);
    batch_free(batch);
    redis_cluster_model.release(setup);
    description_clear(&description);
    scenario_free(scenario);
    return incidents;
}

/* Fails the test unless steps with these words, actor first, come in this order. */
static void assert_tells(const struct incident *incident, const char *const *phrases)
{
    int64_t at_ns = 0;
    for (guint i = 0; i < incident->steps->len && *phrases; i++) {
        const struct incident_step *step = &g_array_index(incident->steps, struct incident_step, i);
        g_autofree char *line = g_strjoin(" ", step->actor, step->text, NULL);
        assert_true(step->at_ns >= at_ns);
        at_ns = step->at_ns;
        phrases += strstr(line, *phrases) != NULL;
    }
    if (*phrases)
        fail_msg("no step says \"%s\"", *phrases);
}

static void a_failover_is_told_from_fault_to_recovery(void **state)
{
    (void)state;
    g_autoptr(GPtrArray) kept = incidents_after(NULL, 1);
    const struct incident *incident = kept->pdata[0];
    assert_true(incident->recovered);
    assert_between(incident->duration_ms, 2500, 5000);
    assert_tells(incident,
                 OVERRIDES("node-1 crashes (fault \"outage\"); it is the primary of shard 1",
                           "suspects node-1", "declares node-1 failed", "node-4 will stand",
                           "node-4 asks for votes", "votes for node-4",
                           "node-4 replaces node-1 as primary of shard 1",
                           "cluster serves every slot again"));
}

static void the_first_and_the_slowest_are_kept(void **state)
{
    (void)state;
    g_autoptr(GPtrArray) kept = incidents_after(NULL, 50);
    assert_int_equal(kept->len, 2);
    const struct incident *first = kept->pdata[0], *slowest = kept->pdata[1];
    assert_int_equal(first->number, 0);
    assert_between(slowest->duration_ms, MAX(first->duration_ms, 4200), 5500);
}

static void it_says_why_a_replica_did_not_stand(void **state)
{
    (void)state;
    g_autoptr(GPtrArray) kept =
        incidents_after(OVERRIDES("redis.cluster-replica-no-failover=yes"), 1);
    const struct incident *incident = kept->pdata[0];
    assert_false(incident->recovered);
    assert_near(incident->duration_ms, 29000, 0);
    assert_tells(
        incident,
        OVERRIDES("node-4 does not stand to replace node-1: cluster-replica-no-failover is on",
                  "has not recovered: 100% of the slots"));
}

static void it_says_why_a_vote_was_refused(void **state)
{
    (void)state;
    struct notice refusal = {NOTICE_VOTE_REFUSED, REASON_ALREADY_VOTED, .epoch = 7};
    g_autofree char *text = wording_text(cluster_protocol.vocabulary, &refusal, "node-3");
    assert_string_equal(text,
                        "refuses node-3 its vote in epoch 7: it has already voted in that epoch");
}

static void it_says_why_a_cluster_stays_down(void **state)
{
    (void)state;
    const struct {
        const char *const *overrides, *words;
    } cases[] = {
        {OVERRIDES("redis.replicas=0"), "neither its primary nor a replica"},
        {OVERRIDES("redis.shards=2"), "no majority"},
        {OVERRIDES("faults.outage.for=500ms", "faults.outage.returns=new-identity"),
         "a new ID before it was declared failed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) kept = incidents_after(cases[i].overrides, 1);
        assert_tells(kept->pdata[0], OVERRIDES(cases[i].words));
    }
}

static void a_repair_is_told_after_what_made_it_necessary(G_GNUC_UNUSED void **state)
{
    g_autoptr(GPtrArray) incidents =
        incidents_after(OVERRIDES("redis.replicas=0", "redis.repair-after=20s",
                                  "faults.outage.for=5s", "faults.outage.returns=new-identity"),
                        1);
    const struct incident *incident = g_ptr_array_index(incidents, 0);
    assert_tells(incident, OVERRIDES("node-1 restarts with a new ID", "cluster has not recovered",
                                     "cluster cannot recover by itself"));
    assert_true(g_str_has_prefix(incident->outcome, "repaired by an operator after 25."));
}

static void a_restart_is_told_before_what_follows_from_it(void **state)
{
    (void)state;
    g_autoptr(GPtrArray) kept =
        incidents_after(OVERRIDES("faults.outage.target=node-4", "faults.outage.for=1s",
                                  "redis.dataset=1GB", "redis.load-per-gb=8s"),
                        1);
    assert_tells(
        kept->pdata[0],
        OVERRIDES("node-4 restarts with whatever it had saved, which takes 8.000 s to load",
                  "node-4 accepts requests again"));
}

static void a_step_that_many_nodes_take_is_told_once(void **state)
{
    (void)state;
    g_autoptr(GPtrArray) kept = incidents_after(OVERRIDES("redis.shards=30"), 1);
    const struct incident *incident = kept->pdata[0];
    assert_between(incident->steps->len, 10, 15);
    assert_tells(incident,
                 OVERRIDES("suspects node-1", "votes for node-31 in epoch 61 [and 28 more like it",
                           "accepts requests again [and 58 more like it"));
}

static void a_large_incident_is_cut_short_and_says_so(void **state)
{
    (void)state;
    g_autoptr(GPtrArray) kept = incidents_after(
        OVERRIDES("redis.shards=100", "faults.outage.target=primary", "faults.outage.count=40"), 1);
    const struct incident *incident = kept->pdata[0];
    assert_between(incident->steps->len, 100, 500);
    assert_tells(incident,
                 OVERRIDES("later steps of this kind are left out", "as primary of shard"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failover_is_told_from_fault_to_recovery),
        cmocka_unit_test(the_first_and_the_slowest_are_kept),
        cmocka_unit_test(it_says_why_a_replica_did_not_stand),
        cmocka_unit_test(it_says_why_a_vote_was_refused),
        cmocka_unit_test(it_says_why_a_cluster_stays_down),
        cmocka_unit_test(a_repair_is_told_after_what_made_it_necessary),
        cmocka_unit_test(a_restart_is_told_before_what_follows_from_it),
        cmocka_unit_test(a_step_that_many_nodes_take_is_told_once),
        cmocka_unit_test(a_large_incident_is_cut_short_and_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
