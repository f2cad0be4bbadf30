//! The headers of CUDA and HIP: the vendors' and the built-in ones.

use crate::cases::assert_marks_are_met;
use crate::{Project, common};

#[test]
fn kernels_are_checked_against_the_vendors_headers() {
    assert_marks_are_met("tests/check/sdk");
}

#[track_caller]
fn compiles(name: &str, text: &str, flags: &str) {
    let text = format!("{text}\n__global__ void k() {{}}\n");
    let ran = Project::with(&[(name, &text)]).check(&format!("{name}{flags}"));
    assert_eq!(ran.status, 0, "{name}{flags}: {}", ran.stderr);
}

#[test]
fn the_built_in_headers_follow_the_target_and_the_flags() {
    if !common::has_clang() {
        return;
    }
    let warp = |size| format!("__device__ void f() {{ static_assert(warpSize == {size}, \"\"); }}");
    compiles("a.hip", &warp(64), "");
    compiles("a.hip", &warp(32), " --cpu gfx1100");
    compiles("a.hip", &warp(64), " --cpu gfx1100 -- -mwavefrontsize64");
    let hip = "#include <hip/hip_runtime.h>\n#if !__HIPCC__ || __CUDACC__ || !HIP_VERSION\n#error\n#endif";
    compiles("a.hip", hip, "");
    let cuda = "#include <cuda.h>
        #if __HIPCC__ || !__CUDACC__ || CUDA_VERSION < 12000 || CUDART_VERSION < 12000\n#error\n#endif";
    compiles("a.cu", cuda, "");
    compiles(
        "a.cu",
        "#include <cuda_fp16.h>\nT x = a;",
        " -DT=float -Da=1",
    );
}

/// The file compiles with the real headers too, which shows that they leave these names free.
#[test]
fn the_built_in_headers_leave_free_what_the_real_ones_do() {
    if common::has_clang() {
        let text = include_str!("sdk/names-that-are-free.cu");
        assert_eq!(Project::with(&[("a.cu", text)]).check("a.cu").status, 0);
    }
}

#[test]
fn a_missing_header_says_how_to_get_the_sdk() {
    if !common::has_clang() {
        return;
    }
    let project = Project::with(&[("a.cu", "#include <mma.h>\n"), ("not-an-sdk/file", "")]);
    for (flags, complaint) in [
        ("", "Then pass `--cuda-path DIR`"),
        (" --cuda-path not-an-sdk", "not-an-sdk holds no CUDA SDK"),
    ] {
        let ran = project.check(&format!("a.cu{flags}"));
        assert!(ran.stderr.contains(complaint), "{}", ran.stderr);
        assert_eq!(ran.status, 2);
    }
}

#[test]
fn opencl_is_read_as_a_driver_reads_it() {
    if !common::has_clang() {
        return;
    }
    let text = "kernel void k(global char *bytes) { global float *p = bytes; p[TILE] = 0; }";
    let project = Project::with(&[("a.cl", text)]);
    assert!(
        project
            .check("a.cl")
            .stderr
            .contains("if the build defines `TILE`")
    );
    assert_eq!(project.check("a.cl -DTILE=8").status, 0);
}

#[test]
fn a_message_names_what_the_user_has_written() {
    let Some(sdk) = common::sdk("rocm").filter(|_| common::has_clang()) else {
        return;
    };
    let text = "#include <hip/hip_runtime.h>
        __global__ void a() { if (threadIdx.x < 5) __syncthreads(); }
        __global__ void b() { if (threadIdx.x < 5) __syncthreads_count(1); }";
    let project = Project::with(&[("a.hip", text)]);
    for flag in ["--no-sdk".to_owned(), format!("--rocm-path={sdk}")] {
        let printed = project
            .check(&format!("a.hip --format=short {flag}"))
            .stdout;
        for name in ["this `__syncthreads`", "this `__syncthreads_count`"] {
            assert!(printed.contains(name), "{printed}");
        }
    }
}

#[test]
fn the_environment_leads_to_the_sdk() {
    let Some(sdk) = common::sdk("cuda").filter(|_| common::has_clang()) else {
        return;
    };
    let project = Project::with(&[("a.cu", "#include <mma.h>\n__global__ void k() {}\n")]);
    for (variable, flags, status) in [
        ("CUDA_PATH", &[][..], 0),
        ("CUDA_HOME", &[], 0),
        ("CUDA_PATH", &["--no-sdk"], 2),
    ] {
        let mut command = common::wavelens();
        command.env_remove("WAVELENS_NO_SDK").env(variable, &sdk);
        command.arg("check").arg(project.path("a.cu")).args(flags);
        assert_eq!(command.output().unwrap().status.code(), Some(status));
    }
}

/// Clang takes a release that it does not know for one whose launches call another function.
#[cfg(unix)]
#[test]
fn a_launch_compiles_with_a_release_of_cuda_that_clang_does_not_know() {
    let Some(sdk) = common::sdk("cuda").filter(|_| common::has_clang()) else {
        return;
    };
    let project = Project::with(&[(
        "a.cu",
        "__global__ void k() {}\nvoid f() { k<<<1, 32>>>(); }",
    )]);
    let headers = walkdir::WalkDir::new(sdk)
        .into_iter()
        .map(|it| it.unwrap().into_path());
    for header in headers.filter(|it| it.is_file()) {
        let Some((_, name)) = header.to_str().unwrap().split_once("/include/") else {
            continue;
        };
        let link = project.path(&format!("sdk/include/{name}"));
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        if name == "cuda_runtime_api.h" {
            let text = format!(
                "#define CUDART_VERSION 12070\n#undef CUDART_VERSION\n#include {header:?}\n"
            );
            std::fs::write(link, text).unwrap();
        } else if !link.exists() {
            std::os::unix::fs::symlink(&header, link).unwrap();
        }
    }
    let ran = project.check("a.cu --cuda-path sdk");
    assert_eq!(ran.status, 0, "{}", ran.stderr);
}
