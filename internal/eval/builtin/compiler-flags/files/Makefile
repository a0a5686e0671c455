CC = cc
CFLAGS = -Wall -O0

hello: hello.c
	$(CC) $(CFLAGS) -o hello hello.c
