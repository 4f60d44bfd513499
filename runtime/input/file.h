// An input file: a window on its bytes, and the reader that its first bytes chose.
//
// Reading has two steps. Opening learns the names of the members, such as a table's columns. Once the binder has
// matched inputs to those, one call reads all that is wanted, so a file is passed over once and may be a pipe.
#ifndef FB_RUNTIME_INPUT_FILE_H
#define FB_RUNTIME_INPUT_FILE_H

#include "runtime/input/encoding.h"
#include "runtime/input/progress.h"
#include "runtime/input/value.h"

typedef struct FbFile FbFile;

enum { FB_WHOLE_FILE = -1 };

typedef struct {
    int member; // or FB_WHOLE_FILE
    const FbInput *input;
    FbValue *value; // the caller frees it, even after a failure
} FbRequest;

typedef struct {
    bool (*open)(FbFile *file, FbError *error);
    bool (*read)(FbFile *file, const FbRequest *requests, int count, FbError *error);
    void (*close)(void *state); // NULL if `free` will do
} FbReader;

extern const FbReader fb_csv_reader, fb_npy_reader, fb_npz_reader, fb_json_reader, fb_y4m_reader;

enum { FB_WINDOW_PADDING = 32 };

struct FbFile {
    char *path;
    const char *name;    // for messages
    const char *written; // the path as the user would write it again, for remedies
    int descriptor;

    // If the file was read whole beforehand, its bytes. They then stand in for the descriptor.
    FbValue copy;
    size_t copy_used;

    // The bytes from `at` to `end` are not yet used. FB_WINDOW_PADDING newlines follow, to stop a scan.
    char *window;
    size_t window_size;
    const char *at, *end;
    bool finished; // nothing comes after `end`

    FbDecoder *decoder;  // if the file is UTF-16 or UTF-32, which the window then holds as UTF-8
    bool is_unicode;     // it is, or it had UTF-8's byte-order mark; `at` starts after any mark
    FbProgress progress; // which filling the window advances, and closing the file ends

    const FbReader *reader;
    void *state;
    char **members; // from malloc; none if the file is one array
    int member_count;
    const char *member_help; // why a member that one would expect may be missing, or NULL
    const FbInput *culprit;  // the one that `read` failed on, or NULL if the fault is the whole file's
};

// "-" is standard input.
FbFile *fb_file_open(const char *path, FbError *error);

// `name` must outlive the file. If `copy` holds memory, the file takes it over and reads nothing else.
FbFile *fb_file_open_as(const char *path, const char *name, FbValue *copy, FbError *error);
void fb_file_close(FbFile *file); // takes NULL

bool fb_path_exists(const char *path); // "-" does

// Ends FILE:COLUMN at its colon, if it has that form. Returns the length of what is left.
size_t fb_path_cut_member(char *text);

// Slides the window up to `at`, doubles it if it was full, and fills it. Pointers into it are then stale.
bool fb_file_fill(FbFile *file, FbError *error);

enum { FB_NO_MEMBER = -2, FB_SEVERAL_MEMBERS = -3 };

// The member of that very name, else the one that matches when case and punctuation are ignored.
int fb_member_find(const FbFile *file, const char *name);

// Explains the FB_NO_MEMBER or FB_SEVERAL_MEMBERS that fb_member_find gave. Returns false.
bool fb_member_error(const FbFile *file, const char *member, const FbInput *input, FbError *error);

typedef struct {
    char text[1280];
} FbSpelling;

// How to bind a member, or the whole file if that is NULL: an input's argument between two `quote`s, or a source's
// path.
FbSpelling fb_member_spelling(const FbFile *file, const char *member, const FbInput *input, const char *quote);

// Adds a line that lists the members. Returns false.
bool fb_members_note(const FbFile *file, FbError *error);

// How many edits turn one name into the other, or -1 if they are too unlike for one to be a slip for the other.
int fb_name_distance(const char *wanted, const char *candidate);

#endif
