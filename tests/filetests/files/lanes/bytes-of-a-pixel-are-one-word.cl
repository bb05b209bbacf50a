// compile: --vectors
// check-not: Permuted
// check-not: gather
// check-not: i8x16 = load
kernel void swap(global uchar4 *pixels) {
    pixels[get_global_id(0)] = pixels[get_global_id(0)].zyxw;
}
