FLOATYBOAT ?= floatyboat

report: main.c libmoments.so
	$(CC) $(CFLAGS) main.c -L. -lmoments -Wl,-rpath,'$$ORIGIN' -o $@

# This also writes moments.h, and a rule in moments.d that names the program's imports.
libmoments.so: moments.fb
	"$(FLOATYBOAT)" build moments.fb --shared -o $@ --depfile moments.d

-include moments.d
