int f(int x) {
    break; // error: `break` is not inside a loop or `switch`
    continue; // error: `continue` is not inside a loop
    case 1:; // error: this label is not inside a `switch`
    switch (x) {
    case 1:
    case 1: break; // error: this `switch` already has a case for 1
    case x: break; // error: expected an integer constant
    }
    switch (1.f) {} // error: expected an integer, found `float`
    for (int i = 0; i < nothing; i++) { x++; } // error: `nothing` is not declared
    goto nowhere; // error: this function has no such label
twice:;
twice:; // error: `twice` is already a label
    x = 1 // error: expected `;`
    return x;
    __asm__("nop"); // error: inline assembly is not supported
    return; // error: this function must return a value
}

void g(void) { return 1; } // error: a `void` function cannot return a value
