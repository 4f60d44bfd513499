// ---- The program's inputs, its outputs, and the places where it can fail.

// A type is its first letter and its size in bytes.
typedef struct {
    char letter;
    int size;
} FbElement;

typedef struct {
    const char *name;
    FbElement element;
    int rank;
    bool has_default;
    int numbering; // of labels, or of a string that is compared with them: the first input that has it; otherwise -1
} FbInputInfo;

typedef struct {
    FbElement element;
    int rank;
} FbOutputInfo;

// In `message`, {0} to {3} stand for the values of the failure, and {text} for `text`.
typedef struct {
    int status;
    const char *place, *code, *message, *text, *excerpt;
    FbElement elements[4];
} FbSiteInfo;

// The inputs after the declared ones are the strings, each of which is its own name.
typedef struct {
    const char *path;
    int declared_count, input_count, output_count;
    const FbInputInfo *inputs;
    const FbOutputInfo *outputs;
    const FbSiteInfo *sites;
} FbLibrary;

typedef struct {
    const void *data;
    const int64_t *shape;
    const floatyboat_labels *texts;
} FbArgument;

typedef struct {
    void *data;
    int64_t shape[8];
} FbReturned;
