//! The intrinsics of AMD's GPUs. `cargo xtask intrinsics` checks them against LLVM.

use super::Behavior::{
    AddressSpaceCast, AlwaysUniform, BackwardPermute, FlagAndMask, Load, Operands, Source,
    WorkitemId,
};
use super::{Table, added, opaque, pure};
use crate::{Addition, Dimension};

/// `llvm.amdgcn.*`
pub(super) const AMDGCN: Table = &[
    (opaque(WorkitemId(Dimension::X)), "workitem.id.x"),
    (opaque(WorkitemId(Dimension::Y)), "workitem.id.y"),
    (opaque(WorkitemId(Dimension::Z)), "workitem.id.z"),
    (opaque(FlagAndMask), "if else"),
    (opaque(AddressSpaceCast), "addrspacecast.nonnull"),
    (
        added(BackwardPermute, Addition::LaneDependent),
        "ds.bpermute",
    ),
    // Atomics that LLVM overlooks. The traversal stacks are read and written in one step.
    (
        added(Source, Addition::Atomic),
        "cooperative.atomic.load.* ds.atomic.barrier.arrive.rtn.b64 ds.add.gs.reg.rtn
         ds.sub.gs.reg.rtn ds.bvh.stack.* raw.buffer.atomic.sub.clamp.u32
         raw.ptr.buffer.atomic.sub.clamp.u32 struct.buffer.atomic.sub.clamp.u32
         struct.ptr.buffer.atomic.sub.clamp.u32 raw.atomic.buffer.load raw.ptr.atomic.buffer.load
         struct.atomic.buffer.load struct.ptr.atomic.buffer.load",
    ),
    // `ds.permute` with one address gives its data to one lane, and zero to the rest. `cvt.scale`
    // can take another byte of the scale in each half of the wave.
    (
        added(Source, Addition::LaneDependent),
        "ds.permute cvt.scale.*",
    ),
    // A flat address may be private.
    (
        added(Load, Addition::PerThreadStorage),
        "flat.load.monitor.*",
    ),
    // Atomics.
    (
        opaque(Source),
        "ds.ordered.add ds.ordered.swap flat.atomic.* global.atomic.* image.atomic.*
         raw.buffer.atomic.* raw.ptr.buffer.atomic.* struct.buffer.atomic.*
         struct.ptr.buffer.atomic.*",
    ),
    // Atomics of older releases, which LLVM 22 reads as `atomicrmw`.
    (
        opaque(Source),
        "atomic.inc atomic.dec atomic.cond.sub.u32 ds.fadd ds.fmin ds.fmax",
    ),
    // Atomics of older releases, which LLVM 22 does not know.
    (
        added(Source, Addition::Atomic),
        "buffer.atomic.* global.atomic.csub",
    ),
    // Matrix operations and transposing loads: each lane holds another part of the matrix.
    (
        opaque(Source),
        "mfma.* smfmac.* wmma.* swmmac.* ds.load.tr4.b64 ds.load.tr6.b96 ds.load.tr8.b64
         ds.load.tr16.b128 ds.read.tr4.b64 ds.read.tr6.b96 ds.read.tr8.b64 ds.read.tr16.b64
         global.load.tr.* global.load.tr4.b64 global.load.tr6.b96",
    ),
    // The lane's number, its state, its inputs, and moves between lanes.
    (
        opaque(Source),
        "call.whole.wave dead ds.swizzle init.whole.wave interp.mov interp.p1 interp.p1.f16
         interp.p2 interp.p2.f16 inverse.ballot lds.direct.load lds.param.load live.mask loop
         mbcnt.hi mbcnt.lo mov.dpp mov.dpp8 permlane.bcast permlane.down permlane.idx.gen
         permlane.up permlane.xor permlane16 permlane16.swap permlane16.var permlane32.swap
         permlanex16 permlanex16.var ps.live update.dpp writelane",
    ),
    // The result lands in a scalar register.
    (
        opaque(AlwaysUniform),
        "ballot cluster.workgroup.flat.id cluster.workgroup.id.x cluster.workgroup.id.y
         cluster.workgroup.id.z cluster.workgroup.max.flat.id cluster.workgroup.max.id.x
         cluster.workgroup.max.id.y cluster.workgroup.max.id.z fcmp icmp if.break readfirstlane
         readlane s.getpc s.getreg s.memrealtime s.memtime workgroup.id.x workgroup.id.y
         workgroup.id.z",
    ),
    // Loads from memory that the wave shares. The last three are of older releases.
    (
        opaque(Operands),
        "image.load.* image.msaa.load.* image.sample.* image.gather4.* image.getlod.*
         image.getresinfo.* image.bvh.intersect.ray image.bvh.dual.intersect.ray
         image.bvh8.intersect.ray cluster.load.b32 cluster.load.b64 cluster.load.b128
         global.load.monitor.* s.buffer.load raw.buffer.load raw.buffer.load.format
         raw.tbuffer.load raw.ptr.buffer.load raw.ptr.buffer.load.format raw.ptr.tbuffer.load
         struct.buffer.load struct.buffer.load.format struct.tbuffer.load struct.ptr.buffer.load
         struct.ptr.buffer.load.format struct.ptr.tbuffer.load buffer.load buffer.load.format
         tbuffer.load",
    ),
    // These see other lanes or changing state, but give all active lanes one answer for one
    // question. `ds.append` and `ds.consume` act once for the whole wave.
    (
        opaque(Operands),
        "ds.append ds.bpermute.fi.b32 ds.consume interp.inreg.p10 interp.inreg.p10.f16
         interp.inreg.p2 interp.inreg.p2.f16 interp.p10.rtz.f16 interp.p2.rtz.f16 permlane64
         pops.exiting.wave.id s.barrier.signal.isfirst s.bitreplicate s.get.barrier.state
         s.get.named.barrier.state s.get.waveid.in.workgroup s.quadmask s.sendmsg.rtn s.wqm
         set.inactive set.inactive.chain.arg softwqm strict.wqm strict.wwm wave.reduce.add
         wave.reduce.and wave.reduce.fadd wave.reduce.fmax wave.reduce.fmin wave.reduce.fsub
         wave.reduce.max wave.reduce.min wave.reduce.or wave.reduce.sub wave.reduce.umax
         wave.reduce.umin wave.reduce.xor wave.shuffle wqm wqm.vote wwm",
    ),
    // Fixed for the life of a wave. One that differs between waves needs a row in `effects` too.
    (
        pure(Operands),
        "cluster.id.x cluster.id.y cluster.id.z dispatch.id dispatch.ptr groupstaticsize
         implicit.buffer.ptr implicitarg.ptr kernarg.segment.ptr lds.kernel.id queue.ptr
         reloc.constant wave.id wavefrontsize",
    ),
    // Conversions.
    (
        pure(Operands),
        "cvt.f16.bf8 cvt.f16.fp8 cvt.f32.bf8 cvt.f32.fp8 cvt.f32.fp8.e5m3 cvt.off.f32.i4
         cvt.pk.bf8.f16 cvt.pk.bf8.f32 cvt.pk.f16.bf8 cvt.pk.f16.fp8 cvt.pk.f32.bf8
         cvt.pk.f32.fp8 cvt.pk.fp8.f16 cvt.pk.fp8.f32 cvt.pk.fp8.f32.e5m3 cvt.pk.i16 cvt.pk.u16
         cvt.pk.u8.f32 cvt.pknorm.i16 cvt.pknorm.u16 cvt.pkrtz cvt.scalef32.* cvt.sr.bf16.f32
         cvt.sr.bf8.f16 cvt.sr.bf8.f32 cvt.sr.f16.f32 cvt.sr.fp8.f16 cvt.sr.fp8.f32
         cvt.sr.fp8.f32.e5m3 cvt.sr.pk.bf16.f32 cvt.sr.pk.f16.f32",
    ),
    // Arithmetic. `ldexp` is of older releases.
    (
        pure(Operands),
        "add.max.i32 add.max.u32 add.min.i32 add.min.u32 alignbyte ashr.pk.i8.i32 ashr.pk.u8.i32
         bitop3 class cos cubeid cubema cubesc cubetc div.fixup div.fmas div.scale
         dot4.f32.bf8.bf8 dot4.f32.bf8.fp8 dot4.f32.fp8.bf8 dot4.f32.fp8.fp8 exp2 fdiv.fast fdot2
         fdot2.bf16.bf16 fdot2.f16.f16 fdot2.f32.bf16 fdot2c.f32.bf16 fma.legacy fmad.ftz fmed3
         fmul.legacy fract frexp.exp frexp.mant is.private is.shared ldexp lerp log log.clamp
         make.buffer.rsrc mqsad.pk.u16.u8 mqsad.u32.u8 msad.u8 mul.i24 mul.u24 mulhi.i24
         mulhi.u24 perm perm.pk16.b4.u4 perm.pk16.b6.u4 perm.pk16.b8.u4 pk.add.max.i16
         pk.add.max.u16 pk.add.min.i16 pk.add.min.u16 prng.b32 qsad.pk.u16.u8 rcp rcp.legacy rsq
         rsq.clamp rsq.legacy sad.hi.u8 sad.u16 sad.u8 sat.pk4.i4.i8 sat.pk4.u4.u8 sbfe sdot2
         sdot4 sdot8 sffbh sin sqrt sudot4 sudot8 tanh trig.preop ubfe udot2 udot4 udot8",
    ),
    // No result.
    (
        opaque(Operands),
        "buffer.store buffer.store.format buffer.wbinvl1 buffer.wbinvl1.sc buffer.wbinvl1.vol
         cluster.load.async.* cooperative.atomic.store.* cs.chain
         ds.atomic.async.barrier.arrive.b64 ds.gws.* end.cf endpgm exp exp.compr exp.row
         flat.prefetch global.load.async.* global.load.lds global.prefetch global.store.async.*
         iglp.opt image.store.* init.exec init.exec.from.input kill load.to.lds
         raw.buffer.load.lds raw.buffer.store raw.buffer.store.format raw.ptr.buffer.load.lds
         raw.ptr.buffer.store raw.ptr.buffer.store.format raw.ptr.tbuffer.store raw.tbuffer.store
         s.barrier s.barrier.init s.barrier.join s.barrier.leave s.barrier.signal
         s.barrier.signal.var s.barrier.wait s.buffer.prefetch.data s.cluster.barrier
         s.dcache.inv s.dcache.inv.vol s.dcache.wb s.dcache.wb.vol s.decperflevel s.incperflevel
         s.monitor.sleep s.nop s.prefetch.data s.sendmsg s.sendmsghalt s.sethalt s.setprio
         s.setprio.inc.wg s.setreg s.sleep s.sleep.var s.ttracedata s.ttracedata.imm s.wait.*
         s.waitcnt s.wakeup.barrier sched.barrier sched.group.barrier struct.buffer.load.lds
         struct.buffer.store struct.buffer.store.format struct.ptr.buffer.load.lds
         struct.ptr.buffer.store struct.ptr.buffer.store.format struct.ptr.tbuffer.store
         struct.tbuffer.store tbuffer.store tensor.load.to.lds tensor.load.to.lds.d2
         tensor.store.from.lds tensor.store.from.lds.d2 unreachable wave.barrier wqm.demote",
    ),
];

/// `llvm.r600.*`
pub(super) const R600: Table = &[
    (opaque(Source), "read.tidig.x read.tidig.y read.tidig.z"),
    // Arithmetic, and values that are fixed for the life of a wave.
    (
        pure(Operands),
        "cube dot4 implicitarg.ptr read.global.size.x read.global.size.y read.global.size.z
         read.local.size.x read.local.size.y read.local.size.z read.ngroups.x read.ngroups.y
         read.ngroups.z read.tgid.x read.tgid.y read.tgid.z recipsqrt.clamped recipsqrt.ieee",
    ),
    // Textures, derivatives, and those with no result.
    (
        opaque(Operands),
        "ddx ddy group.barrier kill rat.store.typed store.stream.output store.swizzle tex texc
         txb txbc txf txl txlc txq",
    ),
];
