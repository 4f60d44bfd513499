// What the files that turn the kernel form into LLVM IR share.
#ifndef FB_CODEGEN_LLVM_TRANSLATE_H
#define FB_CODEGEN_LLVM_TRANSLATE_H

#include "codegen/llvm/machine.h"
#include "support/map.h"

#include <llvm-c/Core.h>

typedef struct {
    const Machine *machine;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMBuilderRef prologue; // at the end of the routine's first block, where its stack slots are
    Map globals;             // of tables and routines

    LLVMValueRef function, task;
    LLVMValueRef *values;                    // by id
    LLVMBasicBlockRef *exits;                // by the id of a loop
    LLVMBasicBlockRef failure;               // returns 1, or on a GPU writes the record
    LLVMValueRef failed[1 + FB_SITE_VALUES]; // on a GPU, the slots in which it finds the site and the values
} Translator;

enum { GLOBAL_SPACE = 1, SHARED_SPACE = 3 }; // NVPTX's address spaces

// translate.c

LLVMBasicBlockRef new_block(const Translator *t, const char *name);
void enter_block(const Translator *t, LLVMBasicBlockRef block);
void jump_to(const Translator *t, LLVMBasicBlockRef to);
void define_value(const Translator *t, const Inst *inst, LLVMValueRef value);
void add_attribute(const Translator *t, const char *key, const char *value); // to the function; `value` may be NULL

// translate_gpu.c

void declare_gpu_entry(Translator *t, const Routine *kernel);
void start_gpu_entry(Translator *t, const Routine *kernel);
void suit_gpu(const Translator *t, const Routine *routine);

// False for an instruction that is the same as on a processor.
bool translate_on_gpu(const Translator *t, const Inst *inst, LLVMValueRef *value);

// values.c

LLVMTypeRef llvm_type(const Translator *t, Type type);
LLVMTypeRef stored_type(const Translator *t, FbType element, int lanes); // a bool is a byte in memory
LLVMValueRef llvm_integer(const Translator *t, int bits, int64_t value);
LLVMValueRef value_of(const Translator *t, const Inst *inst);
LLVMValueRef translate_table(const Translator *t, const Inst *table);

// `overloads` are the types that appear in the intrinsic's full name.
LLVMValueRef call_intrinsic(const Translator *t, const char *name, LLVMTypeRef *overloads, int overload_count,
                            LLVMValueRef *arguments, int argument_count);

// Of an instruction that computes a number from numbers.
LLVMValueRef translate_arithmetic(const Translator *t, const Inst *inst);

// memory.c

LLVMValueRef translate_access(const Translator *t, const Inst *inst);

#endif
