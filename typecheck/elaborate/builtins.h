// The functions that the elaborator implements itself. builtins.c has the table of their names and parameters.
#ifndef FB_TYPECHECK_ELABORATE_BUILTINS_H
#define FB_TYPECHECK_ELABORATE_BUILTINS_H

#include "typecheck/elaborate/elaborator.h"

enum { BUILTIN_PARAMETERS = 5 };

struct Builtin {
    const char *name;
    Value (*apply)(Elaborator *e, const Builtin *builtin, const Value *arguments, int count);
    const char *parameters[BUILTIN_PARAMETERS];
    int required;
    int detail;       // an Op or a Reduction, for functions that share an `apply`
    bool is_variadic; // the last parameter repeats
};

// The head of an `apply`, which need not use all that it is given. An argument that was left out is VALUE_NOTHING.
#define BUILTIN(name)                                                                                                  \
    Value name(Elaborator *e, __attribute__((unused)) const Builtin *builtin,                                          \
               __attribute__((unused)) const Value *arguments, __attribute__((unused)) int count)

// shapes.c
BUILTIN(builtin_len);
BUILTIN(builtin_size);
BUILTIN(builtin_filled);
BUILTIN(builtin_full);
BUILTIN(builtin_reshape);
BUILTIN(builtin_flatten);
BUILTIN(builtin_transpose);
BUILTIN(builtin_reverse);
BUILTIN(builtin_concat);

// reductions.c
BUILTIN(builtin_accumulate);
BUILTIN(builtin_true_sum);
BUILTIN(builtin_true_dot);
BUILTIN(builtin_extreme);
BUILTIN(builtin_tally);

// bulk.c
BUILTIN(builtin_scan);
BUILTIN(builtin_sort);

// groups.c
BUILTIN(builtin_group);
BUILTIN(builtin_count_by);

// folds.c
BUILTIN(builtin_rows);
BUILTIN(builtin_row);
BUILTIN(builtin_as_row);
BUILTIN(builtin_with_row);
BUILTIN(builtin_with_rows);
BUILTIN(builtin_chunk);
BUILTIN(builtin_is_probed);
BUILTIN(builtin_probe);

// internals.c
BUILTIN(builtin_is_given);
BUILTIN(builtin_is_vector);
BUILTIN(builtin_require);
BUILTIN(builtin_integer);
BUILTIN(builtin_length);
BUILTIN(builtin_elements);
BUILTIN(builtin_seed);
BUILTIN(builtin_each);

// gradients.c
BUILTIN(builtin_gradient);
BUILTIN(builtin_stop_grad);
BUILTIN(builtin_with_slope);

// dates.c
BUILTIN(builtin_date);

#endif
