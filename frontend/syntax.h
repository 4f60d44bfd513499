// The syntax tree. The parser builds it; the fields marked "resolved" are filled in by typecheck/resolve.c.
// Names are interned.
#ifndef FB_FRONTEND_SYNTAX_H
#define FB_FRONTEND_SYNTAX_H

#include "runtime/types.h"
#include "support/source.h"
#include "support/vector.h"

typedef struct Expr Expr;
typedef struct Statement Statement;
typedef struct Module Module;
typedef struct Symbol Symbol;
typedef VECTOR(Expr *) Exprs;
typedef VECTOR(Statement *) Statements;
typedef VECTOR(Symbol *) Symbols;

typedef struct {
    const char *text;
    Span span;
    Symbol *symbol; // resolved; NULL for `_` and for a name that was reported as unknown
} Name;

typedef enum {
    OPERATOR_NONE, // of a plain assignment
    OPERATOR_OR,
    OPERATOR_AND,
    OPERATOR_NOT,
    OPERATOR_EQUAL,
    OPERATOR_NOT_EQUAL,
    OPERATOR_LESS,
    OPERATOR_LESS_EQUAL,
    OPERATOR_GREATER,
    OPERATOR_GREATER_EQUAL,
    OPERATOR_RANGE,
    OPERATOR_BIT_OR,
    OPERATOR_BIT_XOR,
    OPERATOR_BIT_AND,
    OPERATOR_SHIFT_LEFT,
    OPERATOR_SHIFT_RIGHT,
    OPERATOR_ADD,
    OPERATOR_SUBTRACT,
    OPERATOR_MULTIPLY,
    OPERATOR_DIVIDE,
    OPERATOR_FLOOR_DIVIDE,
    OPERATOR_MODULO,
    OPERATOR_MATMUL,
    OPERATOR_NEGATE,
    OPERATOR_BIT_NOT,
    OPERATOR_POWER,
} Operator;

const char *operator_text(Operator which);

typedef struct {
    Expr *expr;
    bool binds; // resolved: `expr` is a bare name that this length declares
} LengthSyntax;

typedef struct {
    Span span;
    Name element;
    bool binds; // resolved: `element` is a type variable that this type declares
    VECTOR(LengthSyntax) lengths;
    Name of; // its text is NULL if there is no `of`
} TypeSyntax;

typedef struct Pattern {
    Span span;
    Name name;                      // if there are no parts
    VECTOR(struct Pattern *) parts; // two or more, for a tuple
} Pattern;

typedef struct {
    FbClass class;
    Name name;
    TypeSyntax *type;    // or NULL
    Expr *default_value; // or NULL
} Parameter;

typedef struct {
    Span span;
    Name name; // its text is NULL for a lambda
    VECTOR(Parameter) parameters;
    FbClass result_class;
    TypeSyntax *result_type; // or NULL
    Span result_span;        // of what follows `->`
    Expr *body;
    int level, slot_count; // resolved: see Symbol
} FunctionSyntax;

typedef struct {
    Name name; // its text is NULL for a positional argument
    Expr *value;
} Argument;

typedef struct {
    Span span;
    bool is_slice;
    Expr *low, *high, *step; // each may be NULL in a slice; a plain index is `low`
} Subscript;

typedef struct {
    Name name;
    Expr *over;
} Clause;

typedef enum {
    EXPR_INTEGER,
    EXPR_FLOAT,
    EXPR_STRING,
    EXPR_NAME,
    EXPR_UNARY,
    EXPR_BINARY,
    EXPR_TUPLE,
    EXPR_ARRAY,
    EXPR_COMPREHENSION,
    EXPR_CALL,
    EXPR_INDEX,
    EXPR_BLOCK,
    EXPR_IF,
    EXPR_LAMBDA,
} ExprKind;

// Parentheses leave no node. A chain such as `a + b + c + ...` may be as long as the source, so whatever walks the
// tree follows `binary.left` in a loop; every other depth is within MAX_NESTING.
struct Expr {
    ExprKind kind;
    int depth; // levels of nesting within it; an `else if` is not one, so up to MAX_ARMS of them may chain
    Span span; // with any parentheses round it
    union {
        uint64_t integer; // a minus sign is an EXPR_UNARY
        double real;
        const char *string; // with escapes decoded
        Name name;
        struct {
            Operator which;
            Expr *operand;
        } unary;
        struct {
            Operator which;
            Expr *left, *right;
        } binary;
        Exprs items; // of a tuple or an array
        struct {
            Expr *body;
            VECTOR(Clause) clauses;
        } comprehension;
        struct {
            Expr *callee;
            VECTOR(Argument) arguments;
        } call;
        struct {
            Expr *array;
            VECTOR(Subscript) subscripts;
        } index;
        struct {
            Statements statements;
            Expr *value; // or NULL; a final `if` goes here even if it turns out to have no value
        } block;
        struct {
            Expr *condition;
            Expr *then;      // a block
            Expr *otherwise; // a block, an `if`, or NULL
        } branch;
        FunctionSyntax *lambda;
    };
};

typedef enum {
    STATEMENT_IMPORT,
    STATEMENT_INPUT,
    STATEMENT_SOURCE,
    STATEMENT_FUNCTION,
    STATEMENT_OUTPUT,
    STATEMENT_DECLARE,
    STATEMENT_ASSIGN,
    STATEMENT_UPDATE,
    STATEMENT_FOR,
    STATEMENT_WHILE,
    STATEMENT_IF,
    STATEMENT_ASSERT,
} StatementKind;

// The first five kinds stand only at the top level.
struct Statement {
    StatementKind kind;
    Span span;
    FbClass class;   // of a declaration or an output
    Span class_span; // of that word, if it was written
    union {
        struct {
            const char *path;
            Module *module;
            bool is_read; // resolved: a name that it brings in is used
        } import;
        struct {
            Name name;
            TypeSyntax *type;
            Expr *default_value; // of an input, or NULL
            const char *path;    // of a source
            bool blessed;
            const char *digest; // or NULL
        } input;
        FunctionSyntax *function;
        VECTOR(Name) outputs;
        struct {
            bool is_var;
            Pattern *pattern;
            TypeSyntax *type; // or NULL
            Expr *value;
        } declare;
        struct {
            Operator which;
            Pattern *pattern;
            Expr *value;
        } assign;
        struct {
            Operator which;
            Expr *target; // an EXPR_INDEX of an EXPR_NAME
            Expr *value;
        } update;
        struct {
            Name name;       // of a `for`
            Expr *head;      // what a `for` walks, or a `while`'s condition
            Expr *body;      // a block
            Symbols rebound; // resolved: outer vars assigned whole in the body or a `while`'s condition, each once
            Symbols updated; // resolved: those assigned there only by index
        } loop;
        Expr *branch; // an EXPR_IF
        struct {
            Expr *condition;
            const char *message; // or NULL
        } assertion;
    };
};

// A file imported twice is one module.
struct Module {
    const Source *source;
    Statements statements;
    Symbols declared; // resolved: all that it declares, at any depth
};

#endif
