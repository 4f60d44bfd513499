// A program's sources: the inputs that name their own file, and may pin its bytes.
#ifndef FB_RUNTIME_INPUT_SOURCE_H
#define FB_RUNTIME_INPUT_SOURCE_H

#include "runtime/digest.h"
#include "runtime/input/value.h"

// `values` has one for each of program->inputs. Those of sources are filled in, and the caller frees them, even after a
// failure. Every digest is verified before any file's contents are looked at.
bool fb_sources_read(const FbProgram *program, FbValue *values, FbError *error);

// Likewise fills in the digest that each source's file has now, whatever the source expects and the file holds.
bool fb_sources_digest(const FbProgram *program, FbDigest *digests, FbError *error);

#endif
