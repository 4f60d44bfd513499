// Where the general lowering hands over to that for a GPU. device.h has what this folder's files share.
#ifndef FB_IR_LOWER_DEVICE_HOOKS_H
#define FB_IR_LOWER_DEVICE_HOOKS_H

#include "ir/lower/traverse.h"

// The first two give false if the usual lowering will do.
bool lower_on_device(Lowering *l, const Node *loop); // in host code
bool lower_for_team(Lowering *l, const Node *loop);  // that works together
void scan_on_device(Lowering *l, const Node *node);  // this and the next: in any setting
void product_on_device(Lowering *l, const Node *node);

// Runs a traversal that only writes. A range is of all its levels; both its ends are NULL for everything.
void map_on_device(Lowering *l, const Traversal *traversal, Inst *first, Inst *count);
bool divide_if_long(Lowering *l, const Traversal *traversal);

bool is_small_array(const Node *array);           // each thread can have its own
bool is_shared(const Lowering *l, Storage array); // by a team that works together
Storage device_scratch(Lowering *l, FbType type, Inst *elements);
void store_together(Lowering *l, Inst *pointer, Inst *offset, Inst *value);
void copy_together(Lowering *l, Inst *to, Inst *from, Inst *count);
void fail_in_team(Lowering *l, Inst *const *arguments);
void announce_accesses(Lowering *l); // once the host code is complete

#endif
