// Optimizes, simplifies, encodes and decodes a bumpy grid, and prints a hash of each result.
#include <cstdio>
#include <vector>

#include "meshoptimizer.h"

template <typename T> static void print(const char *name, const std::vector<T> &items) {
  const unsigned char *bytes = reinterpret_cast<const unsigned char *>(items.data());
  unsigned hash = 0;
  for (size_t at = 0; at < items.size() * sizeof(T); at += 61) hash = hash * 31 + bytes[at];
  std::printf("%s %zu %08x\n", name, items.size(), hash);
}

int main() {
  const unsigned side = 200, count = side * side;
  const size_t stride = 3 * sizeof(float);
  std::vector<float> points;
  std::vector<unsigned> indices;
  for (unsigned at = 0; at < count; at++) {
    unsigned x = at % side, y = at / side;
    points.insert(points.end(), {float(x), float(y), float((x * x + 3 * y * x) % 29) / 16});
    if (x + 1 < side && y + 1 < side)
      indices.insert(indices.end(), {at, at + 1, at + side, at + 1, at + side + 1, at + side});
  }
  unsigned *all = indices.data();
  meshopt_optimizeVertexCache(all, all, indices.size(), count);
  meshopt_optimizeOverdraw(all, all, indices.size(), points.data(), count, stride, 1.05f);
  meshopt_optimizeVertexFetch(points.data(), all, indices.size(), points.data(), count, stride);
  print("ordered", indices);

  std::vector<unsigned> few(indices.size());
  few.resize(meshopt_simplify(few.data(), all, indices.size(), points.data(), count, stride,
                              indices.size() / 8, 0.1f, 0, nullptr));
  print("simplified", few);

  std::vector<unsigned char> packed(meshopt_encodeIndexBufferBound(indices.size(), count));
  packed.resize(meshopt_encodeIndexBuffer(packed.data(), packed.size(), all, indices.size()));
  int failed = meshopt_decodeIndexBuffer(all, indices.size(), 4, packed.data(), packed.size());
  print("indices", packed);
  packed.resize(meshopt_encodeVertexBufferBound(count, stride));
  packed.resize(
      meshopt_encodeVertexBuffer(packed.data(), packed.size(), points.data(), count, stride));
  failed |= meshopt_decodeVertexBuffer(points.data(), count, stride, packed.data(), packed.size());
  print("points", packed);
  return failed;
}
