// Describes this function in arrays, and asks about it:
//
//   i = 0; do { i += 1; } while (i < id); offset = id * 4; use(i);

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <wavelens.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum Block { ENTRY, LOOP, EXIT };
enum Value { ZERO, ONE, FOUR, ID, BEFORE, NEXT, MORE, OFFSET };
enum Inst { USE = 7 };

static const WavelensValue values[] = {
    [ZERO] = {.rule = WAVELENS_RULE_CONSTANT, .width = 32, .bits = 0},
    [ONE] = {.rule = WAVELENS_RULE_CONSTANT, .width = 32, .bits = 1},
    [FOUR] = {.rule = WAVELENS_RULE_CONSTANT, .width = 32, .bits = 4},
    [ID] = {.width = 32},
    [BEFORE] = {.width = 32},
    [NEXT] = {.width = 32},
    [MORE] = {.width = 1},
    [OFFSET] = {.width = 32},
};

// clang-format off
static const WavelensOperand operands[] = {
    [0] = {.value = ZERO, .incoming = ENTRY}, {.value = NEXT, .incoming = LOOP},
    [2] = {.value = BEFORE},                  {.value = ONE},
    [4] = {.value = NEXT},                    {.value = ID},
    [6] = {.value = ID},                      {.value = FOUR},
    [8] = {.value = MORE},                    {.value = NEXT},
};
// clang-format on

// Each range is a start and a count.
static const WavelensInst insts[] = {
    {.op = WAVELENS_OP_LOCAL_ID, .axis = 0, .outputs = {ID, 1}},
    {.op = WAVELENS_OP_TERMINATOR},
    {.op = WAVELENS_OP_PHI, .operands = {0, 2}, .outputs = {BEFORE, 1}},
    {.op = WAVELENS_OP_ADD, .operands = {2, 2}, .outputs = {NEXT, 1}},
    {.op = WAVELENS_OP_LESS_UNSIGNED, .operands = {4, 2}, .outputs = {MORE, 1}},
    {.op = WAVELENS_OP_TERMINATOR, .operands = {8, 1}},
    {.op = WAVELENS_OP_MULTIPLY, .operands = {6, 2}, .outputs = {OFFSET, 1}},
    [USE] = {.op = WAVELENS_OP_OPAQUE, .operands = {9, 1}},
    {.op = WAVELENS_OP_TERMINATOR},
};

static const uint32_t successors[] = {LOOP, LOOP, EXIT};

static const WavelensBlock blocks[] = {
    [ENTRY] = {.insts = {0, 2}, .successors = {0, 1}},
    [LOOP] = {.insts = {2, 4}, .successors = {1, 2}},
    [EXIT] = {.insts = {6, 3}},
};

static void require(WavelensStatus status) {
  if (status != WAVELENS_STATUS_OK) {
    fprintf(stderr, "error: %s\n", wavelens_error_message());
    exit(EXIT_FAILURE);
  }
}

static const char *word(bool is_divergent) { return is_divergent ? "divergent" : "uniform"; }

int main(void) {
  WavelensFunction function = {
      .blocks = blocks,
      .num_blocks = COUNT(blocks),
      .successors = successors,
      .num_successors = COUNT(successors),
      .insts = insts,
      .num_insts = COUNT(insts),
      .operands = operands,
      .num_operands = COUNT(operands),
      .values = values,
      .num_values = COUNT(values),
      .subgroup_size = 32,
      .group_shape = {256, 1, 1},
  };
  WavelensVerdicts *verdicts = NULL;
  require(wavelens_analyze_function(&function, NULL, &verdicts));

  printf("i in the loop: %s\n", word(wavelens_is_divergent(verdicts, NEXT)));
  printf("the loop's branch: %s\n", word(wavelens_is_divergent_branch(verdicts, LOOP)));
  printf("i after the loop: %s\n", word(wavelens_is_divergent_use(verdicts, USE, NEXT)));

  WavelensChain *chain = NULL;
  require(wavelens_explain_use(verdicts, USE, NEXT, &chain));
  for (size_t i = 0; i < chain->num_steps; i++)
    printf("  %s\n", chain->steps[i].message);
  wavelens_chain_free(chain);

  WavelensStride stride;
  require(wavelens_stride(verdicts, OFFSET, &stride));
  printf("the offset's stride: %" PRId64 "\n", stride.constant);
  wavelens_verdicts_free(verdicts);

  // A mistake gets a status and a message.
  function.num_blocks = 2;
  if (wavelens_analyze_function(&function, NULL, &verdicts) != WAVELENS_STATUS_OK)
    printf("without its last block: %s\n", wavelens_error_message());
  wavelens_verdicts_free(verdicts);
  return EXIT_SUCCESS;
}
