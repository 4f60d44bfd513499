// Where a program's numbers come from: constants, hashes of an index, and inputs.
#include "tests/random/generate/generator.h"

#include <math.h>
#include <string.h>

const char *flexible_constant(Generator *g, FbType type) {
    if (type == FB_BOOL) return pick_word(g, "true,false");
    if (fb_is_float(type)) {
        if (g->is_wild && chance(g, 6)) return pick_word(g, "inf,(-inf),nan,5e-324,1e-40,1e38");
        return pick_word(g, "0,1,2,(-1),0.0,(-0.0),1.0,0.5,0.1,0.3,(-0.7),1.5,3.25,1e-3,pi,sqrt(2),0x1.8p3");
    }
    int bits = 8 * fb_type_size(type) - fb_is_signed(type);
    if (chance(g, 12)) return format("0x%llx", (1ULL << (bits < 64 ? bits : 63)) - 1);
    if (fb_is_signed(type) && chance(g, 8)) return format("(-%llu)", 1ULL << bits);
    if (fb_is_signed(type) && chance(g, 25)) return pick_word(g, "(-1),(-2),(-7),(-100)");
    return pick_word(g, "0,1,2,3,4,5,7,8,10,16,31,100");
}

static const char *spread_over(Kind kind, const char *element) {
    const char *scalar = kind.type == FB_BOOL ? element : format("%s(%s)", fb_type_name(kind.type), element);
    return kind.rank ? format("full(%s, %s)", scalar, lengths_text(kind)) : scalar;
}

const char *constant(Generator *g, Kind want) { return spread_over(want, flexible_constant(g, want.type)); }

const char *plainest(Kind kind) { return spread_over(kind, kind.type == FB_BOOL ? "true" : "1"); }

static const char *noise_at(Generator *g, FbType type, const char *key) {
    if (type == FB_BOOL) return format("(hash(%s) >> 60 < %d)", key, between(g, -7, 7));
    if (!fb_is_float(type)) return converted(format("(hash(%s) >> %s)", key, pick_word(g, "0,24,56,60")), FB_I64, type);
    const char *value = g->is_wild && chance(g, 60) ? format("wild(%s, rarity)", key) : format("rough(%s)", key);
    return converted(value, FB_F64, type);
}

const char *noise(Generator *g, Kind want) {
    static const char *const strides[MAX_AXES] = {"", "100003 * ", "10007 * ", "1009 * "};
    charge(g, want, 4);
    Text key = {0}, clauses = {0};
    text_print(&key, "seed * %d", between(g, 1, 99));
    for (int axis = 0; axis < want.rank; axis++) {
        text_print(&key, " + %s%c", strides[axis], "pqrs"[axis]);
        text_print(&clauses, "%s%c in 0..%s", axis ? ", " : "", "pqrs"[axis], want.axes[axis]->text);
    }
    const char *element = noise_at(g, want.type, text_string(&key));
    return want.rank ? format("[%s for %s]", element, text_string(&clauses)) : element;
}

static double random_float(Generator *g, int rarity) {
    static const double spoilers[] = {NAN, INFINITY, -INFINITY}, small[] = {0.0, -0.0, 5e-324, -1e-310, 1e-45, 2.5};
    if (rarity && between(g, 0, rarity) == 0) return spoilers[between(g, 0, COUNT_OF(spoilers) - 1)];
    if (rarity && chance(g, 20)) return small[between(g, 0, COUNT_OF(small) - 1)];
    double significand = (double)(int64_t)random_bits(g);
    return ldexp(significand, between(g, -66, -59));
}

static void store_random(Generator *g, FbType type, int rarity, void *place) {
    if (type == FB_F64) {
        memcpy(place, &(double){random_float(g, rarity)}, sizeof(double));
    } else if (type == FB_F32) {
        memcpy(place, &(float){(float)random_float(g, rarity)}, sizeof(float));
    } else {
        uint64_t bits = random_bits(g);
        if (chance(g, 50)) bits = (uint64_t)between(g, -9, 9);
        if (type == FB_BOOL) bits &= 1;
        memcpy(place, &bits, (size_t)fb_type_size(type));
    }
}

static FbArray random_array(Generator *g, Kind kind, int which) {
    FbArray array = {.type = kind.type, .rank = kind.rank};
    for (int axis = 0; axis < kind.rank; axis++) array.lengths[axis] = kind.axes[axis]->low[which];
    char *data = allocate_bytes(fb_array_bytes(&array) + 1);
    int64_t count = fb_array_count(&array);
    int rarity = g->is_wild && chance(g, 50) ? 4 + (int)count / 2 : 0;
    for (int64_t i = 0; i < count; i++) store_random(g, kind.type, rarity, data + i * fb_type_size(kind.type));
    array.data = data;
    return array;
}

static Input *add_input(Generator *g, const char *name, const char *type, const char *fallback, Text *text) {
    const char *ending = fallback ? format(" := %s", fallback) : "";
    text_print(text, "%s", as_statement(g, format("input %s: %s%s\n", name, type, ending)));
    Input *input = NEW(Input);
    *input = (Input){.name = name, .declaration = LAST(g->program->pieces)};
    PUSH(g->program->inputs, input);
    return input;
}

const char *declare_data_input(Generator *g, Kind kind, bool may_default, Text *text) {
    const char *fallback = may_default && chance(g, 35) ? noise(g, kind) : NULL;
    Input *input = add_input(g, new_name(g, "x"), kind_text(kind), fallback, text);
    for (int c = 0; c < CASES; c++)
        if (!fallback || chance(g, 60)) input->values[c] = random_array(g, kind, c);
    return declare(g, input->name, kind)->name;
}

static const char *declare_column(Generator *g, FbInputKind kind, const char *type, const Length *length, Text *text) {
    Input *input = add_input(g, new_name(g, "x"), type, NULL, text);
    input->kind = kind;
    for (int c = 0; c < CASES; c++) {
        int64_t count = length->low[c], *values = allocate_bytes((size_t)(count + 1) * sizeof *values);
        int most = kind == FB_INPUT_DATES ? 25000 : 2 << between(g, 0, 3 * c);
        for (int64_t i = 0; i < count; i++) values[i] = between(g, kind == FB_INPUT_DATES ? -most : 0, most);
        input->values[c] = (FbArray){FB_I64, 1, {count}, .data = values};
    }
    return input->name;
}

const char *declare_labels(Generator *g, const Length *length, const char *numbering, Text *text) {
    return declare_column(g, FB_INPUT_LABELS, format("labels[%s] of %s", length->text, numbering), length, text);
}

const char *declare_dates(Generator *g, const Length *length, Text *text) {
    return declare_column(g, FB_INPUT_DATES, format("date[%s]", length->text), length, text);
}

static Input *add_integer_input(Generator *g, const char *name, const int64_t *values, Text *text) {
    int defaulted = chance(g, 25) ? between(g, 0, CASES - 1) : -1;
    const char *fallback = defaulted < 0 ? NULL : format("%d", (int)values[defaulted]);
    Input *input = add_input(g, name, "i64", fallback, text);
    for (int c = 0; c < CASES; c++)
        if (c != defaulted) input->values[c] = (FbArray){FB_I64, .data = duplicate(&values[c], sizeof *values)};
    return input;
}

void declare_size(Generator *g, const Length *size, Text *text) {
    if (chance(g, 60))
        add_integer_input(g, size->text, size->low, text)->is_size = true;
    else
        declare_data_input(g, vector_of(pick_type(g, ANY_TYPE), size), false, text);
}

static int near_multiple(Generator *g, int most) {
    int unit = 4 << between(g, 0, 4);
    while (unit > most) unit /= 2;
    int multiple = unit * between(g, 1, most / unit);
    return multiple + between(g, -1, 1);
}

static int near_block(Generator *g) {
    static const int blocks[] = {256, 512, 1024, 1024, 1024, 2048, 3072, 4096, 4096};
    int block = blocks[between(g, 0, COUNT_OF(blocks) - 1)];
    return block + (chance(g, 70) ? between(g, -1, 1) : between(g, -70, 70));
}

// In each case at most one size is long, so that the product of all three is affordable. The third is never long, which
// leaves room for triangles and for loops inside loops. A few programs have matrices of several of `@`'s blocks.
static void choose_sizes(Generator *g, Length *sizes) {
    static const int floors[] = {0, 0, 1, 1, 1, 3};
    bool has_blocks = chance(g, 8);
    for (int i = 0; i < SIZES; i++) {
        int64_t *values = sizes[i].low;
        int least = floors[between(g, 0, COUNT_OF(floors) - 1)];
        values[0] = least + (chance(g, 60) ? 0 : between(g, 1, 2));
        values[1] = near_multiple(g, i == 2 ? 16 : 32);
        values[2] = i == 2 ? between(g, 2, 5) : near_multiple(g, i == 0 ? 128 : 64);
        if (has_blocks) values[2] = i == 2 ? 3 : between(g, 130, chance(g, 70) ? 280 : 540);
        values[3] = i == 1 ? near_block(g) : between(g, 1, 4 - i / 2);
        values[4] = i == 0 ? near_block(g) : between(g, 1, 3);
        if (i == 0 && chance(g, 12)) values[4] = between(g, 16000, 70000);
        for (int c = 0; c < CASES; c++) sizes[i].high[c] = values[c] = values[c] < least ? least : values[c];
    }
    for (int c = 0; c < CASES; c++)
        g->room[c] = fmax(40000, (double)(sizes[0].low[c] * sizes[1].low[c] * sizes[2].low[c]) / 3);
    g->room[4] = fmax(g->room[4], 3.0 * (double)sizes[0].low[4]);
}

const char *declare_inputs(Generator *g) {
    Text text = {0};
    int64_t seeds[CASES], rarities[CASES];
    for (int c = 0; c < CASES; c++) {
        seeds[c] = between(g, 1, 999999);
        rarities[c] = (8 << between(g, c, 2 * c + 1)) - 1;
    }
    add_integer_input(g, "seed", seeds, &text);
    if (g->is_wild) add_integer_input(g, "rarity", rarities, &text);

    Length *sizes = NEW_ARRAY(Length, SIZES);
    choose_sizes(g, sizes);
    for (int i = 0; i < SIZES; i++) {
        sizes[i].text = format("%c", "nmk"[i]);
        sizes[i].class = FB_CLASS_EXACT;
        g->sizes[i] = &sizes[i];
        declare_size(g, &sizes[i], &text);
        for (int copies = i == 2 ? 1 : 2; copies > 0; copies--) PUSH(g->scope.lengths, &sizes[i]);
    }
    for (int count = between(g, 0, 2); count > 0; count--) declare_data_input(g, pick_kind(g, ANY_TYPE), true, &text);
    return text_string(&text);
}
