// check: loop
// check-not: mem_copy
// run: copy([0; 500], [9; 500]) gives [9; 500]
typedef struct { int words[500]; } Page;
kernel void copy(global Page *to, global Page *from) { *to = *from; }
