# Work for make: compiles FILES of this project's sources, and keeps nothing. TOP is the tree's top.
sources := $(wordlist 1,$(FILES),$(sort $(wildcard $(TOP)/libutil/*.c $(TOP)/libdb/*.c $(TOP)/libop/*.c)))
targets := $(addsuffix .compiled,$(filter-out %_test.c,$(sources)))

all: $(targets)
%.compiled:
	@/usr/bin/gcc -O2 -g -w -D_GNU_SOURCE -I$(TOP) -I$(TOP)/build -c $* -o /dev/null
