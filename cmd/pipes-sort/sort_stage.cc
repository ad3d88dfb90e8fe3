#include "sort_stage.h"
#include "budget/machine.h"
#include "budget/resources.h"
#include "conf/keys.h"
#include "segment/gather.h"
#include "storage/new_file.h"

namespace pipes {

void run_sort_stage(Configuration conf, const SortStageOptions& options) {
  check_keys(conf);
  check_key_order(conf);
  check_partitioner(conf);
  const Resources resources(conf);
  resources.fit_allocator();
  const int threads = std::min(resources.jobs, usable_cores());  // More would only make shorter runs.
  Segments segments(options.paths, options.kind, conf);
  std::unique_ptr<Shuffle> shuffle;
  const auto sort = [&] {
    if (shuffle) return;
    if (segments.next()) {
      adopt_settings(segments.header(), conf);
      shuffle =
          gather(segments, conf, {resources.memory_bytes, threads, false, resources.temporary_folder}, false);
    } else {
      shuffle = make_empty_shuffle(conf);
    }
  };
  check_may_replace("-o", {options.output_path}, {});
  NewFile out(options.output_path);
  if (options.writes_text) {
    sort();
    const std::unique_ptr<RecordSink> writer = make_text_writer(out, shuffle->schema(), conf);
    shuffle->write_to(*writer);
    writer->finish();
  } else if (out.file().is_terminal()) {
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
  resources.syncs ? out.finish_synced() : out.finish();
}

}  // namespace pipes
