// goto, and case labels inside other statements.

int sum_to(int n) {
    int i = 0, sum = 0;
again:
    if (i > n) goto done;
    sum += i++;
    goto again;
done:
    return sum;
}

int find(int wanted) {
    int i, j;
    for (i = 0; i < 9; i++)
        for (j = 0; j < 9; j++) {
            if (j > i) continue;
            if (i * j == wanted) goto found;
        }
    return -1;
found:
    return 10 * i + j;
}

// A loop with two entries.
int irreducible(int x, int enter) {
    if (enter) goto second;
first:
    x += 1;
second:
    x *= 2;
    if (x < 100) goto first;
    return x;
}

int into_loop(int skip) {
    int i = 3, trace = 0;
    if (skip) goto inside;
    for (i = 0; i < 5; i++) {
        if (i == 1) continue;
        trace = trace * 10 + 1;
    inside:
        trace = trace * 10 + 2;
        if (i == 3) break;
    }
    return trace;
}

int into_arm(int x) {
    if (x == 7) goto middle;
    if (x == 0) {
        return 0;
    } else if (x == 1) {
        x += 10;
    middle:
        x += 100;
    } else {
        x = -1;
    }
    return x;
}

int past_declaration(int skip) {
    if (skip) goto later;
    int a = 5;
    const int table[3] = {1, 2, 3};
    return a + table[skip + 1];
later:
    a = 9;
    return a;
}

int redeclared(void) {
    int trips = 0, total = 0;
top:;
    int fresh = trips * 2, zeros[2] = {0};
    zeros[1] += fresh;
    total += zeros[1];
    if (++trips < 4) goto top;
    return total;
}

int duff(int count) {
    int n = (count + 3) / 4, done = 0;
    switch (count % 4) {
    case 0: do { done++;
    case 3:      done++;
    case 2:      done++;
    case 1:      done++;
            } while (--n > 0);
    }
    return done;
}

int nested_cases(int x) {
    int r = 0;
    switch (x) {
        { case 1: r += 1; }
        if (r == 5) {
        case 2: r += 20;
            break;
        } else {
        default: r += 300;
        }
    case 3: r += 4000;
    }
    return r;
}

int out_of_expression(int x) {
    int y = 1 + ({ if (x) goto failed; 2; });
    return y;
failed:
    return -1;
}

int within_expression(int x) {
    return 100 + ({ int n = 0; retry: n++; if (n < x) goto retry; n; });
}

int between_cases(int x) {
    int r = 0;
    for (int i = 0; i < 2; i++)
        switch (x) {
        case 0: r += 1; goto shared;
        case 1: r += 10; continue;
        case 2: r += 100;
        shared: r += 1000; break;
        }
    return r;
}

int unused_label(int x) {
    while (1) { never: if (x++ > 3) break; }
    return x;
}

kernel void jumps(void) {
    CHECK(sum_to(10) == 55);
    CHECK(find(12) == 43 && find(11) == -1);
    CHECK(irreducible(1, 0) == 190 && irreducible(1, 1) == 126);
    CHECK(into_loop(0) == 121212 && into_loop(1) == 2);
    CHECK(into_arm(7) == 107 && into_arm(1) == 111 && into_arm(0) == 0 && into_arm(2) == -1);
    CHECK(past_declaration(0) == 7 && past_declaration(1) == 9);
    CHECK(redeclared() == 12);
    for (int i = 1; i < 10; i++) CHECK(duff(i) == i);
    CHECK(nested_cases(1) == 4301 && nested_cases(2) == 20 && nested_cases(3) == 4000 && nested_cases(9) == 4300);
    CHECK(out_of_expression(0) == 3 && out_of_expression(1) == -1);
    CHECK(within_expression(3) == 103);
    CHECK(between_cases(0) == 2002 && between_cases(1) == 20 && between_cases(2) == 2200 && between_cases(3) == 0);
    CHECK(unused_label(0) == 5);
}
