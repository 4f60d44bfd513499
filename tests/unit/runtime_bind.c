// Literals, and which argument binds which input.
#include "tests/unit/runtime_fixture.h"

#include <fenv.h>
#include <string.h>
#include <sys/stat.h>

TestSuite(runtime_bind, .init = scratch_enter, .fini = scratch_leave);

Test(runtime_bind, literals) {
    EXPECT_TEXT(bound("x:f64:1", "x=[1e16, -0.0, nan, -inf, .5,]"), "x = [1e+16, -0.0, nan, -inf, 0.5]\n");
    EXPECT_TEXT(bound("m:i16:2 b:bool:0", "b=true  m=[[1,2],[3,-4]]"), "m = [[1, 2], [3, -4]]\nb = true\n");
    EXPECT_TEXT(bound("x:f64:1 m:f64:2 e:u8:3", "x=[]  m=[]  e=[[],[]]"), "x = []\nm = []\ne = [[], []]\n");
}

Test(runtime_bind, bad_literals) {
    EXPECT_TEXT(bound("x:f64:1", "x=[1,2"), "3 error: input `x`: expected `,` or `]` at the end\n");
    EXPECT_TEXT(bound("x:f64:1", "x=[1 2]"), "3 error: input `x`: expected `,` or `]` before `2]`\n");
    EXPECT_TEXT(bound("x:f64:1", "x=[1,,2]"), "3 error: input `x`: expected a value before `,2]`\n");
    EXPECT_TEXT(bound("x:f64:1", "x=[1]]"), "3 error: input `x`: expected the end of the value before `]`\n");
    EXPECT_TEXT(bound("x:f64:1", "x=[1_]"), "3 error: input `x`: `1_` is not a number\n");
    EXPECT_TEXT(bound("x:f64:0", "x="), "3 error: input `x`: expected a value at the end\n");
    EXPECT_TEXT(bound("x:f64:1", "x=1"), "3 error: input `x` is a vector, but its value has no brackets\n");
    EXPECT_TEXT(bound("x:f64:1", "x=[[1]]"), "3 error: input `x` is a vector, but its value has more axes\n");
    EXPECT_TEXT(bound("x:f64:2", "x=[1]"), "3 error: input `x` is a matrix, but its value has fewer axes\n");
    EXPECT_TEXT(bound("x:f64:2", "x=[[1],[]]"),
                "3 error: input `x` is not rectangular: one row has length 1 and another 0\n");
    EXPECT_TEXT(bound("x:bool:0", "x=2"), "3 error: input `x`: `2` is not true, false, 0 or 1\n");
    EXPECT_TEXT(bound("x:f64:0", "x=0,5"), "3 error: input `x`: `0,5` is not a number, and there is no such file\n");
}

Test(runtime_bind, the_rounding_mode_changes_nothing) {
    fesetround(FE_UPWARD);
    EXPECT_TEXT(bound("x:f64:0", "x=9007199254740993"), "x = 9007199254740992.0\n");
    cr_expect_eq(fegetround(), FE_UPWARD);
}

Test(runtime_bind, missing_unknown_and_twice) {
    EXPECT_TEXT(bound("rate:f32:0 n:i64:0?", ""),
                "3 error: input `rate` (a scalar of f32) was not given\nhelp: add rate=VALUE\n");
    EXPECT_TEXT(bound("rate:f32:0", "rtae=1"), "3 error: p.fb has no input `rtae`\nhelp: did you mean `rate`?\n");
    EXPECT_TEXT(bound("x:f32:0 n:i64:0", "y=1"), "3 error: p.fb has no input `y`\nnote: the program takes `x`, `n`\n");
    EXPECT_TEXT(bound("x:f32:0", "x=1  x=2"), "3 error: input `x` is bound twice, by `x=1` and by `x=2`\n");
    EXPECT_TEXT(bound("x:f64:1", "x=absent.csv:v"),
                "3 absent.csv: error: cannot open the file: No such file or directory\n");
    EXPECT_TEXT(bound("x:f64:1", "x=."), "3 .: error: cannot read the file: Is a directory\n");
}

Test(runtime_bind, a_bare_table_binds_what_is_left) {
    write_text("t.csv", "A,b,note\n1,2,x\n");
    EXPECT_TEXT(bound("a:i8:1 b:f64:1 c:f64:1?", "t.csv"), "a = [1]\nb = [2.0]\n");
    EXPECT_TEXT(bound("a:i8:1 b:i8:1", "t.csv  b=[9]"), "a = [1]\nb = [9]\n");
    EXPECT_TEXT(bound("a:i8:1 b:i8:1", "a=t.csv:b  t.csv"), "a = [2]\nb = [2]\n");
    EXPECT_TEXT(bound("note:i8:1", "t.csv  note=[3]"), "note = [3]\n");
    EXPECT_TEXT(bound("x:i8:1", "t.csv:b"), "x = [2]\n");
    EXPECT_TEXT(bound("c:f64:1?", "t.csv"), "3 t.csv: error: no column has the name of an input\n"
                                            "note: the program takes `c`\nnote: its columns are `A`, `b`, `note`\n");
}

Test(runtime_bind, two_tables) {
    write_text("t.csv", "price,old_price,a\n1,2,3\n");
    write_text("u.csv", "price,b\n4,5\n");
    EXPECT_TEXT(bound("a:i8:1 b:i8:1", "t.csv  u.csv"), "a = [3]\nb = [5]\n");
    EXPECT_TEXT(bound("old_price:i8:1 price:i8:1", "t.csv  old=u.csv"), "old_price = [4]\nprice = [1]\n");
    EXPECT_TEXT(bound("price:i8:1", "t.csv  u.csv"),
                "3 error: input `price` is bound twice, by `t.csv` and by `u.csv`\n"
                "help: choose one with price=FILE:COLUMN\n");
    EXPECT_TEXT(bound("old_cost:i8:1", "old=u.csv"),
                "3 u.csv: error: no column `cost` for input `old_cost`\nnote: its columns are `price`, `b`\n");
}

Test(runtime_bind, column_names) {
    write_text("t.csv", "Body Mass (g),Temp (\xc2\xb0"
                        "C),\xce\x94x,n,N,p q,P-Q\n1,2,3,4,5,6,7\n");
    EXPECT_TEXT(bound("body_mass_g:i8:1 temp_c:i8:1 n:i8:1 N:i8:1 x:i8:1?", "t.csv"),
                "body_mass_g = [1]\ntemp_c = [2]\nn = [4]\nN = [5]\n");
    EXPECT_TEXT(bound("x:i8:1 y:i8:1", "x=t.csv:\xce\xb4X  y=t.csv:P-Q"), "x = [3]\ny = [7]\n");
    EXPECT_TEXT(bound("p_q:i8:1", "t.csv"), "3 t.csv: error: columns 6 (`p q`) and 7 (`P-Q`) both match `p_q`\n"
                                            "help: spell one exactly, as in 'p_q=t.csv:p q'\n");
    cr_expect(strstr(bound("body_mass:i8:1", "t.csv"), "help: did you mean 'body_mass=t.csv:Body Mass (g)'?\n"));
}

Test(runtime_bind, paths_may_hold_colons_and_equal_signs) {
    cr_assert_eq(mkdir("year=2024", 0700), 0);
    write_text("year=2024/12:30.csv", "a,t:s\n1,2\n");
    EXPECT_TEXT(bound("a:i8:1 b:i8:1", "year=2024/12:30.csv  b=year=2024/12:30.csv:t:s"), "a = [1]\nb = [2]\n");
}

Test(runtime_bind, standard_input_is_read_once) {
    write_text("t.csv", "a,b\n1,2\n");
    cr_assert(freopen("t.csv", "r", stdin));
    EXPECT_TEXT(bound("a:i8:1 y:i8:1 m:i8:2", "-  y=-:b  m=-"), "a = [1]\ny = [2]\nm = [[1, 2]]\n");
}
