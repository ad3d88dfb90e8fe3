#pragma once

#include <cstddef>
#include <cstdint>

namespace pipes {

// Zeroed memory straight from the kernel, which counts only once it is touched, and is returned on
// destruction.
class Pages {
 public:
  // Huge pages cost a twentieth as much to fault in, but 2 MiB at a time. So the first and last `small_bytes`
  // stay in small pages, for the sake of small jobs.
  explicit Pages(size_t size, size_t small_bytes = 0);
  Pages(const Pages&) = delete;
  ~Pages();

  char* data() const { return data_; }
  size_t size() const { return size_; }

  // Returns them to the kernel, so that they are zeroed and count no more.
  void discard();

 private:
  size_t size_;
  char* data_;
};

// The least of the machine's memory and the limits of this process's control groups and address space.
uint64_t memory_limit_bytes();

// The cores that this process may use, by its affinity and its control groups.
int usable_cores();

uint64_t descriptor_limit();
uint64_t address_limit_bytes();

// How many more processes and threads its control groups allow, or its user may have in all.
uint64_t process_limit();

}  // namespace pipes
