/* The vectors are the choices of real clients. */
#include <libmemcached/memcached.h>
#include <math.h>
#include <string.h>

#include "models/keys/placement.h"
#include "sim/yaml/names.h"
#include "tests/support/check.h"
#include "tests/support/vectors.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(memcached_st, memcached_free)

enum { KEYS = 4000, MANY_KEYS = 40000, MOST_SERVERS = 51 };

static char *servers[MOST_SERVERS], *keys[MANY_KEYS];

static struct placement *pool(enum placement_scheme scheme, size_t first, size_t count)
{
    return placement_new(scheme, (const char *const *)servers + first, count);
}

static size_t home_of(const struct placement *placement, const char *key)
{
    return placement_locate(placement, key, strlen(key));
}

static size_t substitute_of(const struct placement *placement, const char *key, const bool *ejected)
{
    return placement_locate_without(placement, key, strlen(key), ejected);
}

static void keys_go_where_real_clients_put_them(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) rows = vectors_read("keys/placement.tsv");
    assert_int_equal(rows->len, 2280);
    for (guint i = 0; i < rows->len; i++) {
        char **row = rows->pdata[i];
        g_auto(GStrv) list = g_strsplit(row[1], ",", -1);
        struct placement *placement = placement_new(names_find(placement_scheme_names, row[0]),
                                                    (const char *const *)list, g_strv_length(list));
        assert_string_equal(list[home_of(placement, row[2])], row[3]);
        placement_free(placement);
    }
}

static void substitutes_are_those_of_real_clients(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) rows = vectors_read("keys/substitutes.tsv");
    assert_int_equal(rows->len, 450);
    for (guint i = 0; i < rows->len; i++) {
        char **row = rows->pdata[i];
        g_auto(GStrv) list = g_strsplit(row[1], ",", -1);
        enum placement_scheme scheme = names_find(placement_scheme_names, row[0]);
        struct placement *placement =
            placement_new(scheme, (const char *const *)list, g_strv_length(list));
        bool ejected[MOST_SERVERS] = {0};
        ejected[home_of(placement, row[2])] = true;
        assert_string_equal(list[home_of(placement, row[2])], row[3]);
        assert_string_equal(list[substitute_of(placement, row[2], ejected)], row[4]);
        assert_int_equal(placement_rehashes(scheme), !g_str_equal(row[3], row[4]));
        placement_free(placement);
    }
}

static void a_further_bucket_takes_its_share_and_moves_nothing_else(void **state G_GNUC_UNUSED)
{
    const size_t counts[] = {1, 2, 7, 8, 50};
    for (int scheme = PLACEMENT_CH3; scheme <= PLACEMENT_JUMP; scheme++)
        for (size_t size = 0; size < G_N_ELEMENTS(counts); size++) {
            size_t count = counts[size], moved = 0;
            struct placement *before = pool(scheme, 0, count), *after = pool(scheme, 0, count + 1);
            for (size_t i = 0; i < MANY_KEYS; i++) {
                size_t home = home_of(after, keys[i]);
                assert_true(home == count || home == home_of(before, keys[i]));
                moved += home == count;
            }
            assert_near((double)moved, MANY_KEYS / (count + 1.0), 0.12);
            placement_free(before);
            placement_free(after);
        }
}

static void assert_agrees_with_libmemcached(enum placement_scheme scheme,
                                            memcached_behavior_t behavior)
{
    g_autoptr(memcached_st) client = memcached_create(NULL);
    memcached_behavior_set(client, behavior, 1);
    for (size_t count = 1; count <= MOST_SERVERS; count++) {
        memcached_server_add(client, servers[count - 1], 11211);
        struct placement *placement = pool(scheme, 0, count);
        for (size_t i = 0; i < KEYS; i++)
            assert_int_equal(home_of(placement, keys[i]),
                             memcached_generate_hash(client, keys[i], strlen(keys[i])));
        placement_free(placement);
    }
}

/* At 25, 47 and 50 servers the weighted ring has fewer points for each. */
static void ketama_agrees_with_libmemcached_for_every_size(void **state G_GNUC_UNUSED)
{
    assert_agrees_with_libmemcached(PLACEMENT_KETAMA, MEMCACHED_BEHAVIOR_KETAMA_WEIGHTED);
    assert_agrees_with_libmemcached(PLACEMENT_KETAMA_UNWEIGHTED, MEMCACHED_BEHAVIOR_KETAMA);
}

static void a_missing_port_is_11211(void **state G_GNUC_UNUSED)
{
    for (int scheme = 0; placement_scheme_names[scheme]; scheme++) {
        struct placement *bare = placement_new(scheme, (const char *[]){"a", "b:1", "c"}, 3);
        struct placement *full =
            placement_new(scheme, (const char *[]){"a:11211", "b:1", "c:11211"}, 3);
        for (size_t i = 0; i < KEYS; i++)
            assert_int_equal(home_of(bare, keys[i]), home_of(full, keys[i]));
        placement_free(bare);
        placement_free(full);
    }
}

static void ejecting_a_server_is_like_never_listing_it(void **state G_GNUC_UNUSED)
{
    const enum placement_scheme schemes[] = {PLACEMENT_KETAMA, PLACEMENT_TWEMPROXY,
                                             PLACEMENT_RENDEZVOUS, PLACEMENT_KETAMA_UNWEIGHTED};
    const size_t counts[] = {2, 8, 25, 26};
    const bool ejected[MOST_SERVERS] = {true};
    for (size_t scheme = 0; scheme < G_N_ELEMENTS(schemes); scheme++)
        for (size_t size = 0; size < G_N_ELEMENTS(counts); size++) {
            struct placement *whole = pool(schemes[scheme], 0, counts[size]);
            struct placement *rest = pool(schemes[scheme], 1, counts[size] - 1);
            for (size_t i = 0; i < KEYS; i++)
                assert_int_equal(substitute_of(whole, keys[i], ejected),
                                 1 + home_of(rest, keys[i]));
            placement_free(whole);
            placement_free(rest);
        }
}

/* Counts where the first server's keys go once it is ejected. No other key may move. */
static size_t count_orphans(enum placement_scheme scheme, size_t count, size_t *taken_by)
{
    const bool ejected[MOST_SERVERS] = {true};
    struct placement *placement = pool(scheme, 0, count);
    size_t orphans = 0;
    for (size_t i = 0; i < MANY_KEYS; i++) {
        size_t home = home_of(placement, keys[i]);
        size_t substitute = substitute_of(placement, keys[i], ejected);
        assert_true(home == 0 || substitute == home);
        orphans += home == 0;
        taken_by[substitute] += home == 0;
    }
    placement_free(placement);
    return orphans;
}

static void orphaned_slots_spread_over_the_live_servers(void **state G_GNUC_UNUSED)
{
    size_t taken_by[4] = {0};
    assert_in_range(count_orphans(PLACEMENT_SLOTS, 4, taken_by), 9700, 10300);
    assert_int_equal(taken_by[0], 0);
    for (size_t server = 1; server < 4; server++)
        assert_in_range(taken_by[server], 3100, 3600);
}

static void modula_never_moves_a_key(void **state G_GNUC_UNUSED)
{
    size_t taken_by[2] = {0};
    assert_in_range(count_orphans(PLACEMENT_MODULA, 2, taken_by), 19600, 20400);
    assert_int_equal(taken_by[1], 0);
}

static void spymemcached_gives_up_after_six_tries(void **state G_GNUC_UNUSED)
{
    size_t taken_by[2] = {0};
    const size_t orphans = count_orphans(PLACEMENT_SPYMEMCACHED, 2, taken_by);
    const double stranded = (double)orphans * pow((double)orphans / MANY_KEYS, 6);
    assert_in_range(taken_by[0], 0.75 * stranded, 1.25 * stranded);
}

static void there_is_no_answer_without_a_server(void **state G_GNUC_UNUSED)
{
    for (int scheme = 0; placement_scheme_names[scheme]; scheme++) {
        assert_null(pool(scheme, 0, 0));
        struct placement *placement = pool(scheme, 0, 3);
        assert_int_equal(substitute_of(placement, "key", (bool[]){true, true, true}), 3);
        placement_free(placement);
    }
    placement_free(NULL);
}

int main(void)
{
    for (int i = 0; i < MOST_SERVERS; i++)
        servers[i] = g_strdup_printf("192.0.2.%d", i + 1);
    for (int i = 0; i < MANY_KEYS; i++)
        keys[i] = g_strdup_printf("%d:user", i);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_go_where_real_clients_put_them),
        cmocka_unit_test(ketama_agrees_with_libmemcached_for_every_size),
        cmocka_unit_test(substitutes_are_those_of_real_clients),
        cmocka_unit_test(a_further_bucket_takes_its_share_and_moves_nothing_else),
        cmocka_unit_test(a_missing_port_is_11211),
        cmocka_unit_test(ejecting_a_server_is_like_never_listing_it),
        cmocka_unit_test(orphaned_slots_spread_over_the_live_servers),
        cmocka_unit_test(modula_never_moves_a_key),
        cmocka_unit_test(spymemcached_gives_up_after_six_tries),
        cmocka_unit_test(there_is_no_answer_without_a_server),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
