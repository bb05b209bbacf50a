// Loads and stores of vectors that are only aligned as their components are, and copies by a whole work-group.

@each T = number, N = vector, SPACE = readable

$T$N vload$N(ulong offset, $SPACE $T *p) { return __op(load.$BYTES, $T$N, p + offset * $N); }

@each T = number, N = vector, SPACE = writable

void vstore$N($T$N data, ulong offset, $SPACE $T *p) { __op(store.$BYTES, void, p + offset * $N, data); }

// The aligned forms give three halves the room of four.
@table half_layouts
    LAYOUT | STRIDE
    _half  | $COUNT
    a_half | $ROOM

@each N = width, SPACE = readable, LAYOUT = half_layouts

float$N vload$LAYOUT$N(ulong offset, $SPACE half *p) {
    return convert_float$N(__op(load.2, half$N, p + offset * $STRIDE));
}

@each T = float double, N = width, SPACE = writable, LAYOUT = half_layouts, MODE = modes

void vstore$LAYOUT$N$MODE($T$N data, ulong offset, $SPACE half *p) {
    __op(store.2, void, p + offset * $STRIDE, convert_half$N$MODE(data));
}

// The items share a copy and make it at once, so waiting for it is a barrier.

@table directions
    TO     | FROM   | TO_STRIDE | FROM_STRIDE
    local  | global | 1         | stride
    global | local  | stride    | 1

@each T = number, N = width, TO = directions

event_t async_work_group_strided_copy($TO $T$N *to, $FROM $T$N *from, ulong count, ulong stride, event_t event) {
    for (ulong i = get_local_linear_id(); i < count; i += __group_items())
        (($TO $T$PADDED *)to)[i * $TO_STRIDE] = (($FROM $T$PADDED *)from)[i * $FROM_STRIDE];
    return event;
}

event_t async_work_group_copy($TO $T$N *to, $FROM $T$N *from, ulong count, event_t event) {
    return async_work_group_strided_copy(to, from, count, 1ul, event);
}

@each SPACE = private generic

void wait_group_events(int count, $SPACE event_t *events) { barrier(3u); }

void prefetch(global void *p, ulong count) {}
