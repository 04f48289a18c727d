/* The vectors are answers of real servers to CLUSTER KEYSLOT, and of `redis-cli --cluster create`.
 */
#include <string.h>

#include "models/keys/slots.h"
#include "tests/support/check.h"
#include "tests/support/vectors.h"

static struct slot_range ranges[SLOT_COUNT];

static uint16_t slot_of(const char *key)
{
    return slot_of_key(key, strlen(key));
}

static void crc_has_the_standard_check_value(void **state G_GNUC_UNUSED)
{
    assert_int_equal(slot_crc16("123456789", 9), 0x31C3);
}

static void slots_match_real_servers(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) rows = vectors_read("keys/keyslots.tsv");
    assert_int_equal(rows->len, 302);
    for (guint i = 0; i < rows->len; i++) {
        char **row = rows->pdata[i];
        g_autoptr(GString) key = g_string_new("");
        for (const char *hex = row[0]; *hex; hex += 2)
            g_string_append_c(key,
                              g_ascii_xdigit_value(hex[0]) * 16 + g_ascii_xdigit_value(hex[1]));
        assert_int_equal(slot_of_key(key->str, key->len), vectors_number(row[1]));
    }
}

static void only_the_first_tag_counts_and_only_if_not_empty(void **state G_GNUC_UNUSED)
{
    assert_int_equal(slot_of("user{1000}:profile"), 11326);
    assert_int_equal(slot_of("{1000}{other}"), 11326);
    assert_int_equal(slot_of("{user1000}"), 3443);
    assert_int_equal(slot_of("{}{1000}"), slot_crc16("{}{1000}", 8) % SLOT_COUNT);
    assert_int_equal(slot_of_key("{1000}", 5), slot_crc16("{1000", 5) % SLOT_COUNT);
}

static void ranges_match_redis_cli(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) rows = vectors_read("keys/slot-ranges.tsv");
    assert_int_equal(rows->len, 25);
    for (guint i = 0; i < rows->len; i++) {
        char **row = rows->pdata[i];
        slot_ranges(vectors_number(row[0]), ranges);
        assert_int_equal(ranges[vectors_number(row[1])].first, vectors_number(row[2]));
        assert_int_equal(ranges[vectors_number(row[1])].last, vectors_number(row[3]));
    }
}

static void any_count_of_ranges_covers_each_slot_once(void **state G_GNUC_UNUSED)
{
    for (size_t count = 1; count <= SLOT_COUNT; count++) {
        slot_ranges(count, ranges);
        int next = 0;
        for (size_t i = 0; i < count; i++) {
            if (ranges[i].first != next || ranges[i].last < next)
                fail_msg("range %zu of %zu is %d-%d", i, count, ranges[i].first, ranges[i].last);
            next = ranges[i].last + 1;
        }
        assert_int_equal(next, SLOT_COUNT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crc_has_the_standard_check_value),
        cmocka_unit_test(slots_match_real_servers),
        cmocka_unit_test(only_the_first_tag_counts_and_only_if_not_empty),
        cmocka_unit_test(ranges_match_redis_cli),
        cmocka_unit_test(any_count_of_ranges_covers_each_slot_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
