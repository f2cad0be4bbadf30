//! `-p BUILD`, and the `compile_commands.json` in it.

use serde_json::{Value, json};

use crate::{Project, common, line_of};

/// A barrier that is divergent with the build's macro, include folder and processor alone.
const KERNEL: &str = "#include <limit.h>
__global__ void k(int *p) {
#if defined(NARROW) && (__CUDA_ARCH__ == 860 || defined(__gfx1100__))
  if (threadIdx.x < LIMIT)
#endif
    __syncthreads();
}
";

fn built_with(name: &str, key: &str, command: Value) -> Project {
    let project = Project::with(&[
        (name, KERNEL),
        ("my inc/limit.h", "#define LIMIT 7\n"),
        ("host.cpp", "int main() {}\n"),
    ]);
    let directory = project.path("build");
    let database = json!([
        {"directory": directory, "file": format!("../{name}"), key: command},
        {"directory": directory, "file": "../host.cpp", "command": "c++ -c ../host.cpp"},
    ]);
    project.write("build/compile_commands.json", &database.to_string());
    project
}

#[test]
fn nvcc_is_read_with_its_options_file() {
    if !common::has_clang() {
        return;
    }
    let command = "/missing/bin/nvcc -forward-unknown-to-host-compiler -DNARROW \
        --options-file CMakeFiles/includes.rsp \"--generate-code=arch=compute_86,code=[sm_86]\" \
        --use_fast_math -Xcompiler=-fPIC -x cu -c ../k.cu -o k.o";
    let project = built_with("k.cu", "command", command.into());
    project.write("build/CMakeFiles/includes.rsp", "-I\"../my inc\"\r\n");
    assert_eq!(project.found("-p build --format=json"), ["k.cu:6 error"]);
    assert!(project.check("-p build").stderr.contains("only the files"));
    let named = project.check("-p build k.cu --cpu sm_70");
    assert_eq!((named.status, &*named.stderr), (0, ""));

    // A file that the build lacks gets the flags of its neighbour.
    project.write("new.cu", KERNEL);
    assert_eq!(project.check("-p build new.cu").status, 1);

    std::fs::remove_file(project.path("build/CMakeFiles/includes.rsp")).unwrap();
    let ran = project.check("-p build");
    assert!(ran.status == 2 && ran.stderr.contains("includes.rsp"));
}

#[test]
fn hipcc_and_clang_are_read() {
    if !common::has_clang() {
        return;
    }
    for (name, start) in [
        (
            "k.cpp",
            "env CCACHE_DIR=/tmp ccache hipcc --offload-arch=gfx1100",
        ),
        ("k.cc", "clang++ -x cuda --cuda-gpu-arch=sm_86"),
    ] {
        let words = start.split(' ').chain(["-D", "NARROW", "-I../my inc"]);
        let project = built_with(name, "arguments", words.collect());
        let found = project.found("-p build --format=json");
        assert_eq!(found, [format!("{name}:6 error")]);
    }
}

#[test]
fn a_system_headers_kernel_is_skipped_but_for_the_users_code_in_it() {
    if !common::has_clang() {
        return;
    }
    let library = "template <class F> __global__ void each(F f) {
        if (threadIdx.x < 7) __syncthreads();
        if (threadIdx.x < 9) f();\n}\n";
    let text = "#include <library.h>
        struct Wait { __device__ void operator()() { __syncthreads(); } };
        void launch() { each<<<1, 64>>>(Wait()); }\n";
    let project = built_with("src/k.cu", "command", "nvcc -isystem ../lib".into());
    project.write("src/k.cu", text);
    project.write("lib/library.h", library);
    // The current folder is the project.
    let ran = project.check_in("src", "-p ../build --format=json");
    assert_eq!(Vec::from_iter(ran.findings().iter().map(line_of)), [2]);
    assert_eq!(ran.json()["operations"]["total"], 1);
    assert_eq!(ran.json()["skipped"][0]["reason"], "a vendor's own kernels");
    let ran = project.check("-p build --format=json");
    assert_eq!(
        (ran.findings().len(), &ran.json()["skipped"]),
        (2, &json!([]))
    );
}

#[test]
fn a_command_loads_runs_and_writes_nothing() {
    if !common::has_clang() {
        return;
    }
    let command = "./compiler -x cuda '-I../my inc' -fplugin=p.so -fpass-plugin=p.so -Xclang -load \
        -Xclang p.so -MD -MF deps -save-temps -ftime-trace -o k.o --config=c.cfg @more.rsp";
    let project = built_with("k.cu", "command", command.into());
    project.write("build/more.rsp", "-fplugin=p.so -MJ entry.json");
    let count = |folder| project.path(folder).read_dir().unwrap().count();
    let before = [".", "build"].map(count);
    // Clang would fail on a plug-in or a configuration that does not exist.
    let ran = project.check("-p build");
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    assert_eq!([".", "build"].map(count), before);
}

#[test]
fn a_build_that_gives_nothing_to_check_is_an_error() {
    let project = Project::with(&[("build/other", "")]);
    let complains = |complaint: &str| {
        let ran = project.check("-p build");
        assert!(ran.stderr.contains(complaint), "{}", ran.stderr);
        assert_eq!(ran.status, 2);
    };
    complains("CMAKE_EXPORT_COMPILE_COMMANDS");
    project.write("build/compile_commands.json", "[\n{\"file\": 1}]");
    complains("line 2");
    project.write("build/compile_commands.json", "[]");
    complains("compiles no CUDA, HIP or OpenCL");
}

const NARROW: &str = "nvcc -DNARROW '-I../my inc' -arch=sm_86 -c ../k.cu";

#[test]
fn a_run_that_takes_none_of_the_build_is_an_error() {
    let project = built_with("k.cu", "command", NARROW.into());
    project.write("wavelens.toml", "exclude = ['*.cu']");
    let ran = project.check("-p build");
    assert!(
        ran.status == 2 && ran.stderr.contains("leaves out all"),
        "{}",
        ran.stderr
    );
}

#[test]
fn the_build_of_another_checkout_is_reported() {
    if !common::has_clang() {
        return;
    }
    let project = built_with("k.cu", "command", NARROW.into());
    project.write("other/k.cu", "__global__ void k() {}");
    let complains =
        || (project.check("-p build other").stdout).contains("no GPU code of this checkout");
    assert!(!complains());
    project.write("other/wavelens.toml", "");
    assert!(complains());
}

#[test]
fn each_project_in_a_folder_has_its_own_build() {
    if !common::has_clang() {
        return;
    }
    let project = built_with("gpu/k.cu", "command", NARROW.into());
    project.write("gpu/wavelens.toml", "build = '../build'");
    assert_eq!(project.found(". --format=json"), ["./gpu/k.cu:6 error"]);

    // One that names none has that of the project around it.
    project.write("gpu/wavelens.toml", "");
    project.write("wavelens.toml", "build = 'build'");
    assert_eq!(project.found("gpu --format=json"), ["gpu/k.cu:6 error"]);

    // One that has not been configured matters only to its own sources.
    project.write("vendor/wavelens.toml", "build = 'out'");
    let complains = || {
        project
            .check(".")
            .stdout
            .contains("cannot read vendor/out/compile_commands.json")
    };
    assert!(!complains());
    project.write("vendor/k.cu", "__global__ void k() {}");
    assert!(complains());
}
