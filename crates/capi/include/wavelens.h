// wavelens: uniformity analysis for GPU programs. docs/compilers/c.md is the manual.
//
// Start with wavelens_analyze_function or wavelens_module_read. For every function here:
//
// - A pointer must be null, or point to what its type and its length say. Strings end in a zero.
// - Start each structure that you fill in from all zeros, which are the safe defaults.
// - A call that fails returns a status, and leaves null or the cautious answer as its result.
// - The library keeps no pointer of yours. What it hands over is freed by its own function, in any
//   order, and freeing null does nothing.
// - Any number of threads may use one handle at once, but for freeing it.

#ifndef WAVELENS_H
#define WAVELENS_H

// Generated from crates/capi/src. Do not edit.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Goes up whenever a program that was compiled with an earlier header must be compiled again.
#define WAVELENS_ABI_VERSION 1

// Stands for no value, no instruction or no block.
#define WAVELENS_NONE 4294967295

// How many factors a `WavelensStride` can have. A stride with more counts as not known.
#define WAVELENS_MAX_FACTORS 4

// How a call ended. After any status but the first, `wavelens_error_message` says more.
enum WavelensStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // It succeeded.
  WAVELENS_STATUS_OK,
  // A pointer is null, a number is out of range, or the options contradict each other.
  WAVELENS_STATUS_INVALID_ARGUMENT,
  // A `WavelensFunction` is malformed, or not in SSA form.
  WAVELENS_STATUS_INVALID_FUNCTION,
  // A module cannot be read.
  WAVELENS_STATUS_INVALID_MODULE,
  // The module's target or format does not have what was asked for.
  WAVELENS_STATUS_UNSUPPORTED,
  // The system could not start a thread.
  WAVELENS_STATUS_NO_RESOURCES,
  // A bug in wavelens. Every handle can still be used and freed.
  WAVELENS_STATUS_INTERNAL_ERROR,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum WavelensStatus WavelensStatus;
#else
typedef uint32_t WavelensStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What an edit does.
enum WavelensAction
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Pass `value` through `llvm.amdgcn.readfirstlane`, and give all its uses to the result. The call
  // goes right behind an instruction, or for a parameter at the start of the entry block.
  WAVELENS_ACTION_READ_FIRST_LANE,
  // Give the parameter `value` the attribute `inreg`, in the function and in each call of it.
  // Right before each call, pass its argument through `llvm.amdgcn.readfirstlane` unless that is a
  // constant. LLVM 22 cannot compile the call otherwise. Put `call void @llvm.sideeffect() convergent`
  // into the function's entry block, once, so that LLVM leaves the function `convergent`.
  WAVELENS_ACTION_MAKE_INREG,
  // Give the function the attribute `convergent`.
  WAVELENS_ACTION_MAKE_CONVERGENT,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum WavelensAction WavelensAction;
#else
typedef uint32_t WavelensAction;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A group of threads within which something can be uniform. Each lies within the next, so they can
// be compared with `<`.
enum WavelensScope
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // In an answer, not even a quad agrees. In a field that you fill in, its default.
  WAVELENS_SCOPE_NONE,
  // Four neighbouring lanes.
  WAVELENS_SCOPE_QUAD,
  // A wave or warp.
  WAVELENS_SCOPE_SUBGROUP,
  // The threads that share a barrier.
  WAVELENS_SCOPE_WORKGROUP,
  // All the threads of one launch or draw.
  WAVELENS_SCOPE_DISPATCH,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum WavelensScope WavelensScope;
#else
typedef uint32_t WavelensScope;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How a step follows from the one before it. Later releases may add causes.
enum WavelensCause
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // None of the others. The message says what.
  WAVELENS_CAUSE_OTHER,
  // Divergence starts here.
  WAVELENS_CAUSE_SOURCE,
  // The instruction reads the previous step's value.
  WAVELENS_CAUSE_OPERAND,
  // Threads that parted at `branch` meet here, and bring different values.
  WAVELENS_CAUSE_JOIN,
  // They come back to a cycle's header by different edges.
  WAVELENS_CAUSE_HEADER_JOIN,
  // They leave the cycle of `header` in different iterations or by different exits, and meet here.
  WAVELENS_CAUSE_EXIT_JOIN,
  // They leave it in different iterations, and read here what changes in it.
  WAVELENS_CAUSE_TEMPORAL,
  // They go to different entries of an irreducible cycle.
  WAVELENS_CAUSE_IRREDUCIBLE,
  // It goes into or comes out of the thread's own memory.
  WAVELENS_CAUSE_MEMORY,
  // It goes into or comes out of a call.
  WAVELENS_CAUSE_CALL,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum WavelensCause WavelensCause;
#else
typedef uint32_t WavelensCause;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What an instruction does.
//
// The first five describe any function. The others prove more values uniform, and give strides. Each
// of those has one output, whose rule is `WAVELENS_RULE_DEFAULT`, and works on integers with a
// `width`. Their arithmetic wraps around, and an address counts as an integer.
enum WavelensOp
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Anything, such as a load or a cross-lane operation. The safe choice.
  WAVELENS_OP_OPAQUE,
  // Runs code that can read a thread's id, so its outputs cannot have `WAVELENS_RULE_OPERANDS`.
  WAVELENS_OP_CALL,
  // Gives the same outputs for the same operands, at any time and whichever threads are active.
  WAVELENS_OP_PURE,
  // Selects the operand whose `incoming` block the thread came from. Phis come first in a block.
  WAVELENS_OP_PHI,
  // Ends a block. Its operands choose the edge. Without any, a choice among edges is divergent.
  WAVELENS_OP_TERMINATOR,
  // The sum of two operands. Up to `WAVELENS_OP_MAX_UNSIGNED`, both have the output's width.
  WAVELENS_OP_ADD,
  // The first less the second.
  WAVELENS_OP_SUBTRACT,
  // The low half of the product.
  WAVELENS_OP_MULTIPLY,
  // Rounds towards zero.
  WAVELENS_OP_DIVIDE_SIGNED,
  // Rounds down.
  WAVELENS_OP_DIVIDE_UNSIGNED,
  // Has the sign of the dividend.
  WAVELENS_OP_REMAINDER_SIGNED,
  // What an unsigned division leaves.
  WAVELENS_OP_REMAINDER_UNSIGNED,
  // Bit by bit.
  WAVELENS_OP_AND,
  // Bit by bit.
  WAVELENS_OP_OR,
  // Bit by bit.
  WAVELENS_OP_XOR,
  // A shift by the width or more is undefined, or takes its amount modulo the width.
  WAVELENS_OP_SHIFT_LEFT,
  // Copies of the sign come in.
  WAVELENS_OP_SHIFT_RIGHT_SIGNED,
  // Zeros come in.
  WAVELENS_OP_SHIFT_RIGHT_UNSIGNED,
  // The lesser of two signed numbers.
  WAVELENS_OP_MIN_SIGNED,
  // The lesser of two unsigned numbers.
  WAVELENS_OP_MIN_UNSIGNED,
  // The greater of two signed numbers.
  WAVELENS_OP_MAX_SIGNED,
  // The greater of two unsigned numbers.
  WAVELENS_OP_MAX_UNSIGNED,
  // Compares two operands of one width. The output of a comparison has a width of 1.
  WAVELENS_OP_EQUAL,
  // Whether they differ.
  WAVELENS_OP_NOT_EQUAL,
  // Whether the first is less. For "greater", exchange the operands.
  WAVELENS_OP_LESS_SIGNED,
  // The same without a sign.
  WAVELENS_OP_LESS_UNSIGNED,
  // Whether the first is less or equal.
  WAVELENS_OP_LESS_OR_EQUAL_SIGNED,
  // The same without a sign.
  WAVELENS_OP_LESS_OR_EQUAL_UNSIGNED,
  // The second operand if the first, of width 1, is set, and otherwise the third.
  WAVELENS_OP_SELECT,
  // Truncates its operand to the output's width, or extends it with its sign.
  WAVELENS_OP_RESIZE_SIGNED,
  // Truncates it, or extends it with zeros.
  WAVELENS_OP_RESIZE_UNSIGNED,
  // The thread's place in its workgroup along `axis`. From here on an instruction has no operands,
  // and its output has 32 or 64 bits.
  WAVELENS_OP_LOCAL_ID,
  // That place counted along x, then y, then z.
  WAVELENS_OP_LOCAL_INDEX,
  // The thread's place in the launch along `axis`.
  WAVELENS_OP_GLOBAL_ID,
  // The workgroup's place in the launch along `axis`.
  WAVELENS_OP_GROUP_ID,
  // How many threads the thread's own workgroup has along `axis`.
  WAVELENS_OP_GROUP_SIZE,
  // How many workgroups the launch has along `axis`.
  WAVELENS_OP_NUM_GROUPS,
  // The thread's place in its subgroup.
  WAVELENS_OP_LANE,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum WavelensOp WavelensOp;
#else
typedef uint32_t WavelensOp;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How hard the analysis tries, and what it promises.
enum WavelensPrecision
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Sound under every cycle hierarchy, with every refinement.
  WAVELENS_PRECISION_FULL,
  // LLVM 22's verdicts, except where LLVM is unsound under its own cycle hierarchy.
  WAVELENS_PRECISION_LLVM,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum WavelensPrecision WavelensPrecision;
#else
typedef uint32_t WavelensPrecision;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What the target knows about a value.
enum WavelensRule
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The output of a phi or a pure instruction follows its operands in every scope. An id has the
  // scope that it must have. Any other value, such as a parameter or a load, is divergent.
  WAVELENS_RULE_DEFAULT,
  // A source of divergence, such as an atomic or a load from the thread's own memory.
  WAVELENS_RULE_DIVERGENT,
  // Uniform when all the operands are, within `scope` at most: a load from memory that threads
  // share.
  WAVELENS_RULE_OPERANDS,
  // Uniform within `scope`, whatever the operands: a kernel's parameter, or a broadcast.
  WAVELENS_RULE_UNIFORM,
  // An input that is a constant. If it has a `width`, its `bits` count.
  WAVELENS_RULE_CONSTANT,
  // An input that may be taken to be any value, like LLVM's `undef` and `poison`.
  WAVELENS_RULE_UNDEFINED,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum WavelensRule WavelensRule;
#else
typedef uint32_t WavelensRule;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A module of LLVM IR or SPIR-V.
typedef struct WavelensModule WavelensModule;

// The memory behind a result's pointers. It is freed with that result.
typedef struct WavelensStorage WavelensStorage;

// The verdicts on one function, as it was when it was analysed. They own all that they need.
typedef struct WavelensVerdicts WavelensVerdicts;

// A run of neighbours in one of a function's arrays.
typedef struct WavelensRange {
  // The index of the first.
  uint32_t start;
  // How many.
  uint32_t count;
} WavelensRange;

// A basic block.
typedef struct WavelensBlock {
  // In `insts`: phis first, and a terminator last.
  struct WavelensRange insts;
  // In `successors`.
  struct WavelensRange successors;
} WavelensBlock;

// An instruction.
typedef struct WavelensInst {
  // What it does.
  WavelensOp op;
  // In `operands`. A phi has one for each predecessor.
  struct WavelensRange operands;
  // In `values`: those that it defines. Each gets its own verdict.
  struct WavelensRange outputs;
  // For an id or a size, 0, 1 or 2 for x, y or z.
  uint32_t axis;
  // For a sum, a difference, a product or a shift to the left: whether the output is undefined if
  // it overflows as a signed number, as with LLVM's `nsw`.
  bool no_signed_wrap;
  // The same for an unsigned number.
  bool no_unsigned_wrap;
} WavelensInst;

// A value where an instruction reads it.
typedef struct WavelensOperand {
  // Its index in `values`.
  uint32_t value;
  // In a phi, the predecessor that it comes from.
  uint32_t incoming;
} WavelensOperand;

// An SSA value. One that no instruction outputs is an input: a parameter or a constant.
typedef struct WavelensValue {
  // What the target knows about it.
  WavelensRule rule;
  // For `WAVELENS_RULE_OPERANDS` and `WAVELENS_RULE_UNIFORM`, the widest scope within which the rule
  // holds. By default a subgroup.
  WavelensScope scope;
  // The bits of an integer or an address, from 1 to 64. It is 0 for anything else, and may be for
  // whatever no arithmetic reads.
  uint32_t width;
  // The number of a constant. Bits beyond its width are ignored. Equal constants should be one
  // value, so that a phi of them is seen to be uniform.
  uint64_t bits;
} WavelensValue;

// A function in SSA form. Any control flow will do, irreducible or with unreachable blocks. A block,
// an instruction or a value is known by its index, and threads start in block 0.
typedef struct WavelensFunction {
  // There is at least one.
  const struct WavelensBlock *blocks;
  // The length of `blocks`.
  size_t num_blocks;
  // The blocks that edges lead to.
  const uint32_t *successors;
  // The length of `successors`.
  size_t num_successors;
  // Those that lie in no block are ignored.
  const struct WavelensInst *insts;
  // The length of `insts`.
  size_t num_insts;
  // Those of all the instructions.
  const struct WavelensOperand *operands;
  // The length of `operands`.
  size_t num_operands;
  // The inputs, and the outputs of all the instructions.
  const struct WavelensValue *values;
  // The length of `values`.
  size_t num_values;
  // Its name, or null.
  const char *name;
  // 4, 8, 16, 32 or 64, or 0 if it is not known. Give it only if threads are numbered along x, then
  // y, then z, and each subgroup is an aligned run of them.
  uint32_t subgroup_size;
  // The size of every workgroup along x, y and z, even at the edge of the grid. 0 is not known.
  uint32_t group_shape[3];
} WavelensFunction;

// Which verdicts are wanted. A null pointer stands for all zeros, which are the defaults.
typedef struct WavelensOptions {
  // By default full precision.
  WavelensPrecision precision;
  // The threads among which the verdicts hold. By default a subgroup. Any other scope needs full
  // precision.
  WavelensScope scope;
} WavelensOptions;

// A shape of the workgroups that a kernel is launched with.
typedef struct WavelensGroupShape {
  // The kernel's name in the module, or null for each kernel that no other shape names. A name that
  // the module lacks is ignored.
  const char *kernel;
  // Along x, y and z. 0 is not known.
  uint32_t sizes[3];
} WavelensGroupShape;

// How a module is read and analysed. A null pointer stands for all zeros, which are the defaults.
typedef struct WavelensModuleOptions {
  // Which verdicts are wanted.
  struct WavelensOptions analysis;
  // What messages call the module, such as the name of its file.
  const char *name;
  // For LLVM IR, a triple that overrides the module's, like `-mtriple`.
  const char *triple;
  // For LLVM IR, the processor of the functions that name none, like `-mcpu`.
  const char *cpu;
  // For LLVM IR, features that override a function's own, like `-mattr`.
  const char *features;
  // A kernel that has some of these is launched with no other shape. Only full precision uses them.
  const struct WavelensGroupShape *group_shapes;
  // The length of `group_shapes`.
  size_t num_group_shapes;
  // How many threads share the work, up to 1024. By default one. They end before each call returns.
  uint32_t threads;
  // Whether nothing outside the module calls any function but its entry points.
  bool is_whole_program;
} WavelensModuleOptions;

// Something that can go wrong in a module. A string that does not apply is empty.
typedef struct WavelensFinding {
  // The rule's name, such as "divergent-barrier".
  const char *rule;
  // What is wrong.
  const char *message;
  // What to do about it.
  const char *help;
  // The kernel or shader in which it happens.
  const char *entry_point;
  // The source's path if the module has debug information, and otherwise the module's name.
  const char *file;
  // Counted from 1, or 0 if it is not known.
  uint32_t line;
  // Likewise.
  uint32_t column;
  // Whether it is an error, and not a warning.
  bool is_error;
} WavelensFinding;

// All the findings on a module.
typedef struct WavelensFindings {
  // In the order of their places.
  const struct WavelensFinding *findings;
  // The length of `findings`.
  size_t num_findings;
  // What `wavelens check` prints for people, with each finding's causes.
  const char *text;
  // What it prints with `--format json`.
  const char *json;
  // Private.
  struct WavelensStorage *storage;
} WavelensFindings;

// One change to a module. Its numbers are those of the module before any change.
typedef struct WavelensEdit {
  // What to do.
  WavelensAction action;
  // The function's number, as for `wavelens_module_verdicts`.
  uint32_t function;
  // The value's number in that function, or `WAVELENS_NONE`.
  uint32_t value;
} WavelensEdit;

// The changes to a module. They are right only all together.
typedef struct WavelensPlan {
  // Ordered by function.
  const struct WavelensEdit *edits;
  // The length of `edits`.
  size_t num_edits;
  // Private.
  struct WavelensStorage *storage;
} WavelensPlan;

// A part of a stride that is no constant: a uniform value, or a size of the workgroup.
typedef struct WavelensFactor {
  // An integer of the same function, or `WAVELENS_NONE` for the size along `axis`.
  uint32_t value;
  // 0, 1 or 2 for x, y or z.
  uint32_t axis;
  // Whether `value` is read with its sign.
  bool is_signed;
} WavelensFactor;

// What an integer or an address grows by from each lane of a subgroup to the next: `constant` times
// all the factors, modulo 2 to its width.
typedef struct WavelensStride {
  // It is 0 if the value is uniform, or its stride is not known.
  int64_t constant;
  // How many of `factors` count.
  size_t num_factors;
  // Each is uniform where the value is defined.
  struct WavelensFactor factors[WAVELENS_MAX_FACTORS];
} WavelensStride;

// Something that is divergent, and why. A number that does not apply is `WAVELENS_NONE`.
typedef struct WavelensStep {
  // How it follows from the previous step.
  WavelensCause cause;
  // The number in the module of the function that it lies in, or 0 without a module.
  uint32_t function;
  // The value that is divergent.
  uint32_t value;
  // Or the block whose branch is.
  uint32_t block;
  // The instruction to point at. An input has none.
  uint32_t inst;
  // The block whose branch parted the threads.
  uint32_t branch;
  // The header of the cycle that plays a part.
  uint32_t header;
  // Whether `value` is divergent where `inst` reads it, and perhaps not where it is defined.
  bool is_use;
  // Whether it may be only assumed, since the function was too tangled to search.
  bool is_assumed;
  // The step in words, in which "it" is the previous step.
  const char *message;
} WavelensStep;

// A shortest chain from a source of divergence to what was asked about.
typedef struct WavelensChain {
  // The source comes first.
  const struct WavelensStep *steps;
  // It is 0 for something uniform.
  size_t num_steps;
  // Private.
  struct WavelensStorage *storage;
} WavelensChain;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's `WAVELENS_ABI_VERSION`. A client of the shared library compares it with its own.
uint32_t wavelens_abi_version(void);

// The library's release, such as "0.2.0".
const char *wavelens_version(void);

// What went wrong in this thread's last call that failed, in UTF-8. It is never null, and is valid
// until another call fails in this thread.
const char *wavelens_error_message(void);

// Checks that `function` is well formed, and analyses it on the calling thread. The arrays are
// copied. Free the verdicts with `wavelens_verdicts_free`.
WavelensStatus wavelens_analyze_function(const struct WavelensFunction *function,
                                         const struct WavelensOptions *options,
                                         struct WavelensVerdicts **verdicts);

// Reads `size` bytes of LLVM IR as text, or of SPIR-V as a binary. They are copied. The bodies of the
// functions are read later, so a fault in one fails the first call that needs it. Free the module with
// `wavelens_module_free`.
WavelensStatus wavelens_module_read(const void *bytes,
                                    size_t size,
                                    const struct WavelensModuleOptions *options,
                                    struct WavelensModule **module);

// Frees a module. Its verdicts and findings stay valid.
void wavelens_module_free(struct WavelensModule *module);

// The functions that have a body are numbered from 0 up to this, in the module's order.
uint32_t wavelens_module_num_functions(const struct WavelensModule *module);

// The verdicts on one function. The first call analyses the whole module. Free them with
// `wavelens_verdicts_free`.
//
// In LLVM IR, blocks and instructions are numbered in the order of the text. The values are the
// parameters, then one for each instruction, then some constants. In SPIR-V, `wavelens_spirv_value`
// and `wavelens_spirv_block` give the numbers.
WavelensStatus wavelens_module_verdicts(const struct WavelensModule *module,
                                        uint32_t function,
                                        struct WavelensVerdicts **verdicts);

// Looks for divergent barriers, data races and the like, at full precision. This alone reads files:
// the sources that the module's debug information names, for their lines and comments. Free the
// findings with `wavelens_findings_free`.
WavelensStatus wavelens_module_check(const struct WavelensModule *module,
                                     struct WavelensFindings **findings);

// Frees the findings, with their strings.
void wavelens_findings_free(struct WavelensFindings *findings);

// What the pass `wavelens-scalarize` would change in a module of LLVM IR, under the options'
// `group_shapes`. The plan is empty unless the target is AMDGCN. Free it with `wavelens_plan_free`.
WavelensStatus wavelens_module_plan_scalarization(const struct WavelensModule *module,
                                                  struct WavelensPlan **plan);

// Frees a plan, with its edits.
void wavelens_plan_free(struct WavelensPlan *plan);

// Frees the verdicts.
void wavelens_verdicts_free(struct WavelensVerdicts *verdicts);

// The function's name, which lives as long as `verdicts`. It is empty if there is none.
const char *wavelens_function_name(const struct WavelensVerdicts *verdicts);

// The function's values are numbered from 0 up to this.
uint32_t wavelens_num_values(const struct WavelensVerdicts *verdicts);

// Its instructions are numbered from 0 up to this.
uint32_t wavelens_num_insts(const struct WavelensVerdicts *verdicts);

// Its blocks are numbered from 0 up to this.
uint32_t wavelens_num_blocks(const struct WavelensVerdicts *verdicts);

// Whether converged threads can disagree on `value` where it is defined. True for a number out of
// range, as for null verdicts.
bool wavelens_is_divergent(const struct WavelensVerdicts *verdicts, uint32_t value);

// Whether they can disagree on `value`, an operand of the instruction `user`, where that reads it.
// A value that is uniform in a loop can be divergent at a use after it. True for a number out of
// range, and for a value from a loop that `user` does not read.
bool wavelens_is_divergent_use(const struct WavelensVerdicts *verdicts,
                               uint32_t user,
                               uint32_t value);

// Whether they can leave `block` by different edges. True for a number out of range.
bool wavelens_is_divergent_branch(const struct WavelensVerdicts *verdicts, uint32_t block);

// Whether `value` may be undefined in some threads. If it is uniform, it is then equal only in the
// others, and must not be read from an arbitrary lane. Any other uniform value has the same bits in
// all lanes, or is undefined in all of them.
WavelensStatus wavelens_may_be_undefined(const struct WavelensVerdicts *verdicts,
                                         uint32_t value,
                                         bool *result);

// The widest scope whose converged threads agree on `value`.
//
// Scopes and strides always have full precision. The first call that asks for one finds them all.
WavelensStatus wavelens_value_scope(const struct WavelensVerdicts *verdicts,
                                    uint32_t value,
                                    WavelensScope *scope);

// The widest scope whose converged threads leave `block` by one edge.
WavelensStatus wavelens_branch_scope(const struct WavelensVerdicts *verdicts,
                                     uint32_t block,
                                     WavelensScope *scope);

// The widest scope whose threads all reach `block` together, whenever one of them does. For a
// `WavelensFunction`, only the threads that entered it together count.
WavelensStatus wavelens_block_scope(const struct WavelensVerdicts *verdicts,
                                    uint32_t block,
                                    WavelensScope *scope);

// How `value` grows from lane to lane.
WavelensStatus wavelens_stride(const struct WavelensVerdicts *verdicts,
                               uint32_t value,
                               struct WavelensStride *stride);

// The name of `value` as operands spell it, such as `%sum`, or "" if it has none. The string lives as
// long as `verdicts`.
WavelensStatus wavelens_value_name(const struct WavelensVerdicts *verdicts,
                                   uint32_t value,
                                   const char **name);

// The name of `block`, without a sigil. The string lives as long as `verdicts`.
WavelensStatus wavelens_block_name(const struct WavelensVerdicts *verdicts,
                                   uint32_t block,
                                   const char **name);

// The number of the value that has this result id in a function of SPIR-V.
WavelensStatus wavelens_spirv_value(const struct WavelensVerdicts *verdicts,
                                    uint32_t id,
                                    uint32_t *value);

// The number of the block whose `OpLabel` has this id.
WavelensStatus wavelens_spirv_block(const struct WavelensVerdicts *verdicts,
                                    uint32_t id,
                                    uint32_t *block);

// Why `value` is divergent. The first call that asks for a chain finds them all.
WavelensStatus wavelens_explain_value(const struct WavelensVerdicts *verdicts,
                                      uint32_t value,
                                      struct WavelensChain **chain);

// Why `value` is divergent where the instruction `user` reads it.
WavelensStatus wavelens_explain_use(const struct WavelensVerdicts *verdicts,
                                    uint32_t user,
                                    uint32_t value,
                                    struct WavelensChain **chain);

// Why the branch of `block` is divergent.
WavelensStatus wavelens_explain_branch(const struct WavelensVerdicts *verdicts,
                                       uint32_t block,
                                       struct WavelensChain **chain);

// Frees a chain, with its steps and their messages.
void wavelens_chain_free(struct WavelensChain *chain);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* WAVELENS_H */
