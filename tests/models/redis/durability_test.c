/* The writes that a wipe or a rollback loses, against closed forms. */
#include <math.h>

#include "tests/support/check.h"
#include "tests/support/simulate.h"

#define SHARDS_OF_1000_KEYS                                                                        \
    "model: redis-cluster\n"                                                                       \
    "redis: {save: '', cluster-node-timeout: 2s}\n"                                                \
    "workload: {rate: 300/s, keys: 3000, mix: {set: 100%}}\n"
/* Each primary is back, empty, before it can be failed over. */
#define WIPED_MONTHLY                                                                              \
    SHARDS_OF_1000_KEYS "faults: {oom: {kind: crash, target: primary, every: 30d, for: 500ms}}\n"  \
                        "run: {precision: 5%, max-batches: 16, metrics: [lost_writes_per_year]}\n"
#define WIPED_ONCE                                                                                 \
    SHARDS_OF_1000_KEYS "faults: {oom: {kind: crash, target: primary, at: 30s, for: 500ms}}\n"     \
                        "run: {duration: 45s, replications: 20, metrics: [lost_writes]}\n"
#define WIPES_PER_YEAR (3 * 365.25 / 30)

static struct estimate yearly_losses_after(const char *const *overrides)
{
    return estimate_after(WIPED_MONTHLY, overrides, "lost_writes_per_year");
}

static void a_wipe_in_a_steady_state_loses_a_write_for_every_key(G_GNUC_UNUSED void **state)
{
    assert_estimates(yearly_losses_after(NULL), WIPES_PER_YEAR * 1000, 0.05);
    /* These keys take a day to write, so some wipes find the shard still refilling. */
    double writes_per_gap = 100.0 * 30 * 86400;
    assert_estimates(yearly_losses_after(OVERRIDES("redis.keys-per-shard=10000000")),
                     WIPES_PER_YEAR * writes_per_gap * -expm1(-1e7 / writes_per_gap), 0.05);
    assert_estimates(
        yearly_losses_after(OVERRIDES("redis.dataset=1000000B", "redis.memory-per-key=100B")),
        WIPES_PER_YEAR * 1e4, 0.05);
}

static void old_data_is_on_disk_and_on_the_replicas(G_GNUC_UNUSED void **state)
{
    assert_near(yearly_losses_after(OVERRIDES("redis.appendonly=yes")).value, 0, 0);
    assert_between(yearly_losses_after(OVERRIDES("faults.oom.for=20s")).value, 0,
                   WIPES_PER_YEAR * 10);
    /* The snapshot is half of its 4 s cycle old, on average. */
    assert_estimates(yearly_losses_after(OVERRIDES("redis.save=3 1")), WIPES_PER_YEAR * 200, 0.1);
}

static void a_run_loses_its_own_writes_up_to_one_for_every_key(G_GNUC_UNUSED void **state)
{
    assert_near(value_after(WIPED_ONCE, NULL, "lost_writes"), 1000, 0);
    assert_near(value_after(WIPED_ONCE, OVERRIDES("faults.oom.count=2"), "lost_writes"), 2000, 0);
    assert_near(value_after(WIPED_ONCE, OVERRIDES("workload.keys=30000"), "lost_writes"), 3000,
                0.04);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wipe_in_a_steady_state_loses_a_write_for_every_key),
        cmocka_unit_test(old_data_is_on_disk_and_on_the_replicas),
        cmocka_unit_test(a_run_loses_its_own_writes_up_to_one_for_every_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
