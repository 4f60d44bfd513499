// Reading Y4M clips, whose samples here are letters.
#include "tests/unit/runtime_fixture.h"

#include <stdio.h>
#include <string.h>

TestSuite(runtime_y4m, .init = scratch_enter, .fini = scratch_leave);

#define PLANES "y:u8:3 cb:u8:3 cr:u8:3"

static const char *from(const char *rest, const char *declarations, const char *arguments) {
    char clip[256];
    snprintf(clip, sizeof clip, "YUV4MPEG2 %s", rest);
    write_text("a.y4m", clip);
    return bound(declarations, arguments);
}

Test(runtime_y4m, chroma_is_rounded_up) {
    EXPECT_TEXT(from("W3 H3 F25:1 Ip A1:1\nFRAME\naaabbbcccdefghijk", PLANES, "a.y4m"),
                "y = [[[97, 97, 97], [98, 98, 98], [99, 99, 99]]]\n"
                "cb = [[[100, 101], [102, 103]]]\ncr = [[[104, 105], [106, 107]]]\n");
    EXPECT_TEXT(from("W1 H2 C422\nFRAME\nabcdef", "cr:u8:3", "a.y4m"), "cr = [[[101], [102]]]\n");
    EXPECT_TEXT(from("W5 H1 C411\nFRAME\naaaaabcde", "cr:u8:3", "a.y4m"), "cr = [[[100, 101]]]\n");
    EXPECT_TEXT(from("W2 H1 XYSCSS=444\nFRAME\naabcde", "cr:u8:3", "a.y4m"), "cr = [[[100, 101]]]\n");
    EXPECT_TEXT(from("W1 H1 C444alpha XYSCSS=444\nFRAME\nabcd", "alpha:u8:3", "a.y4m"), "alpha = [[[100]]]\n");
}

Test(runtime_y4m, frames_prefixes_and_types) {
    const char *clip = "W1 H1 C420mpeg2\nFRAME Itp? XNOTE=1\nab\nFRAME\nd f";
    EXPECT_TEXT(from(clip, "ref_y:f32:3 ref_cr:i32:3 again:u8:3", "ref=a.y4m  again=a.y4m:y"),
                "ref_y = [[[97.0]], [[100.0]]]\nref_cr = [[[10]], [[102]]]\nagain = [[[97]], [[100]]]\n");
    EXPECT_TEXT(from("W2 H1 Cmono\nFRAME\nab", "x:u8:3", "x=a.y4m"), "x = [[[97, 98]]]\n");
    EXPECT_TEXT(from("W2 H1\n", "y:u8:3", "a.y4m"), "y = []\n");
}

Test(runtime_y4m, deep_samples_are_little_endian) {
    EXPECT_TEXT(from("W1 H1 C420p10\nFRAME\n\1\2\3\1\xff\3", "y:u16:3 cr:f64:3", "a.y4m"),
                "y = [[[513]]]\ncr = [[[1023.0]]]\n");
    EXPECT_TEXT(from("W1 H2 Cmono16\nFRAME\naaaaFRAME\naa\xff\xff", "y:i16:3", "a.y4m"),
                "3 a.y4m: error: input `y` is i16, which cannot hold the u16 value 65535 at [1, 1, 0]\n"
                "help: declare the input as u16, or save the array as i16\n");
}

Test(runtime_y4m, unfit_clips) {
    static const char *const cases[][2] = {
        {"W1000000 H1000000\nFRAME\nabc", "truncated: it ends inside a frame of 1000000 by 1000000, after 0"},
        {"W1 H1\nFRAME\nabcFRA", "truncated: it ends inside a frame of 1 by 1, after 1"},
        {"W1 H1\nFRAME\nab", "truncated"},
        {"W1 H1\nFRAME\nabcdFRAME\n", "after 1 frames comes `dFRAME\\n`, not a FRAME line"},
        {"W1 H1\nFRAMES\nabc", "not a FRAME line"},
        {"W99999999999999999999 H1\n", "`W99999999999999999999` is not a size"},
        {"W1 H0\n", "`H0` is not a size"},
        {"W1\n", "gives no height"},
        {"W1 H1 C420p17\n", "unknown colour space, `420p17`"},
        {"W1 H1 C4200\n", "unknown colour space"},
        {"W1 H1\r\n", "ends in CRLF"},
        {"W1 H1", "the header does not end"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *got = from(cases[i][0], "y:u8:3", "a.y4m");
        cr_expect(got[0] == '3' && strstr(got, cases[i][1]), "%s", got);
    }
    cr_expect(strstr(from("W1 H1\n", "y:u8:2", "a.y4m"), "help: declare it as u8[frames, height, width]"));
    cr_expect(strstr(from("W1 H1\n", "x:u8:3", "x=a.y4m"), "help: choose one, as in x=a.y4m:y"));
    cr_expect(strstr(from("W1 H1 Cmono\n", PLANES, "a.y4m"), "help: the clip is monochrome"));
}
