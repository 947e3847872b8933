// Three loops full of minima and maxima. The first letter of the argument picks one.
#include <stdio.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum { SIZE = 4096 };
static int first[SIZE], second[SIZE], row[SIZE];

// The best score of a local alignment.
static unsigned align(void) {
  int best = 0;
  for (int i = 0; i < SIZE; i++) {
    int diagonal = 0, left = 0;
    for (int j = 0; j < SIZE; j++) {
      int match = diagonal + ((first[i] & 3) == (second[j] & 3) ? 2 : -1);
      diagonal = row[j];
      left = row[j] = MAX(MAX(match, 0), MAX(diagonal - 2, left - 2));
      best = MAX(best, left);
    }
  }
  return best;
}

// An adaptive predictor whose step and output are clamped, as in audio codecs.
static unsigned clamp(void) {
  int level = 0, step = 16;
  unsigned sum = 0;
  for (int i = 0; i < SIZE * SIZE; i++) {
    int error = first[i % SIZE] - level;
    level = MIN(MAX(level + MIN(MAX(error, -step), step), -32768), 32767);
    step = MIN(MAX(step + (MAX(error, -error) >> 4) - (step >> 2), 1), 8192);
    sum += MIN(MAX(level >> 6, 0), 255);
  }
  return sum;
}

// The overlaps of intervals with a window that moves by what it finds.
static unsigned overlap(void) {
  int start = 0;
  unsigned sum = 0;
  for (int i = 0; i < SIZE * SIZE; i++) {
    int a = first[i % SIZE], b = second[i % SIZE];
    int length = MAX(a, b) - MIN(a, b), low = MAX(MIN(a, b), start);
    sum += MAX(MIN(a + b - MIN(a, b), start + 9000) - low, 0) + MIN(length, 100);
    start = (sum & 0x7fff) - 16384;
  }
  return sum;
}

int main(int count, char **args) {
  unsigned state = 1;
  for (int i = 0; i < SIZE; i++) {
    first[i] = (short)((state = state * 1664525 + 1013904223) >> 16);
    second[i] = (short)((state = state * 1664525 + 1013904223) >> 16);
  }
  if (count != 2) return 2;
  printf("%u\n", *args[1] == 'a' ? align() : *args[1] == 'c' ? clamp() : overlap());
  return 0;
}
