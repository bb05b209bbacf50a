#version 430
layout(local_size_x = 1) in;
buffer Data { ivec4 lanes; int list[]; };

int first() { return list[0]++; }
int second() { return list[1]++; }
void both(out int a, inout int b) { a = b; }

// has: function @main
void main() {
    // The operands of `>` are swapped, but not their effects.
    // has: call @first
    // has: call @second
    // has: slt
    bool more = first() > second();
    // has: if
    // has: call @first
    more = more && first() == 0;
    // The index is evaluated once, and before the right side.
    // has: call @second
    // has: call @first
    // has: iadd
    list[second()] += first();
    // has: call @both
    both(list[2], list[3]);
    // Other invocations may own the other lanes.
    // lacks: shuffle
    lanes.wy = ivec2(more, list.length());
}
