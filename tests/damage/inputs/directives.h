#include "once.h"
#define HEADER <loop.h>
#include HEADER
#define TEXT(x) #x
#define JOIN(a, b) a ## b
#define LIST(first, ...) first __VA_OPT__(,) __VA_ARGS__
#define NAMED(format, rest...) f(format, ## rest)
#define SELF SELF + ONCE(SELF)
#define LONG(a) a \
    TWICE(a) /* one
    comment */ 1.5e+3f
#if defined(TEXT) && !defined JOIN || (1 << 3) / 2 % 5 > -'a' ? 0x10u : ~0L
TEXT("a\n" 'b' c) JOIN(<, <=) JOIN(, x) JOIN(1, e) LIST(1) LIST(1, (2, 3), 4)
#elif __has_include("open.h")
#error stop
#else
#warning "go on"
#endif
#ifndef SELF
#undef SELF
#endif
#ifdef LONG
#line 40 "other.h"
NAMED("x") NAMED("y", 1, 2) SELF LONG(ONCE)(2) __LINE__ __FILE__ __COUNTER__
#endif
#pragma unroll LONG(4)
_Pragma("OPENCL EXTENSION all : enable") <: :> <% %> ... -> ++ >>= L'x' .5
#
