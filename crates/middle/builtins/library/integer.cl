// Integer functions.

@each T = signed, N = width

$U$N abs($T$N x) = iabs;

$T$N add_sat($T$N a, $T$N b) {
    $T$N sum = a + b, limit = a >> ($BITS - 1) ^ ($T)$MAX;
    return ((sum ^ a) & (sum ^ b)) < ($T)0 ? limit : sum;
}

$T$N sub_sat($T$N a, $T$N b) {
    $T$N difference = a - b, limit = a >> ($BITS - 1) ^ ($T)$MAX;
    return ((a ^ b) & (a ^ difference)) < ($T)0 ? limit : difference;
}

@each T = unsigned, N = width

$T$N abs($T$N x) { return x; }

$T$N add_sat($T$N a, $T$N b) { return min(a, ($T$N)~b) + b; }

$T$N sub_sat($T$N a, $T$N b) { return max(a, b) - b; }

@each T = integer, N = width

$T$N min($T$N a, $T$N b) = $SIGNmin;

$T$N max($T$N a, $T$N b) = $SIGNmax;

$T$N mul_hi($T$N a, $T$N b) = $SIGNmul_high;

$T$N rotate($T$N x, $T$N count) = rotl;

$T$N clz($T$N x) = clz;

$T$N ctz($T$N x) = ctz;

$T$N popcount($T$N x) = popcount;

$U$N abs_diff($T$N a, $T$N b) { return as_$U$N(max(a, b)) - as_$U$N(min(a, b)); }

$T$N hadd($T$N a, $T$N b) { return (a & b) + ((a ^ b) >> 1); }

$T$N rhadd($T$N a, $T$N b) { return (a | b) - ((a ^ b) >> 1); }

$T$N mad_hi($T$N a, $T$N b, $T$N c) { return mul_hi(a, b) + c; }

@each T = char uchar short ushort int uint, N = width

$W$N upsample($T$N high, $U$N low) { return convert_$W$N(high) << $BITS | convert_$W$N(low); }

$T$N mad_sat($T$N a, $T$N b, $T$N c) {
    return convert_$T$N_sat(($W$N)(convert_$W$N(a) * convert_$W$N(b) + convert_$W$N(c)));
}

@each N = width

ulong$N mad_sat(ulong$N a, ulong$N b, ulong$N c) { return mul_hi(a, b) != 0 ? (ulong$N)-1 : add_sat(a * b, c); }

// The 128-bit sum fits if its high half only repeats the sign of the low one.
long$N mad_sat(long$N a, long$N b, long$N c) {
    long$N low = a * b + c, carry = (as_ulong$N(low) < as_ulong$N(c)) & 1, high = mul_hi(a, b) + (c >> 63) + carry;
    return high == low >> 63 ? low : high >> 63 ^ 0x7fffffffffffffffl;
}

@each T = int uint, N = width

$T$N mul24($T$N a, $T$N b) = imul;

$T$N mad24($T$N a, $T$N b, $T$N c) { return a * b + c; }

// cl_khr_extended_bit_ops

@each T = integer, N = width

$U$N __low_bits($U$N ones, uint count) { return count < $BITS ? ($U$N)~(ones << count) : ones; }

$T$N bitfield_insert($T$N base, $T$N insert, uint offset, uint count) {
    return bitselect(base, ($T$N)(insert << offset), as_$T$N(($U$N)(__low_bits(($U$N)-1, count) << offset)));
}

$U$N bitfield_extract_unsigned($T$N base, uint offset, uint count) {
    return as_$U$N(base) >> offset & __low_bits(($U$N)-1, count);
}

$I$N bitfield_extract_signed($T$N base, uint offset, uint count) {
    return count == 0 ? ($I$N)0 : ($I$N)(as_$I$N(base) << ($BITS - offset - count)) >> ($BITS - count);
}

// Swaps neighbouring bits, then pairs, and so on. All ones divided by 2^n + 1 alternates n zeros and n ones.
$T$N bit_reverse($T$N value) {
    $U$N x = as_$U$N(value);
    for (uint n = 1; n < $BITS; n *= 2) {
        $U mask = ($U)-1 / ((1ul << n) + 1);
        x = (x >> n & mask) | (x & mask) << n;
    }
    return as_$T$N(x);
}

// cl_khr_integer_dot_product

@table byte_pairs
    BYTE_PAIR | LEFT  | RIGHT | SUM
    uu        | uchar | uchar | uint
    ss        | char  | char  | int
    us        | uchar | char  | int
    su        | char  | uchar | int

@each BYTE_PAIR = byte_pairs, FOUR = 4

$SUM dot($LEFT$FOUR a, $RIGHT$FOUR b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

$SUM dot_acc_sat($LEFT$FOUR a, $RIGHT$FOUR b, $SUM sum) { return add_sat(dot(a, b), sum); }

$SUM dot_4x8packed_$BYTE_PAIR_$SUM(uint a, uint b) { return dot(as_$LEFT$FOUR(a), as_$RIGHT$FOUR(b)); }

$SUM dot_acc_sat_4x8packed_$BYTE_PAIR_$SUM(uint a, uint b, $SUM sum) {
    return dot_acc_sat(as_$LEFT$FOUR(a), as_$RIGHT$FOUR(b), sum);
}
