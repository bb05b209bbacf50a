// The low word of a sum whose carry is wanted too is not computed a second time.
// check-count: 1 imul
// run: carry([-1, -1, 5]) gives [6, -2, 5]
kernel void carry(global uint *words) {
    ulong sum = (ulong)words[0] * words[1] + words[2];
    words[0] = sum;
    words[1] = sum >> 32;
}
