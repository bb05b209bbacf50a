target triple = "nvptx64"

%pair = type { i8, i32 }
@table = addrspace(4) constant [2 x %pair] [%pair { i8 1, i32 10 }, %pair { i8 2, i32 20 }]
@shared = internal addrspace(3) global [4 x i32] undef, align 4

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.nvvm.barrier0()
declare i32 @llvm.fshl.i32(i32, i32, i32)
declare <2 x i32> @_Z3maxDv2_jS_(<2 x i32>, <2 x i32>)

define internal %pair @row(i32 %index) {
  %at = getelementptr inbounds [2 x %pair], ptr addrspace(4) @table, i64 0, i32 %index
  %row = load %pair, ptr addrspace(4) %at
  ret %pair %row
}

; Each item sums the table up to its id, and takes the sum of the item opposite.
define ptx_kernel void @sums(ptr noundef align 4 %0) !kernel_arg_base_type !0 {
  %id = tail call range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %2
2:
  %i = phi i32 [ 0, %1 ], [ %next, %2 ]
  %sum = phi i32 [ 0, %1 ], [ %more, %2 ]
  %parity = and i32 %i, 1
  %row = call %pair @row(i32 noundef %parity)
  %term = extractvalue %pair %row, 1
  %more = add nsw i32 %sum, %term
  %next = add nuw i32 %i, 1
  %done = icmp ugt i32 %next, %id
  br i1 %done, label %3, label %2
3:
  %own = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @shared to ptr), i32 %id
  store i32 %more, ptr %own, align 4
  call void @llvm.nvvm.barrier0()
  %opposite = xor i32 %id, 3
  %theirs = getelementptr i32, ptr addrspace(3) @shared, i32 %opposite
  %value = load i32, ptr addrspace(3) %theirs
  %out = getelementptr i32, ptr %0, i32 %id
  store i32 %value, ptr %out
  ret void
}

define ptx_kernel void @bits(ptr addrspace(1) %out, i32 %x) !kernel_arg_base_type !1 {
  %low = trunc i32 %x to i3
  %half = ashr i3 %low, 1
  %signed = sext i3 %half to i32
  %first = insertelement <2 x i32> poison, i32 %signed, i64 0
  %both = shufflevector <2 x i32> %first, <2 x i32> <i32 7, i32 poison>, <2 x i32> <i32 0, i32 2>
  %larger = call <2 x i32> @_Z3maxDv2_jS_(<2 x i32> %both, <2 x i32> splat (i32 9))
  store <2 x i32> %larger, ptr addrspace(1) %out, align 4
  %equal = icmp eq <2 x i32> %larger, <i32 0, i32 9>
  %mask = bitcast <2 x i1> %equal to i2
  switch i2 %mask, label %end [
    i2 -2, label %second
  ]
second:
  %shifted = call i32 @llvm.fshl.i32(i32 %x, i32 -1, i32 4)
  %last = getelementptr i8, ptr addrspace(1) %out, i64 8
  %old = atomicrmw sub ptr addrspace(1) %last, i32 %shifted seq_cst
  br label %end
end:
  ret void
}

!0 = !{!"int*"}
!1 = !{!"int*", !"int"}
