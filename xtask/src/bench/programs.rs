//! Generated sources of any size, in several languages, along the axes on which programs grow.

/// What the generators need of a language. The code between is the same in all of them.
pub struct Language {
    pub extension: &'static str,
    /// What every file starts with.
    head: &'static str,
    /// Declares the variable `NAME`.
    global: &'static str,
    /// These start a helper and a kernel called `NAME`, which have the integer variable `x` and the
    /// buffer `o`. A kernel also has its thread's id `t` and the shared array `s`.
    helper: &'static str,
    kernel: &'static str,
    barrier: &'static str,
    /// What a call passes after `x`, so that a helper has `o` too.
    buffer: &'static str,
}

pub const CUDA: Language = Language {
    extension: "cu",
    head: "",
    global: "__device__ int NAME;",
    helper: "__device__ int NAME(int x, int *o) {",
    kernel: "__global__ void NAME(int *o) { __shared__ int s[64]; int t = threadIdx.x, x = t;",
    barrier: "__syncthreads();",
    buffer: ", o",
};

pub const HIP: Language = Language {
    extension: "hip",
    ..CUDA
};

pub const OPENCL: Language = Language {
    extension: "cl",
    head: "",
    global: "constant int NAME = 1;",
    helper: "int NAME(int x, global int *o) {",
    kernel: "kernel void NAME(global int *o) { local int s[64]; int t = get_local_id(0), x = t;",
    barrier: "barrier(CLK_LOCAL_MEM_FENCE);",
    buffer: ", o",
};

pub const GLSL: Language = Language {
    extension: "comp",
    head: "#version 450\nlayout(local_size_x = 64) in;\nlayout(binding = 0) buffer B { int o[]; };\nshared int s[64];",
    global: "int NAME = 1;",
    helper: "int NAME(int x) {",
    kernel: "void NAME() { int t = int(gl_LocalInvocationID.x), x = t;",
    barrier: "barrier();",
    buffer: "",
};

pub const HLSL: Language = Language {
    extension: "hlsl",
    head: "RWStructuredBuffer<int> o;\ngroupshared int s[64];",
    global: "static int NAME = 1;",
    helper: "int NAME(int x) {",
    kernel: "[shader(\"compute\")] [numthreads(64, 1, 1)] void NAME(uint i : SV_GroupIndex) { int t = i, x = t;",
    barrier: "GroupMemoryBarrierWithGroupSync();",
    buffer: "",
};

pub const SLANG: Language = Language {
    extension: "slang",
    ..HLSL
};

pub const WGSL: Language = Language {
    extension: "wgsl",
    head: "@group(0) @binding(0) var<storage, read_write> o: array<i32>;\nvar<workgroup> s: array<i32, 64>;",
    global: "var<private> NAME: i32;",
    helper: "fn NAME(p: i32) -> i32 { var x = p;",
    kernel: "@compute @workgroup_size(64) fn NAME(@builtin(local_invocation_index) i: u32) { let t = i32(i); var x = t;",
    barrier: "workgroupBarrier();",
    buffer: "",
};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Axis {
    /// In one kernel.
    Statements,
    /// Along one chain of values.
    Findings,
    /// In the cases of one divergent `switch`.
    Barriers,
    /// To shared memory, between barriers.
    Accesses,
    /// They all call one helper of 100 statements.
    Kernels,
    /// Kernels, and as many statements in the helper that they all call.
    SharedHelper,
    /// One kernel calls them all.
    Helpers,
    /// Of calls under a divergent branch, with a barrier in each.
    Depth,
    /// Of calls that all threads make, with a guarded, uncoalesced store and a barrier in each.
    DeepAccesses,
    /// One kernel reads them all.
    Globals,
    /// In one folder, each with a finding.
    Files,
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|it| line(it) + "\n").collect()
}

impl Language {
    fn helper(&self, number: usize, body: &str) -> String {
        let start = self.helper.replace("NAME", &format!("h{number}"));
        format!("{start}\n{body}\nreturn x;\n}}\n")
    }

    fn kernel(&self, name: &str, body: &str) -> String {
        let start = self.kernel.replace("NAME", name);
        format!("{start}\n{body}\no[t] = x;\n}}\n")
    }

    /// A file of GLSL has only one kernel.
    pub fn has(&self, axis: Axis) -> bool {
        self.extension != GLSL.extension || !matches!(axis, Axis::Kernels | Axis::SharedHelper)
    }

    /// A file with `size` of what `axis` counts, or one of as many files.
    pub fn program(&self, axis: Axis, size: usize) -> String {
        let (barrier, buffer) = (self.barrier, self.buffer);
        let statement = |it| format!("x = x * 3 + {it};");
        let (before, body) = match axis {
            Axis::Statements => (String::new(), lines(size, statement) + barrier),
            Axis::Findings => {
                let finding = |it| format!("{}\nif (x > 5) {{ {barrier} }}", statement(it));
                (String::new(), lines(size, finding))
            }
            Axis::Barriers => {
                let cases = lines(size, |it| format!("case {it}: {{ {barrier} break; }}"));
                (
                    String::new(),
                    format!("switch (x) {{\n{cases}default: {{ break; }}\n}}"),
                )
            }
            Axis::Accesses => {
                let round = |it| format!("s[t] = x; {barrier}\nx += s[(t + {it}) % 64]; {barrier}");
                (String::new(), lines(size, round))
            }
            Axis::Files => return self.program(Axis::Findings, 1),
            Axis::Kernels | Axis::SharedHelper => {
                let length = if axis == Axis::Kernels { 100 } else { size };
                let helper = self.helper(0, &(lines(length, statement) + barrier));
                let kernels = lines(size, |it| {
                    self.kernel(&format!("k{it}"), &format!("x = h0(x{buffer});"))
                });
                (helper + &kernels, String::new())
            }
            Axis::Helpers => (
                lines(size, |it| self.helper(it, &format!("x += {it}; {barrier}"))),
                lines(size, |it| format!("x = h{it}(x{buffer});")),
            ),
            Axis::Depth => {
                let caller =
                    |it| self.helper(it + 1, &format!("{barrier}\nx = h{it}(x + 1{buffer});"));
                let helpers = self.helper(0, "") + &lines(size, caller);
                (helpers, format!("if (t > 3) {{ x = h{size}(x{buffer}); }}"))
            }
            Axis::DeepAccesses => {
                let store = |it| format!("if (x > {it}) {{ o[x * 64] = {it}; }}\n{barrier}");
                let body = |it| format!("{}\nx = h{it}(x + 1{buffer});", store(it));
                let helpers =
                    self.helper(0, "") + &lines(size, |it| self.helper(it + 1, &body(it)));
                (helpers, format!("x = h{size}(x{buffer});"))
            }
            Axis::Globals => (
                lines(size, |it| self.global.replace("NAME", &format!("g{it}"))),
                lines(size, |it| format!("x += g{it};")) + barrier,
            ),
        };
        // GLSL needs `main`, and OpenCL forbids it.
        let name = if self.extension == GLSL.extension {
            "main"
        } else {
            "k"
        };
        format!("{}\n{before}\n{}", self.head, self.kernel(name, &body))
    }
}
