int odd(int n);
int even(int n) { return odd(n); } // error: `odd` is recursive
int odd(int n) { return even(n); }
