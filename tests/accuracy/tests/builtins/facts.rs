//! Expressions that must hold. `V(x)` hides a value from the optimiser, so that the device computes the answer.

use std::fmt::Write;

use cruller_accuracy::run;
use cruller_runtime::NdRange;

/// One work-group, which leaves its last sub-group partly filled.
const ITEMS: usize = 37;

/// Checks each line of `facts` in every work-item, after `setup`.
fn check(setup: &str, facts: &str) {
    let facts: Vec<_> = facts.lines().map(str::trim).filter(|fact| !fact.is_empty()).collect();
    let mut source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        #define V(x) (hidden ? (typeof(x))0 : (x))
        kernel void test(global double *held) {{
            int id = get_local_id(0), hidden = held[id];
            {setup}\n"
    );
    for (number, fact) in facts.iter().enumerate() {
        writeln!(source, "held[{number} * {ITEMS} + id] = ({fact}) != 0;").unwrap();
    }
    let mut held = vec![0.0; facts.len() * ITEMS];
    run(&(source + "}"), "-cl-std=CL3.0", NdRange::new(&[ITEMS]).with_local(&[ITEMS]), &mut held).unwrap();
    let failed: Vec<_> = facts.iter().zip(held.chunks(ITEMS)).filter(|(_, items)| items.contains(&0.0)).collect();
    assert!(failed.is_empty(), "{:#?}", failed.iter().map(|(fact, _)| fact).collect::<Vec<_>>());
}

#[test]
fn integers() {
    check(
        "",
        "abs(V(INT_MIN)) == 0x80000000u
        abs_diff((char)V(-128), (char)127) == 255
        add_sat((char)V(100), (char)100) == 127 && add_sat(V(LONG_MIN), -1l) == LONG_MIN
        all(sub_sat((ushort2)(V(1), 9), (ushort2)3) == (ushort2)(0, 6))
        hadd(V(INT_MAX), INT_MAX) == INT_MAX && rhadd(V(-3), 0) == -1
        mad_sat(V(LONG_MAX), 2l, LONG_MIN) == LONG_MAX - 1 && mad_sat(V(LONG_MIN), 2l, 0l) == LONG_MIN
        mad_sat((uchar)V(16), (uchar)16, (uchar)0) == 255
        mul_hi(V(ULONG_MAX), ULONG_MAX) == ULONG_MAX - 1
        rotate((uchar)V(0x81), (uchar)9) == 3 && clz((short)V(1)) == 15 && ctz(V(0l)) == 64
        upsample((char)V(-1), (uchar)2) == -254
        bit_reverse((ushort)V(3)) == 0xc000 && bit_reverse(V(2l)) == 1l << 62 && bitfield_insert(V(-1), 0, 4, 8) == ~0xff0
        bitfield_extract_signed(V(0x70), 4, 3) == -1 && bitfield_extract_unsigned((char)V(-1), 0, 8) == 255
        dot((char4)V(-2), (uchar4)200) == -1600 && dot_acc_sat_4x8packed_uu_uint(V(~0u), 1, ~0u - 9) == ~0u",
    );
}

#[test]
fn conversions() {
    check(
        "half stored[4];",
        "convert_int_sat(V(NAN)) == 0 && convert_int_sat(V(3e9f)) == INT_MAX && convert_uint_sat(V(-1.0)) == 0
        convert_ulong_sat(V(0x1p64f)) == ULONG_MAX && convert_uchar_sat_rte(V(254.5f)) == 254
        convert_int_rtn(V(-0.5f)) == -1 && convert_int_rtp(V(0.25)) == 1
        convert_char_sat(V(ULONG_MAX)) == 127 && convert_uint_sat(V(-1)) == 0 && convert_int_sat(V(~0u)) == INT_MAX
        convert_float_rtz(V(INT_MAX)) == 0x1.fffffep30f && convert_float_rtp(V(16777217)) == 16777218.0f
        convert_float_rtn(V(-1e-300)) == -0x1p-149f && convert_float_rtz(V(1e300)) == FLT_MAX
        convert_half_rtz(V(-70000)) == -65504 && convert_half(V(1 + 0x1p-11 + 0x1p-40)) == 1 + 0x1p-10f
        vstore_half3_rtp((float3)V(1.0001f), 0, stored), vload_half(2, stored) == 1 + 0x1p-10f",
    );
}

#[test]
fn second_results_and_neighbours() {
    check(
        "float other; int n; int2 pair;",
        "frexp(V(0x1p-140f), &n) == 0.5f && n == -139
        remquo(V(-1e30f), 7.0f, &n) == -1 && n % 8 == -1
        fract(V(-1e-20f), &other) == 0x1.fffffep-1f && other == -1
        sincos(V(0.0f), &other) == 0 && other == 1
        lgamma_r((float2)(V(-0.5f), -1.5f), &pair), pair.x == -1 && pair.y == 1
        ilogb(V(0.0f)) == FP_ILOGB0 && ilogb(V(NAN)) == FP_ILOGBNAN && ilogb(V(0x1p-1074)) == -1074
        nextafter(V(0.0f), -1.0f) == -0x1p-149f && nextafter(V(INFINITY), 0.0f) == FLT_MAX
        isnan(nan(V(0u))) && maxmag(V(-2.0f), 1.0f) == -2 && minmag(V(-1.0f), 1.0f) == -1
        acospi(V(-1.0f)) == 1 && atan2pi(V(INFINITY), -INFINITY) == 0.75f && tgamma(V(6.0)) == 120
        exp10(V(2.0f)) == 100 && log10(V(1000.0)) == 3 && pow(V(3.0f), 4.0f) == 81 && cbrt(V(-27.0f)) == -3",
    );
}

#[test]
fn geometry_and_selection() {
    check(
        "",
        "length((float2)(V(0x3p100f), 0x4p100f)) == 0x5p100f && length((float2)(V(0x3p-149f), 0x4p-149f)) == 0x5p-149f
        all(normalize((double3)(V(-INFINITY), 1, 0)) == (double3)(-1, 0, 0))
        normalize((float2)(V(0x1p70f), 0x1.234566p-50f)).y == 0x1.234566p-120f
        all(normalize((float4)V(0.0f)) == 0)
        all(cross((float3)(V(1), 0, 0), (float3)(0, 1, 0)) == (float3)(0, 0, 1))
        select(1, 2, V(1)) == 2 && select((int2)1, (int2)2, (uint2)(V(1), ~0u)).x == 1
        isnan((double2)V(NAN)).y == -1 && isnormal(V(FLT_MIN / 2)) == 0 && signbit(V(-0.0f)) == 1
        all(shuffle2((char2)(1, 2), (char2)(3, 4), (uchar4)(V(7), 0, 2, 5)) == (char4)(4, 1, 3, 2))
        smoothstep(0.0f, 2.0f, V(1.0f)) == 0.5f && sign(V(NAN)) == 0 && clamp(V(NAN), 1.0f, 2.0f) == 1",
    );
}

#[test]
fn groups() {
    check(
        "uint lane = get_sub_group_local_id(), size = get_sub_group_size();",
        "work_group_reduce_add(id) == 666 && work_group_reduce_min(5.0f - id) == -31
        work_group_scan_exclusive_add(1l) == id && work_group_scan_inclusive_max(id ^ 1) == (id | 1)
        work_group_broadcast(id * 2, 36) == 72 && work_group_any(id == 20) && !work_group_all(id != 20)
        sub_group_reduce_add(1u) == size && sub_group_scan_exclusive_add(2u) == 2 * lane
        sub_group_broadcast(id, 0) == id - lane && sub_group_elect() == (lane == 0)
        sub_group_ballot_bit_count(sub_group_ballot(lane & 1)) == size / 2
        !(lane & 1) || sub_group_non_uniform_scan_exclusive_add(1) == lane / 2
        lane > 2 || sub_group_non_uniform_reduce_mul(lane + 2.0f) == 24
        id > 35 || sub_group_clustered_reduce_or(1 << lane, 4) == 15 << (lane & ~3)",
    );
}

#[test]
fn atomics_and_copies() {
    check(
        "local atomic_float sum;
        local uint largest;
        local double copy[3];
        atomic_init(&sum, 0), largest = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_add(&sum, 0.5f), atomic_max(&largest, id);
        event_t event = async_work_group_strided_copy(copy, held, 3, 2, 0);
        wait_group_events(1, &event);
        float expected = -1;",
        "atomic_load(&sum) == 18.5f && largest == 36 && copy[2] == 0
        !atomic_compare_exchange_strong(&sum, &expected, 0) && expected == 18.5f",
    );
}
