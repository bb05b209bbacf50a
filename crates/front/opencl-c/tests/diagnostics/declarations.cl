global int mutable; // error: a static variable must be `constant` before OpenCL C 2.0
constant int twice = 1;
constant int twice = 2; // error: `twice` is defined twice
int f(int x);
float f(int x); // error: `f` is declared again with another result type
int (*pointer)(int); // error: OpenCL C has no function pointers
int variadic(int x, ...); // error: OpenCL C has no variadic functions
struct bits { int a : 3; }; // error: OpenCL C has no bit-fields
struct same { int a, a; }; // error: there is already a member called `a`
kernel int result(void) { return 0; } // error: a kernel must return `void`
kernel void unqualified(int *p) {} // error: a kernel's pointer must point to
_Static_assert(sizeof(int) == 8, "too small"); // error: static assertion failed: too small

void helper(int n) {
    local int shared; // error: only a kernel can declare a `local` variable
    int sized[n]; // error: an array's length must be an integer constant
    int huge[1 << 30]; // error: this variable is over the limit
    struct unknown u; // error: the type `struct unknown` is incomplete
    flaot x = 1; // error: unknown type name `flaot`
    int n; // error: `n` is already declared in this scope
    int few[1] = {1, 2}; // warning: there are more initialisers
    constant int varying = n; // error: a static variable's initialiser must be constant
}

kernel void k(void) {
    local int shared = 1; // error: a `local` variable cannot have an initialiser
    image2d_t image; // error: an image can only be a parameter
}
enum : char { TOO_LARGE = 128 }; // error: 128 does not fit this enumeration's type
enum : float { HALF }; // error: an enumeration's type must be an integer
