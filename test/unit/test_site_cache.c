/* Calls whose hashes collide must not be taken for each other. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "stack/site_cache.h"

SiteCache site_cache = {.salt = 0x1234567};
union ControlPage control_page;

static void remember(Variant variant, const Frame *top, const Frame *frame, uint64_t verdict) {
    assert_true(table_begin(&site_cache.table));
    table_add(&site_cache.table, site_cache_key(variant, site_cache.salt, 0, top, frame), verdict);
    assert_int_equal(site_cache_find(variant, top, frame).bits, verdict);
}

static uint64_t hash_of(Variant variant, const Frame *top, const Frame *frame) {
    return site_cache_key(variant, site_cache.salt, 0, top, frame).hash;
}

/* As through one function pointer: the second lies 16 bytes later, and its frame is 16 smaller. */
static void another_function_from_the_same_site(void **state) {
    (void)state;
    const Frame top = {.sp = 0x9000};
    const Frame first = {.function = 0x1000, .site = 0x5000, .sp = 0x8FC0};
    const Frame second = {.function = 0x1010, .site = 0x5000, .sp = 0x8FD0};
    assert_int_equal(hash_of(VARIANT_PLAIN, &top, &first), hash_of(VARIANT_PLAIN, &top, &second));
    remember(VARIANT_PLAIN, &top, &first, 7);
    assert_int_equal(site_cache_find(VARIANT_PLAIN, &top, &second).bits, 0);
}

static void another_parent_with_the_same_path(void **state) {
    (void)state;
    static FtNode nodes[2];
    const Frame first = {.sp = 0x9000, .path = 5, .verdict.tree = tree_verdict(&nodes[0], true)};
    const Frame second = {.sp = 0x9000, .path = 5, .verdict.tree = tree_verdict(&nodes[1], true)};
    const Frame call = {.function = 0x1000, .site = 0x5000, .sp = 0x8FC0};
    assert_int_equal(hash_of(VARIANT_TREE, &first, &call), hash_of(VARIANT_TREE, &second, &call));
    remember(VARIANT_TREE, &first, &call, 7);
    assert_int_equal(site_cache_find(VARIANT_TREE, &second, &call).bits, 0);
}

static void fill(Table *table, uint64_t first, uint64_t count) {
    for (uint64_t i = first; i < first + count; i++) {
        table_make_room(table);
        table_add(table, table_key(i, 0), i + 1);
    }
}

static void a_table_keeps_its_entries_as_it_grows(void **state) {
    (void)state;
    Table table = {0};
    assert_true(table_begin(&table));
    fill(&table, 0, 100000);
    for (uint64_t i = 0; i < 100000; i++)
        assert_int_equal(table_find(&table, table_key(i, 0)), i + 1);
}

/* As when a plugin is reloaded without end. */
static void a_stale_table_takes_turns_with_one_spare(void **state) {
    (void)state;
    Table table = {0};
    assert_true(table_begin(&table));
    const TableRows *first = table.rows;
    for (uint64_t i = 0; i < 10000; i++) {
        table.is_stale = true;
        fill(&table, i, 1);
        assert_int_equal(table_find(&table, table_key(i, 0)), i + 1);
    }
    assert_true(table.rows == first || table.rows == table.mapped[0][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_function_from_the_same_site),
        cmocka_unit_test(another_parent_with_the_same_path),
        cmocka_unit_test(a_table_keeps_its_entries_as_it_grows),
        cmocka_unit_test(a_stale_table_takes_turns_with_one_spare),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
