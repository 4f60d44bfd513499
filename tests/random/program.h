// A random program with its inputs, in a form that can be shrunk.
//
// Its text is a tree of *pieces*. A piece's text may hold references to other pieces, and a reference is itself a short
// string, so the generator composes them with format(). Replacing a piece by one of its simpler forms keeps the program
// safe: whatever bounds an index or ends a loop is written around the references, never inside them.
#ifndef FB_TESTS_RANDOM_PROGRAM_H
#define FB_TESTS_RANDOM_PROGRAM_H

#include "runtime/array.h"
#include "runtime/program.h"
#include "support/vector.h"

// Each program runs on this many sets of inputs. The first has the shortest arrays, and the last two are long.
enum { CASES = 5, SHORT_CASES = 3 };

enum { SIMPLER_FORMS = 2 };

// Any this many seeds in a row have every feature between them.
enum { SEED_CYCLE = 48 };

enum { NO_FEATURE = -1 };

// Only the line that declares this name may fail.
#define RISKY_NAME "risky"

typedef struct {
    const char *text;
    const char *simpler[SIMPLER_FORMS]; // the simplest first; "" for a statement; NULL where there is none
    const char *role;                   // pieces with equal roles can stand in for each other
} Piece;

typedef VECTOR(Piece *) Pieces;
typedef VECTOR(const char *) Words;

typedef struct {
    const char *name;
    Piece *declaration;
    bool is_size;
    FbInputKind kind;
    FbArray values[CASES]; // without data where the default is to be used
} Input;

// Every value that could be an output has one of these, with an empty text unless it is one.
typedef struct {
    const char *name;
    Piece *statement;
} Output;

typedef struct {
    Piece *root;
    Pieces pieces;
    VECTOR(Input *) inputs;
    VECTOR(Output) outputs;
    uint64_t seed;
    bool may_fail; // one operation may; in any other program none does
} Program;

// The same seed gives the same program and inputs on every machine. With a `focus`, it has that feature and little
// else.
__attribute__((visibility("default"))) Program *generate_program(uint64_t seed, int focus);

// Gives the reference to a new piece, which is then the last of the program's.
const char *program_add(Program *program, Piece piece);

// The text, with a note that the piece that holds it has that feature. The source does not show it.
const char *noted(const char *feature, const char *text);

// Those that the piece's text leads to, each before its own.
Pieces pieces_under(const Program *program, const Piece *piece);

// The source, with the functions of library.h that it calls.
const char *program_text(const Program *program);

// A case's inputs as arguments of `floatyboat run`. Long arrays are saved in a folder under `directory`.
Words program_arguments(const Program *program, int which, const char *directory);

#endif
