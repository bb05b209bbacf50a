// The sets and tables that the whole library draws on.

// U and I are the unsigned and signed integers of T's size, W is twice as wide, and SIGN starts the name of T's ops.
@table number
    T      | U      | I     | W      | BITS | BYTES | SIGN | MIN                         | MAX
    char   | uchar  | char  | short  | 8    | 1     | s    | (-128)                      | 127
    uchar  | uchar  | char  | ushort | 8    | 1     | u    | 0                           | 255
    short  | ushort | short | int    | 16   | 2     | s    | (-32768)                    | 32767
    ushort | ushort | short | uint   | 16   | 2     | u    | 0                           | 65535
    int    | uint   | int   | long   | 32   | 4     | s    | (-2147483647 - 1)           | 2147483647
    uint   | uint   | int   | ulong  | 32   | 4     | u    | 0u                          | 4294967295u
    long   | ulong  | long  | -      | 64   | 8     | s    | (-9223372036854775807l - 1) | 9223372036854775807l
    ulong  | ulong  | long  | -      | 64   | 8     | u    | 0ul                         | 18446744073709551615ul
    half   | ushort | short | float  | 16   | 2     | f    | as_half((ushort)0xfc00)     | as_half((ushort)0x7c00)
    float  | uint   | int   | double | 32   | 4     | f    | as_float(0xff800000u)       | as_float(0x7f800000u)
    double | ulong  | long  | -      | 64   | 8     | f    | as_double(0xfffl << 52)     | as_double(0x7ffl << 52)

@set signed = char short int long
@set unsigned = uchar ushort uint ulong
@set integer = signed unsigned
@set real = half float double

@set vector = 2 3 4 8 16
@set width = - vector

// A vector of three takes the ROOM of four, as does the type whose width is PADDED.
@columns
    N      | - | 2 | 3 | 4 | 8 | 16
    COUNT  | 1 | 2 | 3 | 4 | 8 | 16
    ROOM   | 1 | 2 | 4 | 4 | 8 | 16
    PADDED | - | 2 | 4 | 4 | 8 | 16

@set writable = private global local generic
@set readable = writable constant
