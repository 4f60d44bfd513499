// Memory, vectors, maps and strings.
#include "support/map.h"
#include "support/memory.h"
#include "support/text.h"
#include "support/unicode.h"
#include "support/vector.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <signal.h>
#include <string.h>

typedef struct {
    long padding;
    long number;
} Box;

// Makes enough garbage for several collections, while objects are held only through pointers into their middles.
static int survive_collections(void *argument) {
    enum { BOXES = 20000 };
    long **numbers = NEW_ARRAY(long *, BOXES);
    for (int i = 0; i < BOXES; i++) {
        numbers[i] = &NEW(Box)->number;
        *numbers[i] = i;
        NEW(Box)->number = -1;
        allocate_bytes(8000);
    }
    for (int i = 0; i < BOXES; i++)
        if (*numbers[i] != i) return -1;
    return *(int *)argument;
}

Test(memory, interior_pointers_keep_objects_alive) {
    cr_expect_eq(run_with_collector(survive_collections, &(int){7}), 7);
}

Test(memory, allocation_works_without_run_with_collector) { cr_expect_eq(survive_collections(&(int){7}), 7); }

static int descend(int frames) {
    volatile char frame[8192];
    frame[frames % 8192] = 1;
    return frames ? descend(frames - 1) + frame[frames % 8192] : 0;
}

static int use_32_megabytes_of_stack(void *argument) {
    (void)argument;
    return descend(4096);
}

Test(memory, the_stack_is_deep) { cr_expect_eq(run_with_collector(use_32_megabytes_of_stack, NULL), 4096); }

Test(memory, a_broken_requirement_aborts, .init = cr_redirect_stderr, .signal = SIGABRT) { REQUIRE(strlen("a") == 2); }

typedef VECTOR(int) Integers;

static int push_and_return(Integers *integers, int value) {
    PUSH(*integers, -value);
    return value;
}

Test(vector, an_item_may_itself_push) {
    Integers integers = {0};
    for (int i = 1; i <= 1000; i++) PUSH(integers, push_and_return(&integers, i));
    cr_assert_eq(integers.count, 2000);
    for (int i = 0; i < 2000; i++) cr_assert_eq(integers.items[i], i % 2 ? i / 2 + 1 : -(i / 2 + 1));
}

Test(map, keeps_the_last_value_of_each_key) {
    enum { KEYS = 100000 };
    char *keys = allocate_bytes(KEYS + 1);
    Map map = {0};
    cr_expect_null(map_get(&map, keys));
    for (int i = 0; i < KEYS; i++) map_put(&map, keys + i, keys);
    for (int i = 0; i < KEYS; i++) map_put(&map, keys + i, keys + KEYS - i);
    int right = 0;
    for (int i = 0; i < KEYS; i++) right += map_get(&map, keys + i) == keys + KEYS - i;
    cr_expect_eq(right, KEYS);
    cr_expect_eq(map.count, KEYS);
    cr_expect_null(map_get(&map, keys + KEYS));
}

Test(text, grows) {
    Text text = {0};
    cr_expect_str_eq(text_string(&text), "");
    text_append(&text, "abc", 2);
    text_print(&text, "%d%s", 1, text_string(&text));
    cr_expect_str_eq(text_string(&text), "ab1ab");
    for (int width = 250; width < 260; width++) {
        const char *padded = format("%*s", width, "x");
        cr_expect(strlen(padded) == (size_t)width && padded[width - 1] == 'x');
    }
}

Test(text, interning_outlasts_the_table) {
    const char *first = intern("name!", 4);
    for (int i = 0; i < 5000; i++) intern(format("%04d", i), 4);
    cr_expect_str_eq(first, "name");
    cr_expect_eq(intern("name?", 4), first);
    cr_expect_neq(intern("name", 3), first);
}

Test(text, closest_word) {
    static const char *const words[] = {"x", "sum", "total", "totals", "variance", "f64"};
    static const char *const cases[][2] = {
        {"totl", "total"},        {"totalss", "totals"},     {"smu", "sum"}, {"sm", "sum"}, {"X", "x"},
        {"varaince", "variance"}, {"varience_", "variance"}, {"f46", "f64"}, {"y", "none"}, {"sin", "none"},
        {"variation", "none"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *closest = closest_word(cases[i][0], words, COUNT_OF(words));
        cr_expect_str_eq(closest ? closest : "none", cases[i][1], "for %s", cases[i][0]);
    }
}

Test(unicode, decoding) {
    Character boat = utf8_decode("\xf0\x9f\x9a\xa4");
    cr_expect(boat.is_valid && boat.code == 0x1f6a4 && boat.size == 4);
    // A lone continuation, a cut sequence, an overlong one, a surrogate, and one past U+10FFFF.
    static const char *const invalid[] = {"\x80", "\xe2\x82", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80"};
    for (int i = 0; i < COUNT_OF(invalid); i++) {
        Character character = utf8_decode(invalid[i]);
        cr_expect(!character.is_valid && character.size == 1, "case %d", i);
    }
}
