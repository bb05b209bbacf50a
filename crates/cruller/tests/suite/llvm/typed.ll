target triple = "ptx32--"

declare ptx_device i32 @__gen_ocl_get_global_id0() nounwind readnone

define void @halve(float* %data) nounwind {
  %1 = alloca float*, align 4
  store float* %data, float** %1, align 4
  %2 = call ptx_device i32 @__gen_ocl_get_global_id0()
  %3 = load float** %1, align 4
  %4 = getelementptr inbounds float* %3, i32 %2
  %5 = load float* %4, align 4
  %6 = fcmp ult float %5, 0.000000e+00
  br i1 %6, label %9, label %7

; <label>:7
  %8 = fmul float %5, 0x3FE0000000000000
  br label %9

; <label>:9
  %10 = phi float [ %8, %7 ], [ -1.000000e+00, %0 ]
  store float %10, float* %4, align 4
  ret void
}

!opencl.kernels = !{!0}
!0 = metadata !{void (float*)* @halve}
