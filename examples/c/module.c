// Hands over a module of LLVM IR, and prints its verdicts and findings. SPIR-V goes the same way.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wavelens.h>

static const char text[] = "target triple = \"amdgcn-amd-amdhsa\"\n"
                           "define amdgpu_kernel void @first_wave(ptr addrspace(1) %out) {\n"
                           "  %id = call i32 @llvm.amdgcn.workitem.id.x()\n"
                           "  %is_first = icmp ult i32 %id, 64\n"
                           "  br i1 %is_first, label %wait, label %end\n"
                           "wait:\n"
                           "  call void @llvm.amdgcn.s.barrier()\n"
                           "  br label %end\n"
                           "end:\n"
                           "  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id\n"
                           "  store i32 %id, ptr addrspace(1) %to\n"
                           "  ret void\n"
                           "}\n";

static const char *const scope_names[] = {"none", "quad", "subgroup", "workgroup", "dispatch"};

static void require(WavelensStatus status) {
  if (status != WAVELENS_STATUS_OK) {
    fprintf(stderr, "error: %s\n", wavelens_error_message());
    exit(EXIT_FAILURE);
  }
}

static void print_scopes(const WavelensVerdicts *verdicts) {
  printf("%s\n", wavelens_function_name(verdicts));
  for (uint32_t value = 0; value < wavelens_num_values(verdicts); value++) {
    const char *name = NULL;
    WavelensScope scope = WAVELENS_SCOPE_NONE;
    require(wavelens_value_name(verdicts, value, &name));
    require(wavelens_value_scope(verdicts, value, &scope));
    if (*name)
      printf("  %s: %s\n", name, scope_names[scope]);
  }
}

int main(void) {
  const WavelensGroupShape shape = {.sizes = {256, 1, 1}};
  const WavelensModuleOptions options = {
      .name = "kernel.ll", .cpu = "gfx900", .group_shapes = &shape, .num_group_shapes = 1};
  WavelensModule *module = NULL;
  require(wavelens_module_read(text, strlen(text), &options, &module));

  for (uint32_t i = 0; i < wavelens_module_num_functions(module); i++) {
    WavelensVerdicts *verdicts = NULL;
    require(wavelens_module_verdicts(module, i, &verdicts));
    print_scopes(verdicts);
    wavelens_verdicts_free(verdicts);
  }

  WavelensFindings *all = NULL;
  require(wavelens_module_check(module, &all));
  for (size_t i = 0; i < all->num_findings; i++) {
    const WavelensFinding *finding = &all->findings[i];
    printf("%s:%" PRIu32 ": %s\n", finding->file, finding->line, finding->rule);
  }
  wavelens_findings_free(all);
  wavelens_module_free(module);
  return EXIT_SUCCESS;
}
