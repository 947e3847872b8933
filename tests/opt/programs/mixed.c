// Integer idioms among the constructs that make a module hard to edit in place.
#include <stdint.h>
#include <stdio.h>

#define KEEP __attribute__((noinline))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) < (b) ? (b) : (a))

struct span { uint32_t start, length; };

KEEP uint32_t remaining(uint32_t have, uint32_t want) {
  uint32_t taken = MIN(have, want);
  uint32_t left = have - taken;
  return left;
}

KEEP uint32_t detour(uint32_t x, uint32_t y) {
  uint32_t both = x & y, either = x | y;
  return ((both + either) ^ 5) ^ 5;
}

// No release of LLVM up to 22 sees that a product of neighbours is even.
KEEP uint32_t parity(const struct span *spans, int count) {
  uint32_t sum = 0;
  for (int i = 0; i < count; i++) {
    uint32_t n = spans[i].length;
    uint32_t odd = (n * (n + 1)) & 1;
    sum = sum * 31 + odd + MAX(spans[i].start, n);
  }
  return sum;
}

KEEP int order(int x, int y) { return (x > y) - (x < y); }

// The table holds `blockaddress` constants, outside the function whose blocks they name.
KEEP uint32_t interpret(const unsigned char *code, uint32_t value) {
  static void *const steps[] = {&&twice, &&mask, &&stop};
  value = (value + ((value * (value + 1)) & 1)) ^ 9 ^ 3;
  goto *steps[*code++];
twice:
  value = value * 2 + 1;
  goto *steps[*code++];
mask:
  value = (value | 0xf0) & 0x0fff;
  goto *steps[*code++];
stop:
  return value;
}

KEEP uint32_t choose(uint32_t kind, uint32_t x) {
  __asm__ volatile("" : "+r"(x));
  switch (kind & 3) {
  case 0: return x << 3 >> 3 << 3;
  case 1: return ~(~x + 1);
  case 2: return x / 4 / 2;
  default: return (uint32_t)((unsigned __int128)x * 8 >> 3);
  }
}

static volatile uint32_t released;
static void release(uint32_t *held) { released += (*held ^ 1) ^ 2; }
uint32_t (*volatile callback)(uint32_t, uint32_t) = detour;

// With -fexceptions, the cleanup makes the call an `invoke`.
KEEP uint32_t guarded(uint32_t x) {
  uint32_t held __attribute__((cleanup(release))) = x + ((x * (x + 1)) & 1) + 1 + 2;
  return callback(held, x) + 3 + 4;
}

int main(void) {
  static const uint32_t values[] = {0, 1, 2, 7, 255, 0x7fffffff, 0x80000000, 0xffffffff};
  for (int i = 0; i < 64; i++) {
    uint32_t x = values[i / 8], y = values[i % 8];
    struct span spans[] = {{x, y}, {y, x}, {x ^ y, x + y}};
    printf("%u %u %u %d %u %u %u\n", remaining(x, y), detour(x, y), parity(spans, 1 + i % 3),
           order((int)x, (int)y), interpret((const unsigned char[]){0, 1, 0, 2}, x),
           choose(y, x), guarded(x));
  }
  printf("%u\n", released);
}
