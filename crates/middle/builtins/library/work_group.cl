// Work-group functions. Each ends with a barrier, so that the next call may use its local variable again.

@each T = number, FOLD = folds

$T work_group_broadcast($T x, ulong from) {
    local $T shared;
    if (get_local_linear_id() == from) shared = x;
    barrier(1u);
    x = shared;
    barrier(1u);
    return x;
}

$T work_group_broadcast($T x, ulong from_x, ulong from_y) { return work_group_broadcast(x, from_x, from_y, 0ul); }

$T work_group_broadcast($T x, ulong from_x, ulong from_y, ulong from_z) {
    return work_group_broadcast(x, __local_linear_id(from_x, from_y, from_z));
}

// Folds the first `count` sub-groups, given each item's inclusive scan. A group has at most 512 sub-groups.
$T __fold_sub_groups_$FOLD($T scanned, uint count) {
    local $T totals[512];
    if (get_sub_group_local_id() == get_sub_group_size() - 1) totals[get_sub_group_id()] = scanned;
    barrier(1u);
    $T other = $IDENTITY;
    for (uint i = 0; i < count; i++) {
        $T x = totals[i];
        other = $COMBINED;
    }
    barrier(1u);
    return other;
}

$T work_group_reduce_$FOLD($T x) {
    return __fold_sub_groups_$FOLD(sub_group_scan_inclusive_$FOLD(x), get_num_sub_groups());
}

$T work_group_scan_inclusive_$FOLD($T own) {
    $T x = sub_group_scan_inclusive_$FOLD(own), other = __fold_sub_groups_$FOLD(x, get_sub_group_id());
    return $COMBINED;
}

$T work_group_scan_exclusive_$FOLD($T own) {
    $T x = sub_group_scan_exclusive_$FOLD(own);
    $T other = __fold_sub_groups_$FOLD(sub_group_scan_inclusive_$FOLD(own), get_sub_group_id());
    return $COMBINED;
}

int work_group_any(int vote) { return work_group_reduce_max(vote != 0); }

int work_group_all(int vote) { return work_group_reduce_min(vote != 0); }
