// What a work-item can ask about itself, barriers and fences.

@table dimensioned
    QUESTION            | QUERY
    global_id           | global_id
    local_id            | local_id
    group_id            | group_id
    global_size         | global_size
    local_size          | local_size
    enqueued_local_size | enqueued_local_size
    num_groups          | group_count
    global_offset       | global_offset

@each QUESTION = dimensioned

ulong get_$QUESTION(uint dimension) = query.$QUERY;

uint get_work_dim(void) { return __op(query.dimensions, ulong); }

ulong get_global_linear_id(void) {
    ulong plane = (get_global_id(2) - get_global_offset(2)) * get_global_size(1);
    return (plane + get_global_id(1) - get_global_offset(1)) * get_global_size(0)
        + get_global_id(0) - get_global_offset(0);
}

ulong __local_linear_id(ulong x, ulong y, ulong z) { return (z * get_local_size(1) + y) * get_local_size(0) + x; }

ulong get_local_linear_id(void) { return __local_linear_id(get_local_id(0), get_local_id(1), get_local_id(2)); }

uint __group_items(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

void barrier(uint flags) { __op(barrier.workgroup, void); }

void work_group_barrier(uint flags) { barrier(flags); }

void work_group_barrier(uint flags, int scope) {
    __fence(scope);
    barrier(flags);
}

// The numbers are those of memory_scope_work_item, _work_group and _sub_group.
void __fence(int scope) {
    if (scope == 0 || scope == 1 || scope == 4) __op(fence.workgroup, void);
    else __op(fence.device, void);
}

void atomic_work_item_fence(uint flags, int order, int scope) {
    if (order != 0) __fence(scope);
}

@each FENCE = mem_fence read_mem_fence write_mem_fence

// Programs pass data between groups with these, so anything but CLK_LOCAL_MEM_FENCE concerns the whole device.
void $FENCE(uint flags) { __fence(flags == 1 ? 1 : 2); }
