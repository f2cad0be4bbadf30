target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @built_ins() { ; geometry: 32 ?,?,? whole 1024
  call i32 @llvm.nvvm.read.ptx.sreg.tid.y() ; built-in: LocalId(1)
  call i32 @llvm.nvvm.read.ptx.sreg.tid.w() ; built-in: -
  call i32 @llvm.nvvm.read.ptx.sreg.ntid.x() ; built-in: GroupSize(0)
  call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z() ; built-in: GroupId(2)
  call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x() ; built-in: NumGroups(0)
  call i32 @llvm.nvvm.read.ptx.sreg.laneid() ; built-in: Lane
  call i32 @llvm.nvvm.read.ptx.sreg.lanemask.lt() ; built-in: LanesBelow
  call i32 @llvm.nvvm.read.ptx.sreg.lanemask.le() ; built-in: -
  call i32 @llvm.nvvm.read.ptx.sreg.warpsize() ; built-in: SubgroupSize
  call i32 @llvm.nvvm.read.ptx.sreg.warpid() ; built-in: -
  call i32 asm "mov.u32 $0, %laneid;", "=r"() ; built-in: Lane
  call i32 asm "mov.u32 $0, %lanemask_lt;", "=r"() ; built-in: LanesBelow
  call i32 asm "mov.u32 $0, %tid.x;", "=r"() ; built-in: LocalId(0)
  call i32 asm "@p mov.u32 $0, %laneid;", "=r"() ; built-in: -
  call i32 asm "mov.u32 $0, %laneid;add.u32 $0, $0, 1;", "=r"() ; built-in: -
  call i64 @_Z12get_local_idj(i32 0) ; built-in: -
  ret void
}

define ptx_kernel void @lanes(i32 %m, i32 %x, i1 %c) "nvvm.reqntid"="32,4" { ; geometry: 32 32,4,1 whole 128
  call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 %m, i32 %x, i32 1, i32 31) ; lanes: Xor 1 clamp 31 of %x among %m
  call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 3, i32 %x, i32 %m, i32 31) ; lanes: Index %m clamp 31 of %x among 3
  call i32 @llvm.nvvm.shfl.up.i32(i32 %x, i32 2, i32 0) ; lanes: Up 2 clamp 0 of %x
  call {i32, i1} @llvm.nvvm.shfl.sync.down.i32p(i32 %m, i32 %x, i32 1, i32 31) ; lanes: -
  call i32 @llvm.nvvm.vote.ballot.sync(i32 %m, i1 %c) ; lanes: Ballot of %c among %m
  call i1 @llvm.nvvm.vote.any.sync(i32 %m, i1 %c) ; lanes: Any of %c among %m
  call i1 @llvm.nvvm.vote.all(i1 %c) ; lanes: All of %c
  call i32 @llvm.nvvm.activemask() ; lanes: Ballot of 1
  call i32 @llvm.nvvm.redux.sync.add(i32 %x, i32 %m) ; lanes: Reduce of %x among %m
  call i32 @llvm.nvvm.match.any.sync.i32(i32 %m, i32 %x) ; lanes: -
  call i32 asm "activemask.b32 $0;", "=r"() ; lanes: Ballot of 1
  call i32 asm "shfl.sync.down.b32 $0, $1, 4, 31, $2;", "=r,r,r"(i32 %x, i32 %m) ; lanes: Down 4 clamp 31 of %x among %m
  call i32 asm "shfl.sync.down.b32 $0|p, $1, 4, 31, $2;", "=r,r,r"(i32 %x, i32 %m) ; lanes: -
  call i32 asm "vote.sync.ballot.b32 $0, !$1, $2;", "=r,b,r"(i1 %c, i32 %m) ; lanes: -
  call void asm sideeffect "trap;", ""() ; assertion: Fails
  call void asm sideeffect "@p trap;", ""() ; assertion: -
  ret void
}

define ptx_kernel void @bounded() "nvvm.maxntid"="16,8" { ; geometry: 32 ?,?,? whole 128
  call void @called_with_bound()
  call void @called_with_shape()
  ret void
}

define ptx_kernel void @called_with_bound() "nvvm.maxntid"="32" { ; geometry: 32 ?,?,? whole 1024
  ret void
}

define ptx_kernel void @called_with_shape() "nvvm.reqntid"="32" { ; geometry: 32 ?,?,? whole 1024
  ret void
}

declare i64 @_Z12get_local_idj(i32)
