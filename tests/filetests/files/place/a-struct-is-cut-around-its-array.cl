// compile: --gpu -cl-std=CL2.0
// check: `stack` (48 bytes) is in local memory
// check-count: 1 is in
// check-not: alloca
// check-not: bounded
// run: reverse([1, 2, 3, 4, 5, 0], 5) gives [5, 4, 3, 2, 1, 20]
typedef struct { char pushes; int items[12]; long total; short top; } Stack;
void push(Stack *stack, int item) {
    stack->items[stack->top++] = item;
    stack->total += item;
    stack->pushes++;
}
kernel void reverse(global int *data, int n) {
    Stack stack = {0};
    for (int i = 0; i < n; i++) push(&stack, data[i]);
    for (int i = 0; stack.top; i++) data[i] = stack.items[--stack.top];
    data[n] = stack.total + stack.pushes;
}
