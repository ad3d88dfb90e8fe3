#include <algorithm>
#include <filesystem>

#include "conf/keys.h"
#include "os/process.h"
#include "segment/gather.h"
#include "sort_stage.h"

namespace pipes {
namespace {

// Such an output is written beside the input and renamed, so that a full disk or a kill loses nothing.
bool replaces_input(const SortStageOptions& options) {
  const auto is_output = [&](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::equivalent(path == "-" ? "/dev/stdin" : path, options.output_path, ignored);
  };
  return options.output_path != "-" && is_regular_file(options.output_path) &&
         (options.paths.empty() ? is_output("-")
                                : std::any_of(options.paths.begin(), options.paths.end(), is_output));
}

}  // namespace

void run_sort_stage(Configuration conf, const SortStageOptions& options) {
  check_keys(conf);
  check_key_order(conf);
  check_partitioner(conf);
  const Resources resources(conf);
  Segments segments(options.paths, options.kind, conf);
  std::unique_ptr<Shuffle> shuffle;
  const auto sort = [&] {
    if (shuffle) return;
    if (segments.next()) {
      adopt_settings(segments.header(), conf);
      shuffle = gather(segments, conf, resources, false);
    } else {
      shuffle = make_empty_shuffle(conf);
    }
  };
  std::optional<Keeper> keeper;
  const bool is_in_place = replaces_input(options);
  const std::string destination = is_in_place ? std::filesystem::canonical(options.output_path).string() : "";
  const std::string path =
      is_in_place
          ? keeper.emplace().make_scratch_folder(parent_path(destination) + "/.pipes-sort-") + "/sorted"
          : options.output_path;
  if (path != "-") sort();  // Bad input must not cost the user an earlier run.

  File out = File::create(path);
  if (options.writes_text) {
    sort();
    const std::unique_ptr<RecordSink> writer = make_text_writer(out, shuffle->schema(), conf);
    shuffle->write_to(*writer);
    writer->finish();
  } else if (out.is_terminal()) {
    throw UsageError(
        "a record stream is binary, and standard output is a terminal. Pipe it to pipes-reduce, or give "
        "--text or -o FILE");
  } else {
    write_stream(out, "pipes-sort", [&] {
      sort();
      SegmentHeader header = sorted_header(*shuffle);
      header.is_alone = true;
      SegmentWriter writer(out, header, segments.counters());
      shuffle->write_to(writer);
      writer.finish();
    });
  }
  out.finish();
  if (!is_in_place) return;
  std::filesystem::permissions(path, std::filesystem::status(destination).permissions());
  rename_path(path, destination);
}

}  // namespace pipes
