// Syntax errors, worded for people.
#ifndef FB_FRONTEND_EXPLAIN_H
#define FB_FRONTEND_EXPLAIN_H

#include "frontend/automaton.h"
#include "frontend/layout.h"

// Reports that the automaton does not accept the layout's next token. `unclosed` is a bracket to blame, or NULL.
void explain_syntax_error(Diagnostics *diagnostics, const Automaton *automaton, const Layout *layout,
                          const Nest *unclosed);

// Whether the next token is, or names, an item that stands inside a block.
bool is_item_in_block(const Layout *layout);

#endif
