// The linker sends the program's calls of these functions here (--wrap).

#include "tests/support/heap_watch.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

namespace gpupca::test {
namespace {

struct HeapWatch {
  std::mutex mutex;
  std::map<void*, Index> blocks;
  Index live = 0;
  Index peak = 0;
};

std::atomic<HeapWatch*> heap_watch = nullptr;
thread_local bool is_noting = false;  // the map of blocks allocates too

/// Notes a new block, or with no bytes one that is about to be freed.
void* note_block(void* block, std::size_t bytes) {
  HeapWatch* watch = heap_watch;
  if (watch == nullptr || is_noting) return block;
  is_noting = true;
  const std::lock_guard lock(watch->mutex);
  Index& known = watch->blocks[block];
  watch->live += static_cast<Index>(bytes) - known;
  known = static_cast<Index>(bytes);
  watch->peak = std::max(watch->peak, watch->live);
  is_noting = false;
  return block;
}

}  // namespace

Index peak_heap_bytes(const std::function<void()>& work) {
  HeapWatch watch;
  heap_watch = &watch;
  try {
    work();
  } catch (...) {
    heap_watch = nullptr;
    throw;
  }
  heap_watch = nullptr;
  return watch.peak;
}

extern "C" {

void* __real_aligned_alloc(std::size_t alignment, std::size_t bytes);
void __real_free(void* block);
void* __real__Znwm(std::size_t bytes);
void __real__ZdlPv(void* block);
void __real__ZdlPvm(void* block, std::size_t bytes);

void* __wrap_aligned_alloc(std::size_t alignment, std::size_t bytes) {
  return note_block(__real_aligned_alloc(alignment, bytes), bytes);
}
void __wrap_free(void* block) { __real_free(note_block(block, 0)); }

// operator new, and operator delete without and with a size.
void* __wrap__Znwm(std::size_t bytes) { return note_block(__real__Znwm(bytes), bytes); }
void __wrap__ZdlPv(void* block) { __real__ZdlPv(note_block(block, 0)); }
void __wrap__ZdlPvm(void* block, std::size_t bytes) { __real__ZdlPvm(note_block(block, 0), bytes); }
}

}  // namespace gpupca::test
