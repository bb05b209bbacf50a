int odd(int n);
int even(int n) { return n == 0 || odd(n - 1); }
int odd(int n) { return n != 0 && even(n - 1); } // error: this call makes `even` recursive
__attribute__((overloadable)) int absent(float);

kernel void k(global int *p) {
    *p = even(*p);
    if (0) absent(1);
    *p = absent(1); // error: `absent` is called but never defined
}

kernel void enters(int x) { // error: this function jumps to a label inside an expression
    if (x) goto inside;
    x = ({ inside: x + 1; });
}

kernel void returns(int x) { // error: this function jumps to a label inside an expression
    x = ({ inside: x + 1; });
    if (x) goto inside;
}
