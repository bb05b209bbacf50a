#version 300 es
#extension GL_NO_such_thing : require // error: not supported
#define GL_MINE 1 // error: reserved
#define QUOTE(x) #x // error: no `#` operator
#version 300 es // error: must come before anything else
void main() <% } // error: stray
