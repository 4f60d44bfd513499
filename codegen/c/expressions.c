// Values as C expressions.
#include "codegen/c/emitter.h"

#include <string.h>

static bool is_mask(const Inst *inst) { return inst->type.element == FB_BOOL && inst->type.lanes > 1; }
static bool is_uniform(const Inst *inst) { return inst->kind == INST_CONSTANT || inst->kind == INST_SPLAT; }

static FbType choose_mask(Emitter *emitter, const Inst *inst) {
    if (inst->kind == INST_LOAD) return FB_I8;
    if (inst->kind == INST_PARAMETER || inst->kind == INST_CALL) return FB_I32;
    for (int i = inst->operand_count - 1; (inst->kind == INST_OP || inst->kind == INST_SHUFFLE) && i >= 0; i--) {
        const Inst *operand = inst->operands[i];
        if (!is_mask(operand) || !is_uniform(operand)) return mask_for(held_as(emitter, operand));
    }
    return emitter->variable_mask;
}

FbType held_as(Emitter *emitter, const Inst *inst) {
    if (!is_mask(inst)) return inst->type.element;
    if (!inst->owner) return emitter->variable_mask;
    if (emitter->masks[inst->id] == FB_BOOL) emitter->masks[inst->id] = choose_mask(emitter, inst);
    return emitter->masks[inst->id];
}

int part_lanes(const Emitter *emitter, FbType element, int lanes) {
    int most = emitter->vector_bytes / fb_type_size(element);
    return lanes < most ? lanes : most;
}

const char *operand_text(Emitter *emitter, const Inst *inst) {
    if (inst->kind == INST_CONSTANT) return c_constant(inst->constant, inst->type.element);
    if (inst->kind == INST_TABLE) return map_get(&emitter->globals, inst);
    return is_inline(&emitter->scribe, inst) ? expression_of(emitter, inst, 0, 1) : emitter->scribe.names[inst->id];
}

static const char *numbers_from(int first, int count) {
    Text text = {0};
    for (int i = 0; i < count; i++) text_print(&text, "%s%d", i ? ", " : "", first + i);
    return text_string(&text);
}

static const char *apply(Emitter *emitter, const char *name, Piece piece, const char *arguments) {
    return format("%s(%s)", operation_for(emitter, name, piece.element, piece.count, piece.element), bare(arguments));
}

// Lanes within one part of a named vector.
static const char *named_lanes(Emitter *emitter, const Inst *inst, int first, int count) {
    int lanes = part_lanes(emitter, held_as(emitter, inst), inst->type.lanes);
    const char *part = lanes == inst->type.lanes ? emitter->scribe.names[inst->id]
                                                 : format("%s[%d]", emitter->scribe.names[inst->id], first / lanes);
    if (count == lanes) return part;
    if (count == 1) return format("%s[%d]", part, first % lanes);
    return format("__builtin_shufflevector(%s, %s, %s)", part, part, numbers_from(first % lanes, count));
}

static const char *joined(const char *low, const char *high, int count) {
    return format("__builtin_shufflevector(%s, %s, %s)", bare(low), bare(high), numbers_from(0, count));
}

// A mask keeps its ones when it is widened or narrowed, and an integer wraps.
static const char *converted(Emitter *emitter, const Inst *inst, Piece piece) {
    FbType from = held_as(emitter, inst);
    if (part_lanes(emitter, from, piece.count) < piece.count) {
        Piece low = {piece.element, piece.first, piece.count / 2},
              high = {piece.element, piece.first + low.count, low.count};
        return joined(converted(emitter, inst, low), converted(emitter, inst, high), piece.count);
    }
    const char *value = bare(piece_of(emitter, inst, (Piece){from, piece.first, piece.count}));
    if (fb_is_float(from) && !fb_is_float(piece.element))
        return format("%s(%s)", operation_for(emitter, "from", piece.element, piece.count, from), value);
    if (fb_type_size(from) < 4 && fb_is_float(piece.element))
        value = format("__builtin_convertvector(%s, %s)", value, type_name(emitter, FB_I32, piece.count));
    return format("__builtin_convertvector(%s, %s)", value, type_name(emitter, piece.element, piece.count));
}

const char *piece_of(Emitter *emitter, const Inst *inst, Piece piece) {
    if (inst->type.lanes == 1) return operand_text(emitter, inst);
    if (is_uniform(inst)) {
        const char *value = operand_text(emitter, inst->kind == INST_SPLAT ? inst->operands[0] : inst);
        if (is_mask(inst)) value = format("%s ? -1 : 0", value);
        return piece.count == 1 ? format("(%s)", bare(value)) : apply(emitter, "splat", piece, value);
    }
    if (piece.element != held_as(emitter, inst)) return converted(emitter, inst, piece);
    return is_inline(&emitter->scribe, inst) ? expression_of(emitter, inst, piece.first, piece.count)
                                             : named_lanes(emitter, inst, piece.first, piece.count);
}

const char *parts_of(Emitter *emitter, const Inst *inst, Piece piece) {
    int lanes = part_lanes(emitter, piece.element, piece.count);
    Text text = {0};
    for (int at = 0; at < piece.count; at += lanes)
        text_print(&text, "%s%s", at ? ", " : "",
                   bare(piece_of(emitter, inst, (Piece){piece.element, piece.first + at, lanes})));
    return text_string(&text);
}

static const char *conversion(Emitter *emitter, const Inst *inst, Piece piece) {
    const Inst *source = inst->operands[0];
    FbType from = source->type.element;
    const char *type = type_name(emitter, piece.element, piece.count), *value = NULL;
    if (inst->type.lanes == 1) {
        value = operand_text(emitter, source);
        bool is_bits = inst->op == OP_BITCAST && (fb_is_float(from) || fb_is_float(piece.element));
        if (is_bits || (fb_is_float(from) && !fb_is_float(piece.element)))
            return format("%s(%s)", operation_for(emitter, is_bits ? "bits" : "from", piece.element, 1, from),
                          bare(value));
        value = format("((%s)%s)", type, value);
    } else if (inst->op == OP_BITCAST) {
        return format("((%s)%s)", type, piece_of(emitter, source, (Piece){from, piece.first, piece.count}));
    } else if (from == FB_BOOL) {
        const char *mask = piece_of(emitter, source, (Piece){mask_for(piece.element), piece.first, piece.count});
        return format("__builtin_convertvector(%s & 1, %s)", mask, type);
    } else {
        value = converted(emitter, source, piece);
    }
    return piece.element == FB_F32 ? apply(emitter, "rounded", piece, value) : value;
}

// The function that stands for the operation, or NULL if C's operator will do.
static const char *function_for(const Inst *inst) {
    static const char *const of_floats[OP_CONSTANT] = {
        [OP_ABS] = "fabs",  [OP_SQRT] = "sqrt",   [OP_FMA] = "fma",        [OP_FLOOR] = "floor",
        [OP_CEIL] = "ceil", [OP_TRUNC] = "trunc", [OP_ROUND] = "nearbyint"};
    static const char *const of_integers[OP_CONSTANT] = {
        [OP_ADD] = "add", [OP_SUB] = "sub", [OP_MUL] = "mul", [OP_NEG] = "neg", [OP_SHL] = "shl", [OP_ABS] = "abs"};
    FbType type = inst->type.element;
    if (fb_is_float(type)) return of_floats[inst->op];
    return type == FB_U32 || type == FB_U64 || inst->never_wraps ? NULL : of_integers[inst->op];
}

static const char *arithmetic(Emitter *emitter, const Inst *inst, Piece piece) {
    if (inst->op == OP_CONVERT || inst->op == OP_BITCAST) return conversion(emitter, inst, piece);
    bool is_scalar = inst->type.lanes == 1;
    const char *x[3] = {"", "", ""}, *type = type_name(emitter, piece.element, piece.count),
               *function = function_for(inst);
    for (int i = 0; i < inst->operand_count; i++) {
        const Inst *operand = inst->operands[i];
        x[i] = piece_of(
            emitter, operand,
            (Piece){is_mask(operand) ? mask_for(piece.element) : operand->type.element, piece.first, piece.count});
    }
    if (inst->op == OP_SELECT && !is_scalar) function = "select";
    if (function) {
        for (int i = 1; i < inst->operand_count; i++) x[0] = format("%s, %s", i == 1 ? bare(x[0]) : x[0], bare(x[i]));
        return apply(emitter, function, piece, x[0]);
    }
    // A literal has the width of an int, which must not become that of the result.
    int leading = inst->op == OP_SELECT;
    bool is_literal = is_scalar && fb_is_integer(piece.element) && inst->operands[leading]->kind == INST_CONSTANT;
    if (is_literal &&
        (inst->op == OP_SHL || inst->op == OP_SHR || (leading && inst->operands[2]->kind == INST_CONSTANT)))
        x[leading] = format("(%s)%s", type, x[leading]);
    if (inst->op == OP_SELECT) return format("(%s ? %s : %s)", x[0], x[1], x[2]);

    const char *symbol = symbol_for(inst->op, is_scalar && inst->type.element == FB_BOOL);
    if (inst->op == OP_NOT && is_scalar && inst->type.element == FB_BOOL) return negated(emitter, inst->operands[0]);
    if (inst->op == OP_NOT && is_scalar) return format("((%s)~%s)", type, x[0]);
    if (inst->operand_count == 1) return format("(%s%s)", symbol, x[0]);
    const char *text = format("(%s %s %s)", x[0], symbol, x[1]);
    if (inst->op == OP_MUL && fb_is_float(piece.element)) return apply(emitter, "rounded", piece, text);
    return op_is_comparison(inst->op) && !is_scalar ? format("((%s)%s)", type, text) : text;
}

const char *negated(Emitter *emitter, const Inst *condition) {
    if (is_inline(&emitter->scribe, condition) && condition->kind == INST_OP) {
        if (condition->op == OP_NOT) return operand_text(emitter, condition->operands[0]);
        if (op_is_comparison(condition->op) && !fb_is_float(condition->operands[0]->type.element)) {
            const char *left = operand_text(emitter, condition->operands[0]);
            return opposite_of(condition->op, left, operand_text(emitter, condition->operands[1]));
        }
    }
    return format("(!%s)", operand_text(emitter, condition));
}

// The sum that gives an element's place cannot overflow, so it needs no care.
static const char *offset_of(Emitter *emitter, const Inst *offset, int first) {
    const char *text = operand_text(emitter, offset);
    if (offset->kind == INST_CONSTANT) return c_constant((Scalar){.u = offset->constant.u + (uint64_t)first}, FB_I64);
    if (is_inline(&emitter->scribe, offset) && offset->kind == INST_OP && offset->op <= OP_MUL)
        text = format("(%s %s %s)", operand_text(emitter, offset->operands[0]), symbol_for(offset->op, false),
                      operand_text(emitter, offset->operands[1]));
    return first ? format("(%s + %d)", text, first) : text;
}

const char *access_text(Emitter *emitter, const Inst *inst, int first, int count) {
    bool is_store = inst->kind == INST_STORE, is_masked = inst->operand_count > 2 + is_store;
    const Inst *offset = inst->operands[1], *value = is_store ? inst->operands[2] : inst;
    bool is_bool = value->type.element == FB_BOOL;
    const char *pointer = operand_text(emitter, inst->operands[0]);
    if (value->type.lanes == 1) {
        const char *place = format("%s[%s]", pointer, bare(offset_of(emitter, offset, 0)));
        return is_store ? format("%s = %s", place, bare(operand_text(emitter, value)))
                        : format(is_bool ? "(%s != 0)" : "%s", place);
    }

    Piece piece = {is_bool ? FB_U8 : value->type.element, first, count}, mask = {mask_for(piece.element), first, count};
    const char *stored = !is_store ? ""
                         : is_bool
                             ? format(", (%s)%s & 1", type_name(emitter, FB_U8, count), piece_of(emitter, value, mask))
                             : format(", %s", bare(piece_of(emitter, value, piece)));
    const char *text = NULL,
               *where = is_masked ? bare(piece_of(emitter, inst->operands[inst->operand_count - 1], mask)) : NULL;
    if (offset->type.lanes > 1) {
        const char *offsets = format("(const %s[]){%s}", type_name(emitter, FB_I64, part_lanes(emitter, FB_I64, count)),
                                     parts_of(emitter, offset, (Piece){FB_I64, first, count}));
        text = apply(
            emitter, is_store ? "scatter" : "gather", piece,
            format("%s, %s%s, %s", pointer, offsets, stored, where ? where : apply(emitter, "splat", mask, "-1")));
    } else if (where) {
        text = apply(emitter, is_store ? "store_where" : "load_where", piece,
                     format("%s, %s%s, %s", pointer, bare(offset_of(emitter, offset, first)), stored, where));
    } else {
        text = apply(emitter, is_store ? "store" : "load", piece,
                     format("&%s[%s]%s", pointer, bare(offset_of(emitter, offset, first)), stored));
    }
    return is_bool && !is_store ? format("((%s)(%s != 0))", type_name(emitter, FB_I8, count), text) : text;
}

// Lanes from more than two parts are listed one by one.
static const char *shuffle(Emitter *emitter, const Inst *inst, Piece piece) {
    int total = inst->operands[0]->type.lanes, lanes = part_lanes(emitter, piece.element, total), found = 0;
    const char *sources[2] = {NULL};
    Text picks = {0}, listed = {0};
    for (int i = 0; i < piece.count; i++) {
        int pick = inst->picks[piece.first + i], side = 0;
        const char *part = piece_of(emitter, inst->operands[pick / total],
                                    (Piece){piece.element, pick % total / lanes * lanes, lanes});
        while (side < found && side < 2 && strcmp(sources[side], part) != 0) side++;
        if (side == found && found < 2) sources[side] = part;
        found += side == found;
        text_print(&picks, ", %d", side * lanes + pick % lanes);
        text_print(&listed, "%s%s[%d]", i ? ", " : "", part, pick % lanes);
    }
    if (piece.count == 1) return text_string(&listed);
    if (found > 2) return format("((%s){%s})", type_name(emitter, piece.element, piece.count), text_string(&listed));
    return format("__builtin_shufflevector(%s, %s%s)", sources[0], sources[found - 1], text_string(&picks));
}

static const char *packed(Emitter *emitter, const Inst *inst, Piece piece) {
    Text text = {0};
    for (int i = 0; i < piece.count; i++)
        text_print(&text, is_mask(inst) ? "%s-%s" : "%s%s", i ? ", " : "",
                   operand_text(emitter, inst->operands[piece.first + i]));
    return format("((%s){%s})", type_name(emitter, piece.element, piece.count), text_string(&text));
}

static const char *any_lane(Emitter *emitter, const Inst *mask) {
    Piece piece = {.element = held_as(emitter, mask)};
    piece.count = part_lanes(emitter, piece.element, mask->type.lanes);
    Text text = {0};
    for (; piece.first < mask->type.lanes; piece.first += piece.count)
        text_print(&text, "%s%s", piece.first ? " | " : "", piece_of(emitter, mask, piece));
    return apply(emitter, "any", piece, text_string(&text));
}

const char *expression_of(Emitter *emitter, const Inst *inst, int first, int count) {
    Piece piece = {held_as(emitter, inst), first, count};
    const Inst *operand = inst->operand_count ? inst->operands[0] : inst;
    switch (inst->kind) {
    case INST_GET:
        return inst->type.lanes == 1 ? emitter->scribe.names[operand->id] : named_lanes(emitter, operand, first, count);
    case INST_OP: return arithmetic(emitter, inst, piece);
    case INST_PACK: return packed(emitter, inst, piece);
    case INST_IOTA:
        return count == 1 ? format("%d", first)
                          : format("((%s){%s})", type_name(emitter, FB_I64, count), numbers_from(first, count));
    case INST_ANY: return any_lane(emitter, operand);
    case INST_OFFSET:
        return format("(%s + %s)", operand_text(emitter, operand), operand_text(emitter, inst->operands[1]));
    case INST_LOAD: return access_text(emitter, inst, first, count);
    case INST_SHUFFLE: {
        bool is_one_bool = inst->type.lanes == 1 && inst->type.element == FB_BOOL;
        if (is_one_bool) piece.element = held_as(emitter, operand);
        const char *text = is_view(inst)
                               ? piece_of(emitter, operand, (Piece){piece.element, inst->picks[0] + first, count})
                               : shuffle(emitter, inst, piece);
        return is_one_bool ? format("(%s != 0)", text) : text;
    }
    default: BUG("an instruction that is no expression");
    }
}
