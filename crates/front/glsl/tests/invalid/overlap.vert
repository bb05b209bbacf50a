#version 450
layout(location = 0) out vec2 low;
layout(location = 0, component = 2) out vec2 high;
layout(location = 1) out mat2 pair;
layout(location = 2) out float inside; // error: location 2 is taken twice
