use super::*;

fn read(files: &[(&str, &str)], definitions: &[&str]) -> SourceLaunches {
    let files = files.iter().map(|it| (it.0.into(), it.1.into()));
    let settings = Settings {
        definitions: definitions.iter().map(|it| it.to_string()).collect(),
        ..Settings::default()
    };
    SourceLaunches::read(&Vec::from_iter(files), &settings)
}

fn spelt(shapes: Vec<GroupShape>) -> String {
    Vec::from_iter(shapes.iter().map(GroupShape::to_string)).join(" ")
}

/// Each case is what stands before a function, its body, and the shapes of `k`.
fn assert_shapes(cases: &[(&str, &str, &str)]) {
    let wrong = cases.iter().filter_map(|(head, body, expected)| {
        let text =
            format!("__global__ void k(int n);\n{head}\nvoid f(int n, dim3 d) {{\n{body}\n}}");
        let found = spelt(read(&[("a.cu", &text)], &["FLAG=96"]).shapes("k", false));
        (found != *expected).then(|| format!("{head} {body}: {found}"))
    });
    assert_eq!(Vec::from_iter(wrong), [""; 0]);
}

#[test]
fn constants_are_evaluated() {
    assert_shapes(&[
        (
            "",
            "k<<<n, 2 * (0x10 + 020u) - 1'0 / 5, 0, s>>>(n);",
            "62,1,1",
        ),
        ("", "k << <n, dim3(16, 8) >> > (n);", "16,8,1"),
        ("", "dim3 g(n), b{4, 2, 3}; k<<<g, b>>>(b.x);", "4,2,3"),
        (
            "",
            "dim3 b = {4, 2}; k<<<n / b.x, b.x * b.y>>>(n);",
            "8,1,1",
        ),
        ("", "auto b = dim3(FLAG); k<<<1, b>>>(n);", "96,1,1"),
        (
            "enum { A = 31, B };",
            "k<<<1, (unsigned)B << 1>>>(n);",
            "64,1,1",
        ),
        (
            "namespace a { constexpr int B = 8; }",
            "k<<<1, static_cast<int>(a::B)>>>(n);",
            "8,1,1",
        ),
        (
            "int up(int a, int b);",
            "int t = 64; k<<<up(n, t), t>>>(t);",
            "64,1,1",
        ),
        ("", "k<<<1, n < 9 ? 32 : 64>>>(n);", "32,1,1 64,1,1"),
        (
            "",
            "int t = n ? 8 : 16; k<<<1, dim3(t, 256 / t)>>>(n);",
            "?,?,1",
        ),
        ("", "k<<<1, dim3(32, n)>>>(n);", "32,?,1"),
        ("", "k<<<1, n>>>(n);", "?,1,1"),
        ("", "k<<<1, 1 / 0>>>(n);", "?,1,1"),
        ("", "k<<<1, d>>>(n);", ""),
        (
            "",
            "k<<<1, make<int>(3)>>>(n); k<<<1, 8>>>(n);",
            "?,?,? 8,1,1",
        ),
    ]);
}

#[test]
fn a_variable_that_may_change_is_unknown() {
    let changes = [
        "t *= 2;",
        "++t;",
        "(t)--;",
        "g(&t);",
        "g(t);",
        "set(1, t);",
        "int &r = t;",
        "in >> t;",
        "(n ? t : n) = 1;",
        "g((t));",
        "Holder h{t};",
        "auto l = [&] { t = 1; };",
    ];
    for change in changes {
        let body = format!("int t = 64; for (;;) {{ k<<<1, t>>>(n); {change} }}");
        assert_shapes(&[("void set(int a, int &b);", &body, "?,1,1")]);
    }
    assert_shapes(&[
        ("", "dim3 b(8, 4); b.y = n; k<<<1, b>>>(n);", "8,?,1"),
        ("", "dim3 b(8, 4); b = d; k<<<1, b>>>(n);", ""),
        ("int t = 64;", "k<<<1, t>>>(n);", "?,1,1"),
    ]);
}

#[test]
fn a_name_stands_for_the_innermost_variable() {
    let outer = "const int B = 64;";
    assert_shapes(&[
        ("const int n = 64;", "k<<<1, n>>>(n);", "?,1,1"),
        (outer, "{ int B = 32; } k<<<1, B>>>(n);", "64,1,1"),
        (outer, "int a = 1, B = 32; k<<<1, B>>>(n);", "32,1,1"),
        (outer, "for (int B : all) k<<<1, B>>>(n);", "?,1,1"),
        (outer, "auto [A, B] = g(); k<<<1, B>>>(n);", ""),
        (outer, "const dim3 &B = d; k<<<1, B>>>(n);", ""),
        (outer, "k<<<1, T::B>>>(n);", ""),
        (
            "const int B = 64; template <class T, int B = 32>",
            "k<<<1, B>>>(n);",
            "?,1,1",
        ),
        (
            "const int B = 64; void g(int B = 1) {}",
            "k<<<1, B>>>(n);",
            "64,1,1",
        ),
        (
            "const int B = 64; struct S { void g() { k<<<1, B>>>(1); } int B; };",
            "",
            "",
        ),
    ]);
}

#[test]
fn macros_and_conditions_are_followed_where_they_are_known() {
    let launch = "k<<<1, B>>>(n);";
    assert_shapes(&[
        ("#define B 1 + 2", "k<<<1, B * 8>>>(n);", "17,1,1"),
        (
            "#ifndef FLAG\n#define FLAG 1\n#endif",
            "k<<<1, FLAG>>>(n);",
            "96,1,1",
        ),
        (
            "#if FLAG > 99 || defined(X)\n#define B 1\n#else\n#define B 2\n#endif",
            launch,
            "2,1,1",
        ),
        (
            "#ifdef __CUDA_ARCH__\n#define B 1\n#else\n#define B 2\n#endif",
            launch,
            "",
        ),
        ("#define B 1\n#undef B\n#define B 2", launch, "2,1,1"),
        (
            "#define RUN(f, t) f##k<<<1, t>>>(n)",
            "RUN(, 32); RUN(, 64);",
            "32,1,1 64,1,1",
        ),
        ("#define B B", launch, ""),
        (
            "",
            "#ifdef __CUDA_ARCH__\n{\n#else\n{\n#endif\n} k<<<1, 8>>>(n);",
            "8,1,1",
        ),
        (
            "",
            "#ifdef _WIN32\nint B = 1;\n#else\nint B = 2;\n#endif\nk<<<1, B>>>(n);",
            "?,1,1",
        ),
    ]);
    let header = "#ifndef _H\n#define _H\nconst int B = 128;\n#endif";
    let main = "#include \"b.h\"\n#include <b.h>\nvoid f() { k<<<1, B>>>(); }";
    let launches = read(&[("a.cu", main), ("include/b.h", header)], &[]);
    assert_eq!(spelt(launches.shapes("k", false)), "128,1,1");
}

#[test]
fn any_other_use_of_a_kernel_is_an_unknown_launch() {
    assert_shapes(&[
        ("", "k<<<1, 8>>>(n); auto p = k;", "?,?,? 8,1,1"),
        ("", "k<<<1, 8>>>(n); run<k>(n);", "?,?,? 8,1,1"),
        (
            "",
            "k<<<1, 8>>>(n); cudaFuncSetAttribute((void *)k, a, 1);",
            "8,1,1",
        ),
        (
            "",
            "cudaLaunchKernel((void *)&k, d, dim3(8, 2), a, 0, 0);",
            "8,2,1",
        ),
        (
            "",
            "hipLaunchKernelGGL(HIP_KERNEL_NAME(k<A, 2>), d, 8, 0, 0, n);",
            "8,1,1",
        ),
    ]);
}

#[test]
fn an_instance_has_only_the_launches_that_may_be_its_own() {
    let text = "void f() { k<T, 32><<<1, 32>>>(); k<T, 64><<<1, 64>>>(); }";
    let launches = read(&[("a.cu", text)], &[]);
    assert_eq!(spelt(launches.shapes("k<A<int, 1>, 64U>", false)), "64,1,1");
    assert_eq!(spelt(launches.shapes("k<int, 32>", true)), "?,?,? 32,1,1");
    assert_eq!(spelt(launches.shapes("k<int, 16>", false)), "");
}

#[test]
fn damaged_and_huge_texts_come_to_an_end() {
    let text = "#define M(a, ...) a##a #a\n#if M(1)\n#endif\ntemplate <int N> void f(int &n) { enum { A }; dim3 b = {A ? 1 : (int)2}; k<N><<<1, b.x>>>(M(n)); }";
    let words: Vec<_> = text.split(' ').collect();
    for cut in 0..words.len() {
        let rest = [&words[..cut], &words[cut + 1..]].concat().join(" ");
        read(&[("a.cu", &rest)], &[]);
    }
    let deep = format!("k<<<1, {}1{}>>>();", "(".repeat(9999), ")".repeat(9999));
    assert_shapes(&[("", &deep, ""), ("#include \"a.cu\"", "k<<<1, 1>>>();", "")]);
}

#[test]
fn a_kernel_that_a_header_declares_may_be_launched_elsewhere() {
    let shapes = |header: &str, definition: &str| {
        let main = format!("#include \"k.h\"\n{definition}\nvoid f() {{ k<<<1, 32>>>(); }}");
        spelt(read(&[("a.cu", &main), ("k.h", header)], &[]).shapes("k", false))
    };
    let (declaration, definition) = ("__global__ void k();", "__global__ void k() {}");
    assert_eq!(shapes(declaration, definition), "?,?,? 32,1,1");
    assert_eq!(shapes(definition, declaration), "32,1,1");
    assert_eq!(shapes(&format!("{declaration}{definition}"), ""), "32,1,1");
    assert_eq!(shapes("", &format!("{declaration}{definition}")), "32,1,1");
}

#[test]
fn a_local_pointer_hands_on_its_launches() {
    let escapes = [
        "g(p);",
        "q = p;",
        "q = p = j;",
        "auto l = [r = p] {};",
        "p<<<1, 16>>>(n);",
    ];
    for escape in escapes {
        let body = format!("auto p = k; p<<<1, 8>>>(n); {escape}");
        assert_shapes(&[("", &body, "")]);
    }
    assert_shapes(&[
        ("", "auto p = n ? &k : j<1>; p<<<1, 8>>>(n);", "8,1,1"),
        (
            "",
            "void (*p)(int); if (n) p = &k; if (p == &k) p<<<1, 8>>>(n);",
            "8,1,1",
        ),
        ("void (*p)(int);", "p = k; p<<<1, 8>>>(n);", ""),
        ("", "auto &p = q; p = k; p<<<1, 8>>>(n);", ""),
        ("", "auto p = q = k; p<<<1, 8>>>(n);", ""),
        ("", "auto p = wrap(k); p<<<1, 8>>>(n);", ""),
    ]);
}

#[test]
fn a_grid_bounds_the_arguments_that_it_is_made_of() {
    let head = "void set(int &a) { a = 1; } void keep(int &a) { p = &a; }";
    let cases = [
        ("k<<<n / 8, 8>>>(n, n);", Some(8)),
        ("k<<<n, 8>>>(n, n);", Some(1)),
        ("int g = n / (2 * 4); k<<<dim3(1, g), 8>>>(n, 0);", Some(8)),
        ("dim3 b(8), g(d.x / b.x); k<<<g, b>>>(d.x, 0);", Some(8)),
        ("set(n); n += 1; dim3 g(n / 8); k<<<g, 8>>>(n, 0);", Some(8)),
        ("k<<<n / 8, 8>>>(n, 0); k<<<n / 4, 8>>>(n, 0);", Some(4)),
        ("k<<<n / 8, 8>>>(n, 0); k<<<1, 8>>>(n, 0);", None),
        ("k<<<n / 8, 8>>>(n, 0); g(k);", None),
        ("k<<<d.x / 8, 8>>>(d.y, 0);", None),
        ("k<<<n / 8 + 1, 8>>>(n, 0);", None),
        ("k<<<1 + n / 8, 8>>>(n, 0);", None),
        ("k<<<n / 8, 8>>>(n - 1, 0);", None),
        ("dim3 g(n / 8); n -= 1; k<<<g, 8>>>(n, 0);", None),
        (
            "dim3 g(n / 8); for (;;) { k<<<g, 8>>>(n, 0); set(n); }",
            None,
        ),
        ("dim3 g(n / 8); g.x += 1; k<<<g, 8>>>(n, 0);", None),
        ("dim3 g(n / 8); { int n = 0; k<<<g, 8>>>(n, 0); }", None),
        ("static dim3 g(n / 8); k<<<g, 8>>>(n, 0);", None),
        ("keep(n); dim3 g(n / 8); *p = 0; k<<<g, 8>>>(n, 0);", None),
        ("int &r = n; dim3 g(n / 8); r = 0; k<<<g, 8>>>(n, 0);", None),
        (
            "auto l = [&] { n = 0; }; dim3 g(n / 8); l(); k<<<g, 8>>>(n, 0);",
            None,
        ),
        (
            "const dim3 &r = e; dim3 g(r.x / 8); e.x = 0; k<<<g, 8>>>(r.x, 0);",
            None,
        ),
    ];
    let wrong = cases.iter().filter(|(body, least)| {
        let text = format!(
            "__global__ void k(int a, char b) {{}} {head} void f(int n, const dim3 &d) {{ {body} }}"
        );
        read(&[("a.cu", &text)], &[]).bounds("k")
            != Bounds::from_iter(least.map(|it| ("a".to_owned(), it)))
    });
    assert_eq!(Vec::from_iter(wrong.map(|it| it.0)), [""; 0]);
}
