//! Generated sources of any size, in several languages, along the axes on which programs grow.

/// What the generators need of a language. The code between is the same in all of them.
pub struct Language {
    pub extension: &'static str,
    /// What every file starts with.
    head: &'static str,
    /// Declares the variable `NAME`.
    global: &'static str,
    /// These start a helper and a kernel called `NAME`, in which `x` is an integer variable. A kernel
    /// also has its thread's id `t`, the shared array `s` and the buffer `o`.
    helper: &'static str,
    kernel: &'static str,
    barrier: &'static str,
}

pub const CUDA: Language = Language {
    extension: "cu",
    head: "",
    global: "__device__ int NAME;",
    helper: "__device__ int NAME(int x) {",
    kernel: "__global__ void NAME(int *o) { __shared__ int s[64]; int t = threadIdx.x, x = t;",
    barrier: "__syncthreads();",
};

pub const OPENCL: Language = Language {
    extension: "cl",
    head: "",
    global: "constant int NAME = 1;",
    helper: "int NAME(int x) {",
    kernel: "kernel void NAME(global int *o) { local int s[64]; int t = get_local_id(0), x = t;",
    barrier: "barrier(CLK_LOCAL_MEM_FENCE);",
};

pub const GLSL: Language = Language {
    extension: "comp",
    head: "#version 450\nlayout(local_size_x = 64) in;\nlayout(binding = 0) buffer B { int o[]; };\nshared int s[64];",
    global: "int NAME = 1;",
    helper: "int NAME(int x) {",
    kernel: "void NAME() { int t = int(gl_LocalInvocationID.x), x = t;",
    barrier: "barrier();",
};

pub const WGSL: Language = Language {
    extension: "wgsl",
    head: "@group(0) @binding(0) var<storage, read_write> o: array<i32>;\nvar<workgroup> s: array<i32, 64>;",
    global: "var<private> NAME: i32;",
    helper: "fn NAME(p: i32) -> i32 { var x = p;",
    kernel: "@compute @workgroup_size(64) fn NAME(@builtin(local_invocation_index) i: u32) { let t = i32(i); var x = t;",
    barrier: "workgroupBarrier();",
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
    /// One kernel calls them all.
    Helpers,
    /// Of calls under a divergent branch, with a barrier in each.
    Depth,
    /// One kernel reads them all.
    Globals,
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

    /// A file with `size` of what `axis` counts. Nothing if the language cannot have more than one.
    pub fn program(&self, axis: Axis, size: usize) -> Option<String> {
        let barrier = self.barrier;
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
            Axis::Kernels if self.extension == GLSL.extension => return None,
            Axis::Kernels => {
                let helper = self.helper(0, &(lines(100, statement) + barrier));
                let kernels = lines(size, |it| self.kernel(&format!("k{it}"), "x = h0(x);"));
                (helper + &kernels, String::new())
            }
            Axis::Helpers => (
                lines(size, |it| self.helper(it, &format!("x += {it}; {barrier}"))),
                lines(size, |it| format!("x = h{it}(x);")),
            ),
            Axis::Depth => {
                let caller = |it| self.helper(it + 1, &format!("{barrier}\nx = h{it}(x + 1);"));
                let helpers = self.helper(0, "") + &lines(size, caller);
                (helpers, format!("if (t > 3) {{ x = h{size}(x); }}"))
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
        Some(format!(
            "{}\n{before}\n{}",
            self.head,
            self.kernel(name, &body)
        ))
    }
}
