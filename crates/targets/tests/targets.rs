//! Each rule of the targets, with a case on either side of its boundary.

use wavelens_core::Rule::{self, AlwaysUniform, NeverUniform, Operands};
use wavelens_targets::{
    Addition, Arch, ArgumentAttributes, AsmType, CallingConvention, Dimension, FunctionAttributes,
    Subtarget, Target,
};

fn target(triple: &str) -> Target {
    Target::from_triple(triple).unwrap()
}

fn plain(target: &Target) -> Subtarget {
    target.for_function(&FunctionAttributes::default())
}

fn with(target: &Target, set: impl FnOnce(&mut FunctionAttributes<'static>)) -> Subtarget {
    let mut attributes = FunctionAttributes::default();
    set(&mut attributes);
    target.for_function(&attributes)
}

fn shaped(cpu: &str, size: [u32; 3]) -> Subtarget {
    with(&target("amdgcn").with_cpu(cpu), |it| {
        it.required_group_size = Some(size)
    })
}

fn intrinsic_rule(target: &Target, name: &str) -> Rule {
    plain(target).intrinsic_rule(target.intrinsic(name).unwrap())
}

#[test]
fn triples() {
    for (triple, arch) in [
        ("amdgcn-amd-amdhsa", Some(Arch::Amdgcn)),
        ("amdgpu--", Some(Arch::Amdgcn)),
        ("amdgpu9.0a-amd-amdhsa", Some(Arch::Amdgcn)),
        ("r600--", Some(Arch::R600)),
        ("nvptx", Some(Arch::Nvptx)),
        ("nvptx64-nvidia-cuda", Some(Arch::Nvptx)),
        ("amdgpux", None),
        ("amdgpu9.000", None),
        ("x86_64-amdgcn", None),
        ("", None),
    ] {
        assert_eq!(
            Target::from_triple(triple).map(|it| it.arch()),
            arch,
            "{triple}"
        );
    }
    assert_eq!(target("amdgpu9.08"), target("amdgcn").with_cpu("gfx908"));
    assert_eq!(
        target("amdgpu10.3"),
        target("amdgcn").with_cpu("gfx10-3-generic")
    );
    assert_eq!(
        target("amdgpu12.00").with_cpu(""),
        target("amdgcn").with_cpu("gfx1200")
    );
}

#[test]
fn wave_size_follows_the_processor_then_the_features() {
    let navi = target("amdgcn").with_cpu("gfx1030");
    assert_eq!(plain(&navi).wave_size(), 32);
    assert_eq!(plain(&target("amdgcn").with_cpu("gfx9999")).wave_size(), 64);
    assert_eq!(with(&navi, |it| it.cpu = Some("gfx900")).wave_size(), 64);
    for (features, size) in [
        ("+dpp,+wavefrontsize64", 64),
        ("+wavefrontsize64,+wavefrontsize32", 64),
        ("+wavefrontsize64,-wavefrontsize64", 32),
        ("+not-wavefrontsize64", 32),
    ] {
        assert_eq!(
            with(&navi, |it| it.features = features).wave_size(),
            size,
            "{features}"
        );
    }
    let overridden = navi.with_features("-wavefrontsize64");
    assert_eq!(
        with(&overridden, |it| it.features = "+wavefrontsize64").wave_size(),
        32
    );
}

#[test]
fn single_lane() {
    let amdgcn = target("amdgcn");
    for (range, expected) in [
        ("1,1", true),
        (" 1, 0x1", true),
        ("1,2", false),
        ("1,10", false),
        ("0,1", false),
        ("1", false),
    ] {
        let function = with(&amdgcn, |it| it.flat_group_size = Some(range));
        assert_eq!(function.is_single_lane(), expected, "{range}");
    }
    assert!(shaped("", [1, 1, 1]).is_single_lane());
    assert!(!shaped("", [1, 1, 2]).is_single_lane());
    let contradictory = with(&amdgcn, |it| {
        it.flat_group_size = Some("1,1");
        it.required_group_size = Some([64, 1, 1]);
    });
    assert!(!contradictory.is_single_lane());
    assert!(
        !with(&target("nvptx64"), |it| it.required_group_size =
            Some([1, 1, 1]))
        .is_single_lane()
    );
}

/// Lays out the waves of many shapes, and looks for a claim that one of them refutes.
#[test]
fn claims_about_ids_hold_in_every_wave() {
    let mut claims = 0;
    for cpu in ["gfx900", "gfx1030"] {
        for (x, [y, z]) in
            (1..=256).flat_map(|x| [[1, 1], [2, 1], [1, 2], [3, 2]].map(|rest| (x, rest)))
        {
            let function = shaped(cpu, [x, y, z]);
            let mut holds = |id: &dyn Fn(u32) -> u32| {
                claims += 1;
                let first_lane = |thread| thread - thread % function.wave_size();
                (0..x * y * z).all(|thread| id(thread) == id(first_lane(thread)))
            };
            if let Some(bits) = function.varying_bits_of_workitem_id_x() {
                assert!(holds(&|thread| (thread % x) >> bits), "{function:?}");
            }
            if function.workitem_id_rule(Dimension::Y) == Operands {
                assert!(holds(&|thread| thread / x % y), "{function:?}");
            }
            if function.workitem_id_rule(Dimension::Z) == Operands {
                assert!(holds(&|thread| thread / x / y), "{function:?}");
            }
        }
    }
    assert!(claims > 2000);
    assert_eq!(
        shaped("gfx1030", [32, 2, 2]).workitem_id_rule(Dimension::Y),
        Operands
    );
    assert_eq!(
        shaped("gfx900", [32, 2, 2]).workitem_id_rule(Dimension::Y),
        NeverUniform
    );
}

#[test]
fn arguments() {
    let rule = |triple, convention, inreg, byval| {
        let mut argument = ArgumentAttributes::default();
        (argument.inreg, argument.byval) = (inreg, byval);
        plain(&target(triple)).argument_rule(CallingConvention::from_name(convention), argument)
    };
    assert_eq!(rule("amdgcn", "spir_kernel", false, false), Operands);
    assert_eq!(rule("amdgcn", "ptx_kernel", false, false), NeverUniform);
    assert_eq!(rule("amdgcn", "amdgpu_ps", false, false), NeverUniform);
    assert_eq!(rule("amdgcn", "amdgpu_ps", false, true), Operands);
    assert_eq!(rule("amdgcn", "fastcc", false, true), NeverUniform);
    assert_eq!(rule("amdgcn", "fastcc", true, false), Operands);
    assert_eq!(rule("nvptx64", "ptx_kernel", false, false), Operands);
    assert_eq!(rule("nvptx64", "spir_kernel", true, false), NeverUniform);
}

#[test]
fn memory() {
    let [amdgcn, nvptx] = ["amdgcn", "nvptx64"].map(|triple| plain(&target(triple)));
    let sources = |function: Subtarget| -> Vec<u32> {
        (0..200)
            .filter(|&space| function.load_rule(space) == NeverUniform)
            .collect()
    };
    assert_eq!(sources(amdgcn), [0, 5, 13]);
    assert_eq!(sources(nvptx), [0, 5]);

    let newer = plain(&target("amdgcn").with_cpu("gfx1250"));
    assert_eq!(amdgcn.address_space_cast_rule(5, 0), Operands);
    assert_eq!(newer.address_space_cast_rule(5, 0), NeverUniform);
    assert_eq!(newer.address_space_cast_rule(3, 0), Operands);
    assert_eq!(newer.address_space_cast_rule(0, 5), Operands);
}

#[test]
fn registers() {
    let function = plain(&target("amdgcn"));
    assert_eq!(function.read_register_rule("vcc_lo", false), Operands);
    assert_eq!(function.read_register_rule("vcc", true), NeverUniform);
    assert_eq!(function.read_register_rule("v0", false), NeverUniform);
    assert_eq!(function.read_register_rule("a7", false), NeverUniform);
}

#[test]
fn intrinsics_match_by_longest_prefix() {
    let amdgcn = target("amdgcn");
    assert_eq!(amdgcn.intrinsic("readfirstlane"), None);
    for (name, rule) in [
        ("llvm.amdgcn.if.i64", NeverUniform),
        ("llvm.amdgcn.if.break.i64", AlwaysUniform),
        ("llvm.amdgcn.readfirstlane", AlwaysUniform),
        ("llvm.amdgcn.readfirstlane.p1i8", AlwaysUniform),
        ("llvm.amdgcn.readfirstlane.future", NeverUniform),
        ("llvm.amdgcn.image.load.2d.sl_v4f32i32s.i32", Operands),
        ("llvm.amdgcn.cvt.scalef32.f32.fp8", Operands),
        ("llvm.amdgcn.cvt.scale.pk8.f32.fp8", NeverUniform),
        (
            "llvm.amdgcn.raw.buffer.atomic.sub.clamp.u32.i32",
            NeverUniform,
        ),
        ("llvm.amdgcn.atomic.inc.i32.p3i32", NeverUniform),
        ("llvm.ssa.copy.s_struct.a.bs", Operands),
        ("llvm.fmuladd.v4f32", Operands),
        ("llvm.nvvm.read.ptx.sreg.tid.x", NeverUniform),
        ("llvm.é.é", NeverUniform),
        ("llvm.", NeverUniform),
    ] {
        assert_eq!(intrinsic_rule(&amdgcn, name), rule, "{name}");
    }
    let unknown = amdgcn.intrinsic("llvm.amdgcn.future").unwrap();
    assert_eq!(unknown.addition(), Some(Addition::UnknownIntrinsic));
    assert_eq!(
        intrinsic_rule(&target("r600"), "llvm.r600.read.tidig.x"),
        NeverUniform
    );
    assert_eq!(
        intrinsic_rule(&target("r600"), "llvm.r600.read.tgid.x"),
        Operands
    );
    assert_eq!(
        intrinsic_rule(&target("nvptx"), "llvm.fmuladd.f32"),
        NeverUniform
    );
    assert_eq!(
        intrinsic_rule(&target("nvptx"), "llvm.nvvm.bitcast.f2i"),
        Operands
    );
}

#[test]
fn bpermute_is_a_source_where_halves_may_permute_apart() {
    for (cpu, features, rule) in [
        ("gfx900", "", Operands),
        ("gfx1100", "", Operands),
        ("gfx1100", "+wavefrontsize64", NeverUniform),
        ("gfx1200", "+wavefrontsize64", Operands),
        ("", "", NeverUniform),
    ] {
        let target = target("amdgcn").with_cpu(cpu).with_features(features);
        assert_eq!(
            intrinsic_rule(&target, "llvm.amdgcn.ds.bpermute"),
            rule,
            "{cpu} {features}"
        );
    }
}

#[test]
fn purity() {
    for (triple, name, is_pure) in [
        ("amdgcn", "llvm.smin.i32", true),
        ("amdgcn", "llvm.amdgcn.rcp.f32", true),
        ("amdgcn", "llvm.amdgcn.wave.reduce.add.i32", false),
        ("amdgcn", "llvm.amdgcn.s.buffer.load.i32", false),
        ("amdgcn", "llvm.amdgcn.interp.inreg.p10", false),
        ("amdgcn", "llvm.readcyclecounter", false),
        ("amdgcn", "llvm.experimental.constrained.fadd.f32", false),
        ("nvptx", "llvm.smin.i32", true),
        ("nvptx", "llvm.nvvm.fma.rn.f", true),
        ("nvptx", "llvm.nvvm.read.ptx.sreg.clock", false),
    ] {
        assert_eq!(
            target(triple).intrinsic(name).unwrap().is_pure(),
            is_pure,
            "{name}"
        );
    }
}

#[test]
fn asm_outputs() {
    use AsmType::{Number, Vector};
    let function = plain(&target("amdgcn"));
    for (constraints, ty, is_uniform) in [
        ("=&s,v,~{v0}", Number(32), true),
        ("=v,s", Number(32), false),
        ("=sv", Number(32), true),
        ("=vs", Number(32), false),
        ("=sm", Number(32), false),
        ("=s|v", Number(32), false),
        ("=s,=*m", Number(32), false),
        ("=s", Number(1), false),
        (
            "=s",
            Vector {
                length: 3,
                bits: 32,
            },
            true,
        ),
        (
            "=s",
            Vector {
                length: u32::MAX,
                bits: 32,
            },
            false,
        ),
        ("={vcc}", Number(64), true),
        ("={vcc}", Number(1), false),
        ("={scc}", Number(1), true),
        ("={s105}", Number(32), true),
        ("={s106}", Number(32), false),
        ("={v0}", Number(32), false),
        ("={s[2:3]}", Number(64), true),
        ("={s[1:2]}", Number(64), false),
        ("={s[3:2]}", Number(64), false),
        ("={s[2:3]}", Number(32), false),
    ] {
        let expected = if is_uniform {
            AlwaysUniform
        } else {
            NeverUniform
        };
        assert_eq!(
            function.asm_rule(constraints, &[ty]),
            expected,
            "{constraints} {ty:?}"
        );
    }
    assert_eq!(
        plain(&target("nvptx")).asm_rule("=r", &[Number(32)]),
        NeverUniform
    );

    let fields = |constraints| {
        [0, 1, 2].map(|field| function.asm_field_rule(constraints, field, &[Number(32); 2]))
    };
    assert_eq!(fields("=s,=v"), [AlwaysUniform, NeverUniform, NeverUniform]);
    assert_eq!(
        fields("=v,=s,=*m"),
        [NeverUniform, AlwaysUniform, NeverUniform]
    );
    assert_eq!(fields("=*m,=s,=v"), [NeverUniform; 3]);
}
