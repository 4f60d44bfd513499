// The LALR(1) automaton that lemon generates from parser.y.
#ifndef FB_FRONTEND_AUTOMATON_H
#define FB_FRONTEND_AUTOMATON_H

#include "frontend/tree.h"

typedef struct yyParser Automaton;

Automaton *automaton_new(TreeBuilder *builder);

// Whether a token of that kind could come next. It changes nothing.
bool automaton_accepts(const Automaton *automaton, int kind);

// The token must be one that it accepts.
void automaton_feed(Automaton *automaton, Token token);

// Forgets the unfinished statement of the innermost open block, so that a new one can start.
void automaton_abandon_statement(Automaton *automaton);

#endif
