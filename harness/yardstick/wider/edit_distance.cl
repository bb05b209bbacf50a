// The edit distance of many pairs of short strings, with a private row.
#define LENGTH 32
__kernel void edit_distance(__global const uchar *first, __global const uchar *second, __global int *out)
{
    int id = get_global_id(0);
    __global const uchar *a = first + id * LENGTH, *b = second + id * LENGTH;
    int row[LENGTH + 1];
    for (int j = 0; j <= LENGTH; j++)
        row[j] = j;
    for (int i = 1; i <= LENGTH; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= LENGTH; j++) {
            int above = row[j];
            row[j] = min(min(above, row[j - 1]) + 1, diagonal + (a[i - 1] != b[j - 1]));
            diagonal = above;
        }
    }
    out[id] = row[LENGTH];
}
