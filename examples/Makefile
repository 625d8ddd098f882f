CFLAGS = -O2 -g

ifdef TRACE
override CFLAGS += $(shell pkg-config --cflags ftrace)
override LDLIBS += $(shell pkg-config --libs ftrace)
endif

words: words.c
