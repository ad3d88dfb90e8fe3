#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "storage/storage.h"

namespace pipes {

// A change to an output that takes several renames, and is undone if it cannot be finished. Nothing is
// removed: what makes way goes into the folder `aside`, which is made if need be and is the caller's to
// remove.
class Renames {
 public:
  using Notice = std::function<void(const std::string& from, const std::string& to)>;

  // `announce` is called before each rename. `storage` must outlive this.
  Renames(Storage& storage, std::string aside, Notice announce = {})
      : storage_(storage), aside_(std::move(aside)), announce_(std::move(announce)) {}

  // Calls `steps`, which calls the rest. If that throws, all is put back; or, failing that too, the Error
  // says where the older files are.
  void all_or_none(const std::function<void()>& steps);

  // Nothing may be at `to`.
  void move(const std::string& from, const std::string& to);
  void set_aside(const std::string& uri);
  void replace(const std::string& from, const std::string& to);

 private:
  void undo();

  Storage& storage_;
  const std::string aside_;
  const Notice announce_;
  std::vector<std::pair<std::string, std::string>> tried_;
  bool has_aside_ = false;
};

}  // namespace pipes
