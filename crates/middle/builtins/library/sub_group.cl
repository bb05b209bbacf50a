// Sub-group functions, over the two ops that cross between items: shuffle and ballot.

uint get_max_sub_group_size(void) { return __op(query.max_subgroup_size, ulong); }

uint get_sub_group_id(void) { return (uint)get_local_linear_id() / get_max_sub_group_size(); }

uint get_sub_group_local_id(void) { return (uint)get_local_linear_id() % get_max_sub_group_size(); }

uint get_sub_group_size(void) {
    return min(get_max_sub_group_size(), __group_items() - get_sub_group_id() * get_max_sub_group_size());
}

uint get_num_sub_groups(void) { return (__group_items() - 1) / get_max_sub_group_size() + 1; }

uint get_enqueued_num_sub_groups(void) {
    uint items = get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
    return (items - 1) / get_max_sub_group_size() + 1;
}

void sub_group_barrier(uint flags) { __op(barrier.subgroup, void); }

void sub_group_barrier(uint flags, int scope) {
    __fence(scope);
    sub_group_barrier(flags);
}

// Votes and ballots. A sub-group has at most 32 items, so a mask is the first word of its uint4.

uint __ballot(bool vote) { return __op(subgroup_ballot, ulong, vote); }

uint __first_active(void) { return ctz(__ballot((bool)1)); }

uint __lowest_bits(uint count) { return count < 32 ? (1u << count) - 1 : ~0u; }

uint4 sub_group_ballot(int vote) { return (uint4)(__ballot((bool)vote), 0, 0, 0); }

int sub_group_elect(void) { return get_sub_group_local_id() == __first_active(); }

int sub_group_ballot_bit_extract(uint4 mask, uint index) { return index < 32 && (mask.x >> index & 1); }

int sub_group_inverse_ballot(uint4 mask) { return mask.x >> get_sub_group_local_id() & 1; }

uint sub_group_ballot_bit_count(uint4 mask) { return popcount(mask.x & __lowest_bits(get_max_sub_group_size())); }

uint sub_group_ballot_inclusive_scan(uint4 mask) { return popcount(mask.x & get_sub_group_le_mask().x); }

uint sub_group_ballot_exclusive_scan(uint4 mask) { return popcount(mask.x & get_sub_group_lt_mask().x); }

uint sub_group_ballot_find_lsb(uint4 mask) { return ctz(mask.x); }

uint sub_group_ballot_find_msb(uint4 mask) { return 31 - clz(mask.x & __lowest_bits(get_max_sub_group_size())); }

@table relations
    RELATION | RELATED
    eq       | own
    ge       | -own
    gt       | -own << 1
    le       | (own << 1) - 1
    lt       | own - 1

@each RELATION = relations, FLOW = - non_uniform_

uint4 get_sub_group_$RELATION_mask(void) {
    uint own = 1u << get_sub_group_local_id();
    return (uint4)(($RELATED) & __lowest_bits(get_sub_group_size()), 0, 0, 0);
}

int sub_group_$FLOWany(int vote) { return __ballot((bool)vote) != 0; }

int sub_group_$FLOWall(int vote) { return !sub_group_any(!vote); }

// Moving values between items.

@each T = number, N = vector, BROADCAST = broadcast non_uniform_broadcast

$T sub_group_shuffle($T x, uint from) = subgroup_shuffle;

$T sub_group_$BROADCAST($T x, uint from) = subgroup_shuffle;

$T$N sub_group_$BROADCAST($T$N x, uint from) { return ($T$N)(${sub_group_shuffle(x.s$K, from),}); }

$T sub_group_broadcast_first($T x) { return sub_group_shuffle(x, __first_active()); }

$T$N sub_group_broadcast_first($T$N x) { return sub_group_broadcast(x, __first_active()); }

int sub_group_non_uniform_all_equal($T x) { return sub_group_all(x == sub_group_broadcast_first(x)); }

$T sub_group_shuffle_xor($T x, uint mask) { return sub_group_shuffle(x, get_sub_group_local_id() ^ mask); }

$T sub_group_shuffle_up($T x, uint delta) { return sub_group_shuffle(x, get_sub_group_local_id() - delta); }

$T sub_group_shuffle_down($T x, uint delta) { return sub_group_shuffle(x, get_sub_group_local_id() + delta); }

$T sub_group_clustered_rotate($T x, int delta, uint cluster) {
    uint own = get_sub_group_local_id();
    return sub_group_shuffle(x, (own & -cluster) | ((own + delta) & (cluster - 1)));
}

$T sub_group_rotate($T x, int delta) { return sub_group_clustered_rotate(x, delta, get_max_sub_group_size()); }

// Reductions and scans, each of which folds `other` into `x`.

@set folds = add min max

@columns
    FOLD     | add       | mul       | min           | max           | and       | or          | xor
    COMBINED | other + x | other * x | min(other, x) | max(other, x) | other & x | other|x     | other ^ x
    IDENTITY | 0         | 1         | $MAX          | $MIN          | -1        | 0           | 0

@each T = number, FOLD = folds

// Hillis and Steele, 1986.
$T sub_group_scan_inclusive_$FOLD($T x) {
    for (uint delta = 1; delta < get_max_sub_group_size(); delta *= 2) {
        $T other = sub_group_shuffle_up(x, delta), combined = $COMBINED;
        x = get_sub_group_local_id() >= delta ? combined : x;
    }
    return x;
}

$T sub_group_scan_exclusive_$FOLD($T x) {
    $T before = sub_group_shuffle_up(sub_group_scan_inclusive_$FOLD(x), 1u);
    return get_sub_group_local_id() == 0 ? ($T)$IDENTITY : before;
}

$T sub_group_reduce_$FOLD($T x) {
    return sub_group_shuffle(sub_group_scan_inclusive_$FOLD(x), get_sub_group_size() - 1);
}

// The same among the items that are here, of which each folds those in its own mask.

@table spans
    SPAN                       | EXTRA          | GIVEN     | MASK
    non_uniform_reduce         | -              | -         | ~0u
    non_uniform_scan_inclusive | -              | -         | get_sub_group_le_mask().x
    non_uniform_scan_exclusive | -              | -         | get_sub_group_lt_mask().x
    clustered_reduce           | , uint cluster | , cluster | __lowest_bits(cluster) << (get_sub_group_local_id() & -cluster)

@each T = number, FOLD = folds mul, SPAN = spans
@also T = integer, FOLD = and or xor, SPAN = spans

$T __fold_active_$FOLD($T own, uint mask) {
    $T other = $IDENTITY;
    for (uint rest = __ballot((bool)1); rest != 0; rest &= rest - 1) {
        $T x = sub_group_shuffle(own, ctz(rest));
        other = mask & rest & -rest ? $COMBINED : other;
    }
    return other;
}

$T sub_group_$SPAN_$FOLD($T x$EXTRA) { return __fold_active_$FOLD(x, $MASK); }

@each FOLD = and or xor, SPAN = spans

int sub_group_$SPAN_logical_$FOLD(int x$EXTRA) { return sub_group_$SPAN_$FOLD(x != 0$GIVEN) & 1; }
