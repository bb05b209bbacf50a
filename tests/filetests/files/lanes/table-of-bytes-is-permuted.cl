// compile: --vectors
// check-not: Gather
// run: digits([0, 10, 31], 0) over 3 gives [48, 97, 102]
constant char hex[] = "0123456789abcdef";

kernel void digits(global int *words, int shift) {
    words[get_global_id(0)] = hex[words[get_global_id(0)] >> shift & 15];
}
