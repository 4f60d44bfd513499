// Help for habits from other languages that more than one kind of error can reveal.
#ifndef FB_FRONTEND_ADVICE_H
#define FB_FRONTEND_ADVICE_H

#define COMMENT_HELP "a comment starts with `#`"
#define FUNCTION_HELP "a function is declared as `fn name(x) := ...`"
#define PRINT_HELP "name the value, and list it in an `output`"
#define RETURN_HELP "there is no `return`: a block's last expression is its value"

#endif
