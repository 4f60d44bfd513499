// Errors about names that cannot be found.
#ifndef FB_TYPECHECK_NAMES_UNKNOWN_H
#define FB_TYPECHECK_NAMES_UNKNOWN_H

#include "typecheck/names/scope.h"

// Once for each name in a file.
void report_unknown_name(Scope *scope, Name name, bool is_assigned);
void report_unknown_type(Scope *scope, Name name);

// Whether a word that is no type looks meant as one, and so must not silently become a type variable.
bool resembles_type(const char *word);

#endif
