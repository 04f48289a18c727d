#include "models/redis/study/upgrade.h"

#include "models/redis/study/durability.h"
#include "models/redis/study/settings.h"
#include "sim/base/arena.h"
#include "sim/scenario/scenario.h"

enum { MIB = 1 << 20, SHARED_FORMAT = 11 }; /* The last that both Redis and Valkey can read. */

static void take_formats(struct redis_settings *settings)
{
    const struct version_rules *rules = &redis_version_rules[settings->version];
    settings->server.newest_format = rules->snapshot_format;
    settings->server.oldest_format =
        rules->sends_older_format ? SHARED_FORMAT : rules->snapshot_format;
}

static void take_defaults(struct redis_settings *later, const struct redis_section *section,
                          const struct point *point)
{
    const struct version_rules *rules = &redis_version_rules[later->version];
    if (!durability_is_given(section, point, "repl-backlog-size") &&
        !point_gives(point, "redis.upgrade.repl-backlog-size"))
        later->server.backlog_bytes = rules->larger_backlog ? 10 * MIB : MIB;
    if (!durability_is_given(section, point, "replica-lazy-flush"))
        later->server.lazy_flush = rules->flushes_lazily;
}

/* Why nodes cannot go from one version to the other with their files, or NULL. */
static const char *objection_to(int version, int later)
{
    int format = redis_version_rules[version].snapshot_format;
    if (redis_version_rules[later].snapshot_format < format ||
        (version >= VALKEY_8_0 && later < version))
        return "a downgrade is not modelled, since the old release may not read the new one's "
               "files; choose a later version";
    if (version < VALKEY_8_0 && later >= VALKEY_8_0 && format > SHARED_FORMAT)
        return "Valkey cannot read the files of Redis 7.4 or later; choose a later Redis";
    return NULL;
}

bool upgrade_prepare(struct setup *setup, const struct point *point, GError **error)
{
    if (!point_gives(point, "redis.upgrade"))
        return true;
    if (!fault_plan_has_rollout(setup->plan))
        return point_refuse(point, "redis.upgrade", error,
                            "no rollout installs the upgrade; add a fault with `kind: rollout`");
    if (!setup->duration_ns)
        return point_refuse(
            point, "redis.upgrade", error,
            "an upgrade happens once, and so has no steady state; set run.duration");
    if (setup->reshard)
        return point_refuse(point, "redis.upgrade", error,
                            "resharding a mixed cluster is not modelled; remove one of the two");
    struct redis_settings *first = setup->settings;
    struct redis_settings *later = arena_keep(setup->plan_memory, g_memdup2(first, sizeof *first));
    point_overlay(point, "redis.upgrade", upgrade_params, later, &setup->section->upgrade);
    take_defaults(later, setup->section, point);
    take_formats(first);
    take_formats(later);
    first->upgraded = later;
    const char *objection = objection_to(first->version, later->version);
    return objection
               ? point_refuse(point, "redis.upgrade.version", error, "%s", objection)
               : durability_read_shutdown(later, point, "redis.upgrade.shutdown-on-sigterm", error);
}
