// Makes a program that shows a fault as small as it can.
#ifndef FB_TESTS_RANDOM_SHRINK_H
#define FB_TESTS_RANDOM_SHRINK_H

#include "tests/random/trial.h"

// Changes the program and its inputs for about `seconds`, and gives the verdict on what is left.
Verdict shrink(Program *program, const Verdict *verdict, const char *directory, int seconds);

#endif
