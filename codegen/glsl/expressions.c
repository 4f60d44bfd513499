// Values as GLSL expressions. Every operation on floats is a function of carried/, named after its type and its Op.
#include "codegen/c/spelling.h"
#include "codegen/glsl/emitter.h"

#include <float.h>
#include <math.h>

static bool is_compact(const Inst *array) { return !array || array->kind == INST_SHARED; }

// A table of floats holds their bits.
static FbType listed_as(FbType type) { return type == FB_F32 ? FB_U32 : type == FB_F64 ? FB_U64 : type; }

// Chooses among `span` elements from `first` on, by the bits of `at`.
static const char *table_choice(const Inst *table, int first, int span, int indent) {
    FbType type = table->type.element;
    if (span == 1) {
        uint64_t bits = first < table->table.length ? scalar_bits(table->table.elements[first], type) : 0;
        return bare(glsl_literal((Scalar){.u = bits}, listed_as(type)));
    }
    if (first + span / 2 >= table->table.length) return table_choice(table, first, span / 2, indent);
    return format("mix(%s,%s%s, (at & %d) != 0)", table_choice(table, first, span / 2, indent + 4),
                  span > 2 ? format("\n%*s", indent + 4, "") : " ",
                  table_choice(table, first + span / 2, span / 2, indent + 4), span / 2);
}

// A table is a function, since glslang copies a whole constant array for each read, and lavapipe is very slow to
// compile that. Long ones come in buffers instead.
static Root declare_array(Shader *shader, const Inst *array) {
    FbType type = array->type.element;
    const char *stem = array->label ? array->label : array->kind == INST_TABLE ? "table" : "array";
    const char *name = format("fb_%d_%s", shader->name_count++, glsl_identifier(stem));
    if (array->kind == INST_TABLE) {
        int span = 1;
        while (span < array->table.length) span *= 2;
        text_print(&shader->arrays, "\n%s %s(const int at) {\n    return %s;\n}\n", held_type(listed_as(type)), name,
                   table_choice(array, 0, span, sizeof "    return"));
    } else {
        text_print(&shader->arrays, "\n%s %s[%d];\n",
                   array->kind == INST_SHARED ? format("shared %s", glsl_stored_type(type)) : held_type(type), name,
                   array->length);
    }
    return (Root){array, name};
}

Root root_of(Procedure *procedure, const Inst *pointer) {
    const Inst *root = pointer_root(pointer);
    if (root->kind == INST_PARAMETER) return procedure->parameters[root->id];
    REQUIRE(root->kind == INST_TABLE || root->kind == INST_LOCAL || root->kind == INST_SHARED);
    Map *roots = &procedure->shader->roots;
    if (!map_get(roots, root)) {
        Root declared = declare_array(procedure->shader, root);
        map_put(roots, root, duplicate(&declared, sizeof declared));
    }
    return *(Root *)map_get(roots, root);
}

const char *glsl_type(Procedure *procedure, const Inst *inst) {
    REQUIRE(inst->type.lanes == 1);
    if (inst->type.form == FORM_POINTER) return root_of(procedure, inst).array ? "int" : "uint64_t";
    return held_type(inst->type.element);
}

static const char *call(FbType type, const char *function, const char *arguments) {
    return format("%s_%s(%s)", fb_type_name(type), function, bare(arguments));
}

const char *glsl_operand(Procedure *procedure, const Inst *inst) {
    FbType type = inst->type.element;
    switch (inst->kind) {
    case INST_CONSTANT: {
        const char *literal = glsl_literal(inst->constant, type);
        return fb_is_float(type) ? call(type, "hidden", literal) : literal;
    }
    case INST_TABLE:
    case INST_LOCAL:
    case INST_SHARED: return "0";
    default:
        return is_inline(&procedure->scribe, inst) ? glsl_expression(procedure, inst)
                                                   : procedure->scribe.names[inst->id];
    }
}

static const char *moved(Procedure *procedure, const Inst *pointer, const char *offset) {
    const char *start = glsl_operand(procedure, pointer);
    if (!root_of(procedure, pointer).array)
        return call(pointer->type.element, "at", format("%s, %s", start, bare(offset)));
    const char *step = format("int(%s)", bare(offset));
    return root_of(procedure, pointer).array == pointer ? step : format("(%s + %s)", start, step);
}

// The index in a local or shared array, if that is constant, or else -1. One that is out of range is never reached,
// but glslang would refuse it.
static int fixed_index(const Inst *pointer, const Inst *offset) {
    uint64_t index = 0;
    for (; offset && offset->kind == INST_CONSTANT; offset = pointer->operands[1], pointer = pointer->operands[0]) {
        index += offset->constant.u;
        if (pointer->kind == INST_LOCAL || pointer->kind == INST_SHARED)
            return index < (uint64_t)pointer->length ? (int)index : 0;
        if (pointer->kind != INST_OFFSET) break;
    }
    return -1;
}

// An array whose indices all stay constant can live in registers.
const char *element_of(Procedure *procedure, const Inst *pointer, const Inst *offset, bool is_read) {
    Root root = root_of(procedure, pointer);
    if (fixed_index(pointer, offset) >= 0) return format("%s[%d]", root.name, fixed_index(pointer, offset));
    const char *place = bare(moved(procedure, pointer, offset ? glsl_operand(procedure, offset) : "i"));
    if (root.array && root.array->kind == INST_TABLE) return format("%s(%s)", root.name, place);
    if (is_read && procedure->shader->kernel->may_be_long)
        place = format("fb_safe_%s(%s)", root.array ? "index" : "address", place);
    return root.array ? format("%s[%s]", root.name, place)
                      : format("%s.element", call(pointer->type.element, root.name, place));
}

const char *glsl_load(Procedure *procedure, const Inst *pointer, const Inst *offset) {
    FbType type = pointer->type.element;
    const Inst *array = root_of(procedure, pointer).array;
    const char *element = element_of(procedure, pointer, offset, true);
    if (array && array->kind == INST_TABLE && fb_is_float(type))
        return call(type, "hidden", call(type, "of_word", element));
    if (!is_compact(array) || fb_type_size(type) >= 4) return element;
    return type == FB_BOOL ? format("(uint(%s) != 0)", element) : format("%s(%s)", held_type(type), element);
}

const char *glsl_store(Procedure *procedure, const Inst *pointer, const Inst *offset, const char *value) {
    FbType type = pointer->type.element;
    if (is_compact(root_of(procedure, pointer).array) && fb_type_size(type) < 4)
        value =
            format("%s(%s)", glsl_stored_type(type), type == FB_BOOL ? format("uint(%s)", bare(value)) : bare(value));
    return format("%s = %s", element_of(procedure, pointer, offset, false), bare(value));
}

static const char *wrapped(FbType type, const char *value) {
    int bits = 8 * fb_type_size(type);
    if (bits >= 32 || type == FB_BOOL) return value;
    return fb_is_signed(type) ? format("(%s << %d >> %d)", value, 32 - bits, 32 - bits)
                              : format("(%s & %#xu)", value, (1U << bits) - 1);
}

static const char *conversion(Op op, FbType to, FbType from, const char *value) {
    if (op == OP_BITCAST && (fb_is_float(to) || fb_is_float(from))) {
        const char *same = call(to, "of_word", call(from, "to_word", value));
        return fb_is_float(to) ? call(to, "hidden", same) : same;
    }
    if (fb_is_float(to) && fb_type_size(from) < 4) return call(to, "from_i32", format("int(%s)", bare(value)));
    if (fb_is_float(to) || fb_is_float(from)) return call(to, format("from_%s", fb_type_name(from)), value);
    const char *held = format("%s(%s)", held_type(to), bare(value));
    return from == FB_BOOL ? held : wrapped(to, held);
}

// Beside a value that it cannot know, a driver may see a normal literal, unless it could multiply by its reciprocal.
static const char *float_operation(Procedure *procedure, const Inst *inst) {
    FbType type = inst->operands[0]->type.element;
    Text arguments = {0};
    for (int i = 0; i < inst->operand_count; i++) {
        const Inst *operand = inst->operands[i];
        bool is_plain = operand->kind == INST_CONSTANT && !(inst->op == OP_DIV && i == 1) &&
                        isnormal(operand->constant.f) && (type == FB_F64 || fabs(operand->constant.f) >= FLT_MIN);
        text_print(&arguments, "%s%s", i ? ", " : "",
                   bare(is_plain ? glsl_literal(operand->constant, type) : glsl_operand(procedure, operand)));
    }
    bool has_coarse_form = inst->op == OP_ADD || inst->op == OP_SUB || inst->op == OP_MUL;
    return format("%s_%s%s(%s)", fb_type_name(type),
                  has_coarse_form && is_coarse(procedure->shader, inst) ? "coarse_" : "", op_info(inst->op)->name,
                  text_string(&arguments));
}

static const char *operation(Procedure *procedure, const Inst *inst) {
    Op op = inst->op;
    FbType type = inst->type.element, from = inst->operands[0]->type.element;
    if (fb_is_float(from) && op != OP_CONVERT && op != OP_BITCAST) return float_operation(procedure, inst);
    if (op == OP_NOT && type == FB_BOOL) return glsl_negated(procedure, inst->operands[0]);
    const char *x[3] = {"", "", ""};
    for (int i = 0; i < inst->operand_count; i++) x[i] = glsl_operand(procedure, inst->operands[i]);
    const char *symbol = symbol_for(op, type == FB_BOOL);
    switch (op) {
    case OP_CONVERT:
    case OP_BITCAST: return conversion(op, type, from, x[0]);
    case OP_SELECT: return format("mix(%s, %s, %s)", bare(x[2]), bare(x[1]), bare(x[0]));
    case OP_ABS: return wrapped(type, format("abs(%s)", bare(x[0])));
    case OP_NEG:
    case OP_NOT: return wrapped(type, format("(%s%s)", symbol, x[0]));
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_SHL: return wrapped(type, format("(%s %s %s)", x[0], symbol, x[1]));
    default:
        if ((op == OP_QUOT || op == OP_REM) && fb_type_size(type) == 8 && inst->operands[1]->kind != INST_CONSTANT)
            return call(type, op == OP_REM ? "long_rem" : "long_quot", format("%s, %s", x[0], x[1]));
        if (op == OP_REM && fb_is_signed(type)) return call(type, "rem", format("%s, %s", x[0], x[1]));
        if (from == FB_BOOL && (op == OP_LT || op == OP_LE)) return format("(int(%s) %s int(%s))", x[0], symbol, x[1]);
        return format("(%s %s %s)", x[0], symbol, x[1]);
    }
}

const char *glsl_negated(Procedure *procedure, const Inst *condition) {
    if (is_inline(&procedure->scribe, condition) && condition->kind == INST_OP) {
        Inst *const *x = condition->operands;
        if (condition->op == OP_NOT) return glsl_operand(procedure, x[0]);
        if (op_is_comparison(condition->op) && fb_is_integer(x[0]->type.element))
            return opposite_of(condition->op, glsl_operand(procedure, x[0]), glsl_operand(procedure, x[1]));
    }
    return format("(!%s)", glsl_operand(procedure, condition));
}

const char *glsl_expression(Procedure *procedure, const Inst *inst) {
    Inst *const *x = inst->operands;
    switch (inst->kind) {
    case INST_GET: return procedure->scribe.names[x[0]->id];
    case INST_OP: return operation(procedure, inst);
    case INST_OFFSET: return moved(procedure, x[0], glsl_operand(procedure, x[1]));
    case INST_LOAD: return glsl_load(procedure, x[0], x[1]);
    case INST_MEMBER: return "int64_t(gl_LocalInvocationIndex)";
    case INST_EXCHANGE:
        return call(inst->type.element, "exchange",
                    format("%s, %d", glsl_operand(procedure, x[0]), (int)x[1]->constant.i));
    default: BUG("an instruction that no shader has");
    }
}
