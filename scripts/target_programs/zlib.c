// Compresses and restores generated text at three levels, and prints checksums.
#include <stdio.h>
#include <string.h>

int compress2(unsigned char *to, unsigned long *room, const unsigned char *from, unsigned long size, int level);
int uncompress(unsigned char *to, unsigned long *room, const unsigned char *from, unsigned long size);
unsigned long crc32(unsigned long start, const unsigned char *bytes, unsigned size);

enum { SIZE = 1 << 20 };
static unsigned char text[SIZE], packed[2 * SIZE], restored[SIZE];

int main(void) {
  unsigned state = 1;
  for (unsigned at = 0; at < SIZE; at++) {
    state = state * 1664525 + 1013904223;
    unsigned back = 1 + (at / 11 * 2654435761u >> 22);
    text[at] = at > back && state >> 29 ? text[at - back] : 'a' + (state >> 16) % 26;
  }
  for (int level = 1; level <= 9; level += 4) {
    unsigned long size = sizeof packed, room = SIZE;
    if (compress2(packed, &size, text, SIZE, level)) return 1;
    if (uncompress(restored, &room, packed, size) || memcmp(text, restored, SIZE)) return 1;
    printf("%d %lu %lx\n", level, size, crc32(0, packed, size));
  }
  return 0;
}
