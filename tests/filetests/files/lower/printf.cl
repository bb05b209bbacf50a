// check: printf_buffer
// check: atomic.add
// check-not: = printf @
kernel void say(float2 v) { printf("%v2hlf\n", v); }
