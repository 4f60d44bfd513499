// The library's source, embedded in the compiler when it is built.
#ifndef FB_PRELUDE_PRELUDE_H
#define FB_PRELUDE_PRELUDE_H

// Every prelude/*.fb, in the order of their names, as one terminated text.
extern const char prelude_text[];

#endif
