//! One run of clang compiles a file, and tells which of its code got no IR.

use crate::{Project, common};

const SYNCS: &str = "{ if (threadIdx.x < 7) __syncthreads(); }";

/// Each finding on `name` as `line: message`, up to the message's first comma.
fn messages(project: &Project, arguments: &str) -> Vec<String> {
    let ran = project.check(&format!("--format=short {arguments}"));
    assert!(ran.status < 2, "{}", ran.stderr);
    let finding = |line: &str| {
        let message = line.splitn(3, ": ").nth(2)?;
        let number = line.split(':').nth(1)?;
        Some(format!("{number}: {}", message.split(',').next()?))
    };
    ran.stdout.lines().filter_map(finding).collect()
}

fn never_instantiated(line: u32, name: &str) -> String {
    format!("{line}: the kernel template `{name}` is never instantiated")
}

/// Runs `wavelens COMMAND` in `project` with a clang that counts its runs.
#[cfg(unix)]
fn runs_of_clang(project: &Project, command: &str) -> usize {
    use std::os::unix::fs::PermissionsExt;

    let clang = common::tool("clang").unwrap();
    let log = project.path("runs");
    // The run that inlines takes IR, and not the file.
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *-xir*) ;; *) echo run >> '{}';; esac\nexec '{}' \"$@\"\n",
        log.display(),
        clang.display()
    );
    project.write("runs", "");
    project.write("counting-clang", &script);
    let wrapper = project.path("counting-clang");
    std::fs::set_permissions(&wrapper, std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut wavelens = common::wavelens();
    wavelens
        .current_dir(project.path("."))
        .env("WAVELENS_CLANG", wrapper);
    wavelens.args(command.split(' ')).output().unwrap();
    project.read("runs").lines().count()
}

#[cfg(unix)]
#[test]
fn clang_runs_once_for_a_file() {
    if !common::has_clang() {
        return;
    }
    let cuda = format!(
        "#include \"t.cuh\"
        static __device__ void unused() {SYNCS}
        static __device__ void used() {{}}
        #ifdef OTHER
        __global__ void removed() {{}}
        #endif
        __global__ void k() {{ used(); }}\n"
    );
    let opencl = "static void unused() { if (get_local_id(0)) barrier(0); }\nkernel void k() {}\n";
    let project = Project::with(&[
        ("a.cu", &cuda),
        ("t.cuh", "template <int N> __global__ void never() {}\n"),
        (
            "library.cuh",
            &format!("inline __device__ void f() {SYNCS}\n"),
        ),
        ("a.cl", opencl),
        ("lacks_header.cu", "#include \"missing.h\"\n"),
    ]);
    let found = project.found("a.cu library.cuh a.cl --format=json");
    let expected = [
        "a.cu:2 error",
        "a.cu:5 warning",
        "library.cuh:1 error",
        "library.cuh:0 warning",
        "a.cl:1 error",
        "./t.cuh:1 warning",
    ];
    assert_eq!(found, expected);
    for file in ["a.cu", "library.cuh", "a.cl", "lacks_header.cu"] {
        for command in ["check", "analyze", "graph", "report -o page.html"] {
            let command = format!("{command} {file}");
            assert_eq!(runs_of_clang(&project, &command), 1, "{command}");
        }
    }
}

#[test]
fn an_unused_function_is_checked_in_optimised_code_too() {
    if !common::has_clang() {
        return;
    }
    let text = format!("static __device__ void unused() {SYNCS}\n__global__ void k() {{}}\n");
    let project = Project::with(&[("a.cu", &text)]);
    assert_eq!(project.found("a.cu --format=json -- -O2"), ["a.cu:1 error"]);
}

#[test]
fn a_member_that_does_not_compile_is_unchecked_and_the_rest_is_checked() {
    if !common::has_clang() {
        return;
    }
    let text = format!(
        "template <class T> struct S {{ __device__ void bad() {{ T::f(); __syncthreads(); }} }};
        __global__ void k(S<int> s) {SYNCS}\n"
    );
    let project = Project::with(&[("a.cu", &text)]);
    assert_eq!(
        project.found("a.cu --format=json"),
        ["a.cu:2 error", "a.cu:1 warning"]
    );
}

#[test]
fn definitions_are_found_through_macros() {
    if !common::has_clang() {
        return;
    }
    let text = "#define KERNEL static __global__
        #define BOUNDS(n) __launch_bounds__(n)
        #define ONE(name) template <int N> KERNEL void name##_kernel() {}
        #define TWO(a, b) ONE(a) ONE(b)
        #define HEAD(name) template <int N> KERNEL void name()
        #define PREFIXED(name) my_##name
        #define LAUNCHED(name) template __global__ void name<1>();
        template <int N> KERNEL void BOUNDS(64) bounded() {}
        TWO(first, second)
        HEAD(headed)
        {}
        template <int N> FROM_FLAGS void flagged() {}
        template <int N> __global__ void PREFIXED(renamed)() {}
        LAUNCHED(my_renamed) LAUNCHED(first_kernel)
        void host() {}
        #define SUM(x) __shfl_xor_sync(~0u, x, 1)
        template <class T> __device__ T sum(T x) { return SUM(x); }
        template <class T> __device__ T harmless(T x) { return x; }\n";
    let project = Project::with(&[("a.cu", text)]);
    let expected = [
        never_instantiated(8, "bounded"),
        never_instantiated(9, "second_kernel"),
        never_instantiated(10, "headed"),
        never_instantiated(12, "flagged"),
        "17: the device function `sum` is never used".to_owned(),
    ];
    assert_eq!(messages(&project, "a.cu -DFROM_FLAGS=__global__"), expected);
}

#[test]
fn a_macro_may_supply_the_name_or_the_body() {
    if !common::has_clang() {
        return;
    }
    let text = "#define PASTE(a, b) a##b
        #define JOIN(a, b) PASTE(a, b)
        #define BODY { __syncthreads(); }
        template <int N> __global__ void JOIN(my_, kernel)() {}
        template <int N> __attribute__((global)) void spelt_out() {}
        template <int N> __device__ void with_body() BODY
        #define T float
        #include \"typed.inc\"
        #undef T
        #define T int
        #include \"typed.inc\"
        template __global__ void for_int<1>();\n";
    let project = Project::with(&[
        ("a.cu", text),
        (
            "b.cu",
            &format!("{text}template __global__ void for_float<1>();\n"),
        ),
        (
            "typed.inc",
            "template <int N> __global__ void JOIN(for_, T)() {}\n",
        ),
    ]);
    let mut expected = vec![
        never_instantiated(4, "my_kernel"),
        never_instantiated(5, "spelt_out"),
        "6: the device function `with_body` is never used".to_owned(),
    ];
    assert_eq!(messages(&project, "b.cu"), expected);
    expected.push(never_instantiated(1, "for_T"));
    assert_eq!(messages(&project, "a.cu"), expected);
}

#[test]
fn only_the_arms_that_the_preprocessor_keeps_count() {
    if !common::has_clang() {
        return;
    }
    let text = "#if defined(WIDE) && __has_include(<stddef.h>)
        template <int N> __device__ void wide() { __syncthreads(); }
        template <int N> __global__ void only_wide() {}
        #else
        template <int N> __device__ void narrow() { __syncthreads(); }
        #endif
        #line 900 \"generated.y\"
        template <int N> __global__ void k() {}
        template __global__ void k<1>();\n";
    let project = Project::with(&[("a.cu", text)]);
    let narrow = [
        "3: the kernel `only_wide` is removed by the preprocessor",
        "5: the device function `narrow` is never used",
    ];
    assert_eq!(messages(&project, "a.cu"), narrow);
    let wide = [
        never_instantiated(3, "only_wide"),
        "2: the device function `wide` is never used".to_owned(),
    ];
    for flags in [
        "-DWIDE",
        "-DWIDE -- -w",
        "-DWIDE -- -Werror -Wno-deprecated -fcolor-diagnostics",
    ] {
        assert_eq!(
            messages(&project, &format!("a.cu {flags}")),
            wide,
            "{flags}"
        );
    }
}

#[test]
fn a_pragma_against_warnings_hides_no_kernel() {
    if !common::has_clang() {
        return;
    }
    let text = "#include \"pragma.h\"
        #define KERNEL __global__
        template <int N> KERNEL void never() {}
        __global__ void k() {}\n";
    let expected = [never_instantiated(3, "never")];
    for pragma in [
        "#pragma clang diagnostic ignored \"-Weverything\"",
        "#pragma GCC diagnostic error \"-Wdeprecated\"",
        r#"_Pragma("clang diagnostic ignored \"-Wdeprecated-pragma\"")"#,
    ] {
        let in_main = text.replace("#include \"pragma.h\"", pragma);
        let project = Project::with(&[("a.cu", text), ("pragma.h", pragma), ("b.cu", &in_main)]);
        assert_eq!(messages(&project, "a.cu"), expected, "{pragma}");
        assert_eq!(messages(&project, "b.cu"), expected, "{pragma}");
    }
}

#[test]
fn a_static_function_of_an_opencl_header_is_checked_though_nothing_calls_it() {
    if !common::has_clang() {
        return;
    }
    let header = "#define LOCAL static inline
        #ifndef NEVER
        LOCAL void f() { if (get_local_id(0)) barrier(0); }
        #endif\n";
    let project = Project::with(&[
        ("a.cl", "#include \"f.h\"\nkernel void k() {}\n"),
        ("f.h", header),
    ]);
    assert_eq!(project.found(". --format=json"), ["./f.h:3 error"]);
}

#[test]
fn an_error_is_shown_without_the_warnings_that_the_survey_asks_for() {
    if !common::has_clang() {
        return;
    }
    let project = Project::with(&[
        ("a.cu", "#include \"b.h\"\n__global__ void k() {}\n"),
        ("b.h", "__device__ void f() {}\nUnknown g();\n"),
    ]);
    let said = project.check("a.cu").stderr;
    for part in [
        "In file included from a.cu:1:",
        "b.h:2:1: error: ",
        "\n1 error generated",
    ] {
        assert!(said.contains(part), "{said}");
    }
    assert!(
        !said.contains("deprecated") && !said.contains("void f()"),
        "{said}"
    );
}
