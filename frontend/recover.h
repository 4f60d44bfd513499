// Where to go on after a syntax error.
#ifndef FB_FRONTEND_RECOVER_H
#define FB_FRONTEND_RECOVER_H

#include "frontend/layout.h"

typedef struct {
    Token resume;         // the first token after the broken statement
    const Nest *unclosed; // a `(` or `[` that is open at the error and never closes, or NULL
} Recovery;

// The error is at the layout's next token.
Recovery plan_recovery(const Layout *layout);

// The `}` that closes the last of the open blocks, or TOKEN_EOF if the file has too few.
Token outermost_block_closer(const Layout *layout);

#endif
