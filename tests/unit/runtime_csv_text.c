// Labels and dates in tables, and the encodings of their text.
#include "tests/unit/runtime_fixture.h"

#include <iconv.h>
#include <string.h>

TestSuite(runtime_csv_text, .init = scratch_enter, .fini = scratch_leave);

static const char *table(const char *text, const char *declarations, const char *arguments) {
    write_text("t.csv", text);
    return bound(declarations, arguments);
}

static const char *labels(const char *text) { return table(text, "k:labels:1", "t.csv"); }
static const char *whole(const char *text) { return table(text, "k:labels:1", "k=t.csv"); }

// Writes t.csv, less its last `cut` bytes.
static void write_encoded(const char *text, const char *encoding, size_t cut) {
    static char bytes[4 << 20];
    char *in = (char *)text, *out = bytes;
    size_t left = strlen(text), room = sizeof bytes;
    iconv_t converter = iconv_open(encoding, "UTF-8");
    cr_assert(iconv(converter, &in, &left, &out, &room) == 0);
    iconv_close(converter);
    write_bytes("t.csv", bytes, (size_t)(out - bytes) - cut);
}

Test(runtime_csv_text, labels_are_kept_as_written) {
    EXPECT_TEXT(labels("k,n\n007,1\n7,1\nNA,1\n,1\n7.0,1\n"), "k = [1, 2, 4, 0, 3]\nk has <><007><7><7.0><NA>\n");
    EXPECT_TEXT(labels("k,n\n x ,1\n\"x\",1\nx\u00a0,1\n"), "k = [0, 0, 0]\nk has <x>\n");
    EXPECT_TEXT(labels("k,n\n\"a,\"\"b\"\"\",1\n5\" nail,1\n"), "k = [1, 0]\nk has <5\" nail><a,\"b\">\n");
    EXPECT_TEXT(labels("k,n\n\"a\nb\",1\n\"a\r\nb\",1\n\"a\rb\",1\n"), "k = [0, 0, 0]\nk has <a\\nb>\n");
}

Test(runtime_csv_text, a_table_may_hold_text_alone) {
    static const char *const forms[] = {
        "k,who\nNew York,Ann\nOslo,Bob\n",
        "k\nNew York\nOslo\n",
        "Report,\n,\nwho,k\nAnn,New York\nBob,Oslo\n",
        "Report\nwho;k\nLee, Ann;New York\nRoy, Bob;Oslo\n",
        ",k\nr1,New York\nr2,Oslo\n",
        "k,who\n\nNew York,Ann\n\nOslo,Bob\n",
        "k,who,\nNew York,Ann,x\nOslo,Bob,y\n",
        "who,k\nAnn,New York\nTotal,Oslo\n",
    };
    for (int i = 0; i < COUNT_OF(forms); i++) {
        const char *got = labels(forms[i]);
        cr_expect_str_eq(got, "k = [0, 1]\nk has <New York><Oslo>\n", "form %d gave %s", i, got);
    }
    EXPECT_TEXT(labels("k,n\nA,NA\n\nB,NA\nC,1\n"), "k = [0, 1, 2]\nk has <A><B><C>\n");
    EXPECT_TEXT(labels("My report\n\nk\nA\nB\n"), "k = [0, 1]\nk has <A><B>\n");
    EXPECT_TEXT(labels("k\nAnn\nBob\nRoy, Cy\n"), "k = [0, 1, 2]\nk has <Ann><Bob><Roy, Cy>\n");
    EXPECT_TEXT(table("Part name\nBolt 1\nBolt 2\n", "part_name:labels:1", "t.csv"),
                "part_name = [0, 1]\npart_name has <Bolt 1><Bolt 2>\n");
}

Test(runtime_csv_text, the_first_word_of_a_whole_file) {
    EXPECT_TEXT(whole("K\nsun\nfog\n"), "k = [1, 0]\nk has <fog><sun>\n");
    EXPECT_TEXT(whole("sky\nsun\nfog\nfog\nsun\n"), "k = [1, 0, 0, 1]\nk has <fog><sun>\n");
    EXPECT_TEXT(whole("sun\nfog\nsun\n"), "k = [1, 0, 1]\nk has <fog><sun>\n");
    EXPECT_TEXT(whole("#f00\n#0f0\n#f00\n"), "k = [1, 0, 1]\nk has <#0f0><#f00>\n");
    cr_expect(strstr(whole("New York\n\nOslo\nOslo\n"), "`Oslo` could be the column's name below a title"));
    EXPECT_TEXT(whole("zip\n02134\n10001\n"), "k = [0, 1]\nk has <02134><10001>\n");
    EXPECT_TEXT(whole("02134\n10001\n"), "k = [0, 1]\nk has <02134><10001>\n");
    EXPECT_TEXT(whole("sun\nfog\n"), "3 t.csv:1: error: `sun` could be the column's name or its first label\n"
                                     "help: if it is a name, bind it with 'k=t.csv:sun'; if not, put the line `k` "
                                     "above it\n");
}

Test(runtime_csv_text, dates) {
    EXPECT_TEXT(table("d,n\n2/1/1970,1\n\"Jan 3, 1970\",1\n13/1/1970,1\n", "d:date:1", "t.csv"), "d = [1, 2, 12]\n");
    EXPECT_TEXT(table("Jan 2, 1970\nJan 3, 1970\n", "d:date:1", "d=t.csv"), "d = [1, 2]\n");
    EXPECT_TEXT(table("Start day\n1970-01-02 10:00\n1970-01-03 10:00\n", "d:date:1", "d=t.csv"), "d = [1, 2]\n");
    EXPECT_TEXT(table("2 Jan 1970\n3 Jan 1970\n", "d:date:1", "d=t.csv"), "d = [1, 2]\n");
    EXPECT_TEXT(table("d\n1/1/2024\n\n2/1/2024\n", "d:date:1", "t.csv"),
                "3 t.csv:4: error: column `d`: `2/1/2024` could have the day or the month first, and no other date "
                "shows which\nhelp: write the year first and in full, as in 2024-02-01\n");
    EXPECT_TEXT(table("d,n\nNA,1\n", "d:date:1", "t.csv"),
                "3 t.csv:2: error: column `d`: `NA` is a missing value, which a date cannot hold\n"
                "help: fill it in, or remove the row\n");
    cr_expect(strstr(table("d\n45323\n", "d:date:1", "t.csv"), "spreadsheet's count of days"));
    cr_expect(strstr(table("d\n2024-02-01\n", "d:f64:1", "t.csv"), "declare input `d` as date[n]"));
}

Test(runtime_csv_text, every_encoding_gives_the_same_text) {
    static const char *const encodings[] = {"UTF-8", "CP1252", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"};
    const char *marked = "\ufeffk\tGröße\r\n\u201ccafé\u201d\t1\u00a0234,5\r\n€€€€\t2\r\n";
    for (int i = 0; i < COUNT_OF(encodings); i++) {
        for (int mark = i >= 4; mark <= (i != 1); mark++) {
            write_encoded(marked + (mark ? 0 : 3), encodings[i], 0);
            EXPECT_TEXT(bound("k:labels:1 größe:f64:1", "t.csv"),
                        "k = [0, 1]\ngröße = [1234.5, 2.0]\nk has <\u201ccafé\u201d><€€€€>\n");
        }
    }
}

// Rows of an odd number of units put the halves of a surrogate pair on both sides of the buffers' ends.
Test(runtime_csv_text, utf16_crosses_windows) {
    static char text[3 << 20];
    char *end = stpcpy(text, "k\n");
    for (int i = 0; i < 200000; i++) end = stpcpy(end, i % 3 ? "\U0001f600\u6771\u4eac\n" : "\u6771\u4eac\n");
    write_encoded(text, "UTF-16BE", 0);
    EXPECT_TEXT(bound("k:labels:1", "t.csv"),
                "k = [0, 1, 1, ..., 1, 0, 1]  # i64[200000]\nk has <\u6771\u4eac><\U0001f600\u6771\u4eac>\n");
    write_encoded(text, "UTF-16BE", 1);
    cr_expect(strstr(bound("k:labels:1", "t.csv"), "t.csv:200001: error: the file starts as UTF-16BE text, but ends"));
    write_bytes("t.csv", "\xff\xfek\0\n\0\0\xd8\n\0", 10);
    cr_expect(strstr(bound("k:labels:1", "t.csv"), "t.csv:2: error: the file starts as UTF-16LE text, but this line"));
}

Test(runtime_csv_text, the_encoding_may_show_late) {
    static char text[1 << 20];
    char *end = stpcpy(text, "k\nAndré\n");
    for (int i = 0; i < 100000; i++) end = stpcpy(end, "Bob\n");
    stpcpy(end, "Zo\xeb\n");
    cr_expect(
        strstr(labels(text), "t.csv:100003: error: column `k`: `Zo\\xeb` is not UTF-8, but `André` on line 2 is"));
    text[6] = 'e', text[7] = 'w';
    cr_expect(strstr(labels(text), "k has <Andrew><Bob><Zoë>\n"));
}

Test(runtime_csv_text, other_encodings_are_refused_where_they_matter) {
    write_encoded("k,n\nМосква,1\n", "CP1251", 0);
    cr_expect(strstr(bound("k:labels:1", "t.csv"), "is neither UTF-8 nor Windows-1252\nhelp: save the file as UTF-8"));
    EXPECT_TEXT(bound("n:i8:1", "t.csv"), "n = [1]\n");
    cr_expect(strstr(labels("\ufeffk\nZo\xeb\n"), "is not UTF-8, though the file starts with its byte-order mark"));
}
