// Debian's SQLiteCpp reads this variable, which the C library has had only since glibc 2.32.
// The C library's manual allows it to be 0 at any time: that means "there may be other threads".
extern "C" {
char __libc_single_threaded = 0;
}
