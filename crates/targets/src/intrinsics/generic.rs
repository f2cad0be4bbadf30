//! The intrinsics that belong to no target. `cargo xtask intrinsics` checks them against LLVM.

use super::Behavior::{Call, Load, Operands, ReadRegister, Source};
use super::{Table, added, opaque, pure};
use crate::Addition;

/// `llvm.*`
pub(super) const GENERIC: Table = &[
    (opaque(ReadRegister), "read_register"),
    (
        added(ReadRegister, Addition::PerThreadStorage),
        "read_volatile_register",
    ),
    (
        added(Source, Addition::PerThreadStorage),
        "thread.pointer threadlocal.address",
    ),
    // LLVM applies its rule for address spaces only to the `load` instruction.
    (
        added(Load, Addition::PerThreadStorage),
        "masked.load masked.gather masked.expandload vp.load vp.load.ff vp.gather
         experimental.vp.strided.load matrix.column.major.load load.relative type.checked.load
         type.checked.load.relative adjust.trampoline gcread coro.done coro.subfn.addr",
    ),
    // These call other code, or return what it left.
    (
        added(Call, Addition::UnseenCode),
        "objc.* experimental.deoptimize experimental.patchpoint experimental.gc.statepoint
         experimental.gc.result coro.await.suspend.bool eh.exceptioncode eh.exceptionpointer
         eh.sjlj.setjmp",
    ),
    // Arithmetic on vectors. The `experimental` names of `vector` and `stepvector` are of older
    // releases.
    (
        pure(Operands),
        "experimental.cttz.elts experimental.get.vector.length experimental.stepvector
         experimental.vector.compress experimental.vector.deinterleave2
         experimental.vector.extract experimental.vector.extract.last.active
         experimental.vector.insert experimental.vector.interleave2 experimental.vector.match
         experimental.vector.partial.reduce.add experimental.vector.reduce.*
         experimental.vector.reverse experimental.vector.splice experimental.vp.reverse
         experimental.vp.splice get.active.lane.mask loop.dependence.raw.mask
         loop.dependence.war.mask matrix.multiply matrix.transpose stepvector
         vector.deinterleave2 vector.deinterleave3 vector.deinterleave4 vector.deinterleave5
         vector.deinterleave6 vector.deinterleave7 vector.deinterleave8 vector.extract
         vector.insert vector.interleave2 vector.interleave3 vector.interleave4
         vector.interleave5 vector.interleave6 vector.interleave7 vector.interleave8
         vector.partial.reduce.* vector.reduce.* vector.reverse vector.splice vector.splice.left
         vector.splice.right vscale",
    ),
    // Arithmetic under a mask.
    (
        pure(Operands),
        "vp.abs vp.add vp.and vp.ashr vp.bitreverse vp.bswap vp.ceil vp.copysign vp.ctlz vp.ctpop
         vp.cttz vp.cttz.elts vp.fabs vp.fadd vp.fcmp vp.fdiv vp.floor vp.fma vp.fmul vp.fmuladd
         vp.fneg vp.fpext vp.fptosi vp.fptoui vp.fptrunc vp.frem vp.fshl vp.fshr vp.fsub vp.icmp
         vp.inttoptr vp.is.fpclass vp.llrint vp.lrint vp.lshr vp.maximum vp.maxnum vp.merge
         vp.minimum vp.minnum vp.mul vp.nearbyint vp.or vp.ptrtoint vp.reduce.add vp.reduce.and
         vp.reduce.fadd vp.reduce.fmax vp.reduce.fmaximum vp.reduce.fmin vp.reduce.fminimum
         vp.reduce.fmul vp.reduce.mul vp.reduce.or vp.reduce.smax vp.reduce.smin vp.reduce.umax
         vp.reduce.umin vp.reduce.xor vp.rint vp.round vp.roundeven vp.roundtozero vp.sadd.sat
         vp.sdiv vp.select vp.sext vp.shl vp.sitofp vp.smax vp.smin vp.sqrt vp.srem vp.ssub.sat
         vp.sub vp.trunc vp.uadd.sat vp.udiv vp.uitofp vp.umax vp.umin vp.urem vp.usub.sat vp.xor
         vp.zext",
    ),
    // Arithmetic.
    (
        pure(Operands),
        "abs acos arithmetic.fence asin atan atan2 bitreverse bswap canonicalize ceil clmul
         convert.from.fp16 convert.to.fp16 copysign cos cosh ctlz ctpop cttz exp exp10 exp2
         expect expect.with.probability fabs floor fma fmuladd fptosi.sat fptoui.sat
         fptrunc.round frexp fshl fshr is.fpclass ldexp llrint llround log log10 log2 lrint
         lround maximum maximumnum maxnum minimum minimumnum minnum modf nearbyint pow powi
         ptrmask rint round roundeven sadd.sat sadd.with.overflow scmp sdiv.fix sdiv.fix.sat sin
         sincos sincospi sinh smax smin smul.fix smul.fix.sat smul.with.overflow sqrt ssa.copy
         sshl.sat ssub.sat ssub.with.overflow tan tanh trunc uadd.sat uadd.with.overflow ucmp
         udiv.fix udiv.fix.sat umax umin umul.fix umul.fix.sat umul.with.overflow ushl.sat
         usub.sat usub.with.overflow",
    ),
    // These depend on more than their operands, but on nothing that is a thread's own: the wave has
    // one clock, one floating-point mode and one stack pointer. `flt.rounds` and
    // `invariant.group.barrier` are of older releases.
    (
        opaque(Operands),
        "addressofreturnaddress alloc.token.id allow.* annotation call.preallocated.arg
         call.preallocated.setup callbr.landingpad coro.align coro.alloc coro.alloca.alloc
         coro.alloca.get coro.async.context.alloc coro.async.resume coro.begin
         coro.begin.custom.abi coro.end.results coro.frame coro.free coro.id coro.id.async
         coro.id.retcon coro.id.retcon.once coro.is_in_ramp coro.noop coro.prepare.async
         coro.prepare.retcon coro.promise coro.save coro.size coro.suspend coro.suspend.async
         coro.suspend.retcon eh.dwarf.cfa eh.recoverfp eh.sjlj.lsda eh.typeid.for
         experimental.constrained.* experimental.convergence.* experimental.gc.get.pointer.base
         experimental.gc.get.pointer.offset experimental.gc.relocate
         experimental.widenable.condition flt.rounds frameaddress get.dynamic.area.offset
         get.fpenv get.fpmode get.rounding invariant.group.barrier invariant.start is.constant
         launder.invariant.group localaddress localrecover loop.decrement loop.decrement.reg
         objectsize preserve.* protected.field.ptr ptr.annotation ptrauth.* public.type.test
         readcyclecounter readsteadycounter returnaddress sponentry stackaddress stackguard
         stacksave start.loop.iterations strip.invariant.group swift.async.context.addr
         test.set.loop.iterations test.start.loop.iterations type.test",
    ),
    // No result.
    (
        opaque(Operands),
        "asan.check.memaccess assume call.preallocated.teardown clear_cache codeview.annotation
         coro.alloca.free coro.async.context.dealloc coro.async.size.replace
         coro.await.suspend.handle coro.await.suspend.void coro.destroy coro.end coro.end.async
         coro.resume dbg.* debugtrap donothing eh.return.i32 eh.return.i64 eh.sjlj.callsite
         eh.sjlj.functioncontext eh.sjlj.longjmp eh.sjlj.setup.dispatch eh.unwind.init
         experimental.guard experimental.memset.pattern experimental.noalias.scope.decl
         experimental.patchpoint.void experimental.stackmap experimental.vector.histogram.*
         experimental.vp.strided.store fake.use gcroot gcwrite hwasan.* icall.branch.funnel
         init.trampoline instrprof.* invariant.end lifetime.end lifetime.start localescape
         masked.compressstore masked.scatter masked.store matrix.column.major.store memcpy
         memcpy.element.unordered.atomic memcpy.inline memmove memmove.element.unordered.atomic
         memset memset.element.unordered.atomic memset.inline pcmarker prefetch pseudoprobe
         reloc.none reset.fpenv reset.fpmode seh.* set.fpenv set.fpmode set.loop.iterations
         set.rounding sideeffect stackprotector stackrestore trap ubsantrap va_copy va_end
         va_start var.annotation vp.scatter vp.store write_register xray.*",
    ),
];
