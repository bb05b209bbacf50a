// Atomics: those of OpenCL C 1.x, which are relaxed, and those of C11, which add fences.

@set shared = global local generic
@set word = int uint long ulong

@table updates
    UPDATE | UPDATE_OP | OPERAND
    add    | add       | x
    sub    | add       | -x
    and    | and       | x
    or     | or        | x
    xor    | xor       | x
    min    | $SIGNmin  | x
    max    | $SIGNmax  | x

@each T = word, SPACE = shared, PREFIX = atomic atom, UPDATE = updates

$T $PREFIX_$UPDATE($SPACE $T *p, $T x) { return __op(atomic.$UPDATE_OP, $T, p, $OPERAND); }

$T $PREFIX_inc($SPACE $T *p) { return __op(atomic.add, $T, p, ($T)1); }

$T $PREFIX_dec($SPACE $T *p) { return __op(atomic.add, $T, p, ($T)-1); }

$T $PREFIX_cmpxchg($SPACE $T *p, $T expected, $T x) = atomic.compare_exchange;

@each T = word float, SPACE = shared, PREFIX = atomic atom

$T $PREFIX_xchg($SPACE $T *p, $T x) = atomic.exchange;

// The orders are relaxed 0, acquire 2, release 3, acq_rel 4 and seq_cst 5; the default scope, the device, is 2.

@table
    SPACE   | WIDEST
    global  | scope
    local   | 1
    generic | scope

// Each function comes in three forms, which give more and more of its ORDER and SCOPE.
@table forms
    FORM    | SUFFIX    | PARAMETERS             | PAIRED_PARAMETERS                  | DEFAULTS
    plain   | -         | -                      | -                                  | int order = 5, scope = 2;
    ordered | _explicit | , int order            | , int order, int failed            | int scope = 2;
    scoped  | _explicit | , int order, int scope | , int order, int failed, int scope | -

void __release(int order, int scope) {
    if (order >= 3) __fence(scope);
}

void __acquire(int order, int scope) {
    if (order != 0 && order != 3) __fence(scope);
}

@each T = word, SPACE = shared, FORM = forms, UPDATE = updates

$T atomic_fetch_$UPDATE$SUFFIX($SPACE $T *p, $T x$PARAMETERS) {
    $DEFAULTS __release(order, $WIDEST);
    $T old = atomic_$UPDATE(p, x);
    __acquire(order, $WIDEST);
    return old;
}

@table
    REAL_UPDATE | REAL_OP | REAL_OPERAND
    add         | fadd    | x
    sub         | fadd    | -x
    min         | fmin    | x
    max         | fmax    | x

@each T = float double, SPACE = shared, FORM = forms, REAL_UPDATE = add sub min max

$T atomic_fetch_$REAL_UPDATE$SUFFIX($SPACE $T *p, $T x$PARAMETERS) {
    $DEFAULTS __release(order, $WIDEST);
    $T old = __op(atomic.$REAL_OP, $T, p, $REAL_OPERAND);
    __acquire(order, $WIDEST);
    return old;
}

@each T = word float double, SPACE = shared, FORM = forms, STRENGTH = strong weak, OTHER = writable

void atomic_init($SPACE $T *p, $T x) { *p = x; }

$T atomic_load$SUFFIX($SPACE $T *p$PARAMETERS) {
    $DEFAULTS $T value = __op(atomic.load, $T, p);
    __acquire(order, $WIDEST);
    return value;
}

void atomic_store$SUFFIX($SPACE $T *p, $T x$PARAMETERS) {
    $DEFAULTS __release(order, $WIDEST);
    __op(atomic.store, void, p, x);
    if (order == 5) __fence($WIDEST);
}

$T atomic_exchange$SUFFIX($SPACE $T *p, $T x$PARAMETERS) {
    $DEFAULTS __release(order, $WIDEST);
    $T old = __op(atomic.exchange, $T, p, x);
    __acquire(order, $WIDEST);
    return old;
}

bool atomic_compare_exchange_$STRENGTH$SUFFIX($SPACE $T *p, $OTHER $T *expected, $T x$PAIRED_PARAMETERS) {
    $DEFAULTS __release(order, $WIDEST);
    $U wanted = as_$U(*expected), old = __op(atomic.compare_exchange, $U, p, wanted, as_$U(x));
    __acquire(order == 3 ? 4 : order, $WIDEST);
    if (old != wanted) *expected = as_$T(old);
    return old == wanted;
}

bool atomic_flag_test_and_set$SUFFIX($SPACE int *p$PARAMETERS) {
    $DEFAULTS return atomic_exchange_explicit(p, 1, order, scope);
}

void atomic_flag_clear$SUFFIX($SPACE int *p$PARAMETERS) { $DEFAULTS atomic_store_explicit(p, 0, order, scope); }
