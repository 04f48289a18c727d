/* The truth table was observed on two real servers, A and B. Each history starts with v1 written
 * to both at timestamp 10 ("v1@10"), and each of its steps names the servers that it reaches. */
#include <libmemcached/memcached.h>
#include <stdbool.h>
#include <string.h>

#include "models/memcached/arbitration.h"
#include "tests/support/check.h"
#include "tests/support/server.h"
#include "tests/support/vectors.h"

enum { HISTORY, A_HOLDS, B_HOLDS, READ_REACHES, READ };
enum { MIRRORS = 2 };
static const char KEY[] = "user:1000";

static GPtrArray *truth_table(void)
{
    GPtrArray *rows = vectors_read("memcached/truth-table.tsv");
    assert_int_equal(rows->len, 21);
    return rows;
}

/* From "value@timestamp", "-" for a missing key, or "cut". */
static struct mirror_reply reply_of(const char *stored)
{
    const char *at = strchr(stored, '@');
    if (at)
        return (struct mirror_reply){REPLY_FOUND, (int64_t)vectors_number(at + 1), stored,
                                     (size_t)(at - stored)};
    return (struct mirror_reply){.status = *stored == '-' ? REPLY_MISSING : REPLY_UNREACHABLE};
}

static void assert_read(const char *const *stored, size_t count, const char *expected)
{
    static const char *const names[] = {
        [VERDICT_ERROR] = "error", [VERDICT_MISS] = "miss", [VERDICT_CONFLICT] = "conflict"};
    struct mirror_reply replies[3] = {0};
    for (size_t i = 0; i < count; i++)
        replies[i] = reply_of(stored[i]);
    const struct verdict verdict = arbitrate(replies, count);
    const struct mirror_reply *chosen = &replies[verdict.mirror];
    g_autofree char *read = verdict.kind == VERDICT_HIT ? g_strndup(chosen->bytes, chosen->length)
                                                        : g_strdup(names[verdict.kind]);
    assert_string_equal(read, expected);
}

static bool names_mirror(const char *letters, int mirror)
{
    return strchr(letters, 'A' + mirror);
}

static void follows_the_truth_table_either_way_round(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) rows = truth_table();
    for (guint i = 0; i < rows->len; i++) {
        char **row = rows->pdata[i];
        const char *a = names_mirror(row[READ_REACHES], 0) ? row[A_HOLDS] : "cut";
        const char *b = names_mirror(row[READ_REACHES], 1) ? row[B_HOLDS] : "cut";
        assert_read((const char *[]){a, b}, 2, row[READ]);
        assert_read((const char *[]){b, a}, 2, row[READ]);
    }
}

static void three_mirrors_agree_in_every_order(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][4] = {
        {"v1@10", "v2@10", "v3@20", "v3"},       {"v1@10", "v2@20", "v3@20", "conflict"},
        {"v1@10", "v1@10", "v2@10", "conflict"}, {"v1@10", "v2@10", "-", "miss"},
        {"v1@10", "v10@10", "cut", "conflict"},  {"cut", "cut", "v1@0", "v1"},
        {"cut", "cut", "cut", "error"},          {"@10", "@10", "v1@5", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        for (int first = 0; first < 3; first++)
            for (int step = 1; step < 3; step++)
                assert_read((const char *[]){cases[i][first], cases[i][(first + step) % 3],
                                             cases[i][(first + 2 * step) % 3]},
                            3, cases[i][3]);
}

static void one_mirror_or_none(void **state G_GNUC_UNUSED)
{
    assert_read((const char *[]){"v1@10"}, 1, "v1");
    assert_read((const char *[]){"-"}, 1, "miss");
    assert_read(NULL, 0, "error");
}

static void values_are_compared_past_nul_bytes(void **state G_GNUC_UNUSED)
{
    const struct mirror_reply replies[] = {{REPLY_FOUND, -1, "a\0b", 3},
                                           {REPLY_FOUND, -1, "a\0c", 3}};
    assert_int_equal(arbitrate(replies, 2).kind, VERDICT_CONFLICT);
}

/* To cut a client from a server, its request goes to a port of ours that refuses it. */
static struct {
    GSubprocess *servers[MIRRORS];
    uint16_t ports[MIRRORS], refusing_port;
    GSocket *refusing;
} real;

static void restart(int mirror)
{
    server_stop(g_steal_pointer(&real.servers[mirror]));
    real.ports[mirror] = server_free_port();
    real.servers[mirror] = server_start_memcached(real.ports[mirror]);
}

static int start_servers(void **state G_GNUC_UNUSED)
{
    real.refusing = server_reserve_port(&real.refusing_port);
    for (int mirror = 0; mirror < MIRRORS; mirror++)
        restart(mirror);
    return 0;
}

static int stop_servers(void **state G_GNUC_UNUSED)
{
    for (int mirror = 0; mirror < MIRRORS; mirror++)
        server_stop(real.servers[mirror]);
    g_object_unref(real.refusing);
    return 0;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(memcached_st, memcached_free)

static memcached_st *client_for(int mirror, bool reachable)
{
    memcached_st *client = memcached_create(NULL);
    memcached_server_add(client, "127.0.0.1", reachable ? real.ports[mirror] : real.refusing_port);
    return client;
}

/* In the notation of reply_of. */
static char *fetch(int mirror, bool reachable)
{
    g_autoptr(memcached_st) client = client_for(mirror, reachable);
    size_t length;
    uint32_t flags;
    memcached_return_t status;
    g_autofree char *value = memcached_get(client, KEY, strlen(KEY), &length, &flags, &status);
    return value ? g_strndup(value, length) : g_strdup(status == MEMCACHED_NOTFOUND ? "-" : "cut");
}

static void perform(char *step)
{
    g_auto(GStrv) words = g_strsplit(g_strstrip(step), " ", -1);
    for (int mirror = 0; mirror < MIRRORS; mirror++) {
        const bool reached = names_mirror(words[1], mirror);
        g_autoptr(memcached_st) client = client_for(mirror, reached);
        if (g_str_equal(words[0], "set"))
            memcached_set(client, KEY, strlen(KEY), words[2], strlen(words[2]), 0, 0);
        else if (g_str_equal(words[0], "delete"))
            memcached_delete(client, KEY, strlen(KEY), 0);
        else if (reached)
            restart(mirror);
    }
}

static void follows_the_truth_table_on_real_servers(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) rows = truth_table();
    for (guint i = 0; i < rows->len; i++) {
        char **row = rows->pdata[i];
        perform((char[]){"set AB v1@10"});
        g_auto(GStrv) steps = g_strsplit(row[HISTORY], ",", -1);
        for (char **step = steps; *step; step++)
            perform(*step);
        for (int mirror = 0; mirror < MIRRORS; mirror++) {
            g_autofree char *held = fetch(mirror, true);
            assert_string_equal(held, row[A_HOLDS + mirror]);
        }
        g_autofree char *a = fetch(0, names_mirror(row[READ_REACHES], 0));
        g_autofree char *b = fetch(1, names_mirror(row[READ_REACHES], 1));
        assert_read((const char *[]){a, b}, MIRRORS, row[READ]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_the_truth_table_either_way_round),
        cmocka_unit_test(three_mirrors_agree_in_every_order),
        cmocka_unit_test(one_mirror_or_none),
        cmocka_unit_test(values_are_compared_past_nul_bytes),
        cmocka_unit_test_setup_teardown(follows_the_truth_table_on_real_servers, start_servers,
                                        stop_servers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
