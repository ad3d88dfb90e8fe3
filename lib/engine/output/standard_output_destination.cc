// -output -: the parts are staged like any others, so that a job that fails prints nothing.
#include <algorithm>

#include "base/log.h"
#include "output/destination.h"
#include "storage/uri.h"

namespace pipes {
namespace {

class StandardOutputDestination final : public Destination {
 public:
  std::optional<FileStatus> status() const override { return std::nullopt; }
  std::vector<FileStatus> list(const std::string&) const override { return {}; }
  bool holds(const std::string&) const override { return false; }

  void deliver(const std::string& whole, Arrival) override {
    std::vector<std::string> names = list_folder(whole);
    std::erase(names, kSuccess);
    if (std::erase_if(names, [](const std::string& name) { return !name.starts_with("part-"); }) > 0)
      warn("side files",
           "only part files go to standard output, so the other files that tasks wrote are dropped");
    // part-100000 follows part-99999.
    std::ranges::stable_sort(names, {}, [](const std::string& name) {
      return std::max<size_t>(std::min(name.find_first_not_of("0123456789", 5), name.size()), 10);
    });
    File out = File::create("-");
    for (const std::string& name : names) {
      File part = File::open(child_uri(whole, name));
      copy_bytes(part, out);
    }
    out.finish();
  }
};

}  // namespace

std::unique_ptr<Destination> make_standard_output_destination() {
  return std::make_unique<StandardOutputDestination>();
}

}  // namespace pipes
