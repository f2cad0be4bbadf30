//! Known answers for inline asm.

use wavelens_llvm::Module;
use wavelens_oracle::{Fate, Launch, Program};

const NVPTX: &str = "nvptx64-nvidia-cuda";

/// How four threads end, when `$1` is 0x8000_0305, `$2` is 4, `$3` is their id, and `$4` points to
/// 7 and 8.
fn fates(triple: &str, template: &str) -> Vec<Fate> {
    let (id, constraints) = match triple {
        NVPTX => ("nvvm.read.ptx.sreg.tid.x", "=r,r,r,r,l"),
        _ => ("amdgcn.workitem.id.x", "=v,v,v,s,v"),
    };
    let text = format!(
        r#"target triple = "{triple}"
        @cells = addrspace(1) global [2 x i32] [i32 7, i32 8]
        define i32 @f() {{
          %id = call i32 @llvm.{id}()
          %r = call i32 asm "{template}", "{constraints}"(i32 -2147482875, i32 4, i32 %id, ptr addrspace(1) @cells)
          ret i32 %r
        }}"#
    );
    let module = Module::parse(&text).unwrap();
    let body = module.function("f").unwrap().body().unwrap();
    Program::new(&body).run(&Launch::new(0, 4, 100)).fates
}

fn check(triple: &str, template: &str, expected: [u32; 4]) {
    let expected = expected.map(|it| Fate::Returned(Some(it.into())));
    assert_eq!(fates(triple, template), expected, "{template}");
}

#[test]
fn ptx_in_one_thread() {
    for (template, expected) in [
        ("mad.lo.s32 $0, $2, -3, 20;", 8),
        ("mul.hi.u32 $0, $1, $2;", 2),
        ("shr.s32 $0, $1, 40;", u32::MAX),
        ("shl.b32 $0, $1, 32;", 0),
        ("min.s32 $0, $1, $2;", 0x8000_0305),
        ("rem.u32 $0, $1, $2;", 1),
        ("bfe.u32 $0, $1, 8, $2;", 3),
        ("prmt.b32 $0, $1, $2, 0xb410;", 0xff04_0305),
        ("lop3.b32 $0, 0xf0, 0xcc, 0xaa, 0x1e;", 0x1e),
        (
            "{ .reg .b32 t; add.cc.u32 t, $1, $1; addc.u32 $0, $2, 0; }",
            5,
        ),
        (
            "{ .reg .b16 a, b; mov.b32 {a, b}, $1; mov.b32 $0, {b, a}; }",
            0x0305_8000,
        ),
        (
            "{ .reg .f32 f; cvt.rn.f32.u32 f, $2; fma.rn.f32 f, f, f, 0f3FC00000; cvt.rzi.s32.f32 $0, f; }",
            17,
        ),
        (
            "{ .reg .pred p; setp.ltu.f32 p, 0f7FC00000, 0f00000000; selp.b32 $0, 1, 2, p; }",
            1,
        ),
        ("ld.global.v2.b32 {_, $0}, [$4];", 8),
        ("st.global.b32 [$4+4], $2; ld.global.b32 $0, [$4+4];", 4),
    ] {
        check(NVPTX, template, [expected; 4]);
    }
}

#[test]
fn ptx_across_threads() {
    let low = "{ .reg .pred p; setp.lt.u32 p, $3, 2; mov.b32 $0, 9;";
    for (rest, expected) in [
        ("@p ld.global.b32 $0, [$4];", [7, 7, 9, 9]),
        ("@!p atom.global.add.u32 $0, [$4], $2;", [9, 9, 7, 11]),
        ("vote.sync.ballot.b32 $0, !p, 15;", [12; 4]),
        ("@p activemask.b32 $0;", [3, 3, 9, 9]),
        ("shfl.sync.bfly.b32 $0, $3, 1, 31, 15;", [1, 0, 3, 2]),
        (
            "sub.u32 $0, $3, 1; redux.sync.max.u32 $0, $0, 15;",
            [u32::MAX; 4],
        ),
        ("sub.u32 $0, $3, 1; redux.sync.max.s32 $0, $0, 15;", [2; 4]),
        ("add.u32 $0, %laneid, %tid.x;", [0, 2, 4, 6]),
    ] {
        check(NVPTX, &format!("{low} {rest} }}"), expected);
    }
    let [stays, leaves] = [Fate::Returned(Some(9)), Fate::Killed];
    assert_eq!(
        fates(NVPTX, &format!("{low} @p exit; }}")),
        [leaves, leaves, stays, stays]
    );
}

#[test]
fn amdgpu() {
    for (template, expected) in [
        ("v_lshlrev_b32 $0, 33, $2", [8; 4]),
        ("v_ashrrev_i32_e32 $0, 28, $1", [0xffff_fff8; 4]),
        ("v_add3_u32 $0, $2, $2, 1", [9; 4]),
        ("v_mul_f32 $0, 2.0, 0.5", [0x3f80_0000; 4]),
        (
            "global_load_dword $0, $4, off offset:4\\0As_waitcnt vmcnt(0)",
            [8; 4],
        ),
        ("v_mbcnt_lo_u32_b32 $0, -1, $2", [4, 5, 6, 7]),
        // The compiler reads a scalar operand from the first lane.
        ("v_mov_b32 $0, $3", [0; 4]),
    ] {
        check("amdgcn", template, expected);
    }
}

#[test]
fn a_template_with_anything_unknown_gives_an_unknown_result() {
    for (triple, template) in [
        (NVPTX, "mov.b32 $0, 1; frobnicate.b32 $0;"),
        (NVPTX, "mov.b32 $0, 1; bra done; mov.b32 $0, 2; done:"),
        (NVPTX, "add.sat.s32 $0, $1, $1;"),
        (NVPTX, "mov.u32 $0, %clock;"),
        ("amdgcn", "v_mov_b32 $0, $2 row_shr:1"),
    ] {
        assert_eq!(
            fates(triple, template),
            [Fate::Returned(None); 4],
            "{template}"
        );
    }
}
