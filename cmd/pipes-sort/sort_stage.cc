#include "sort_stage.h"

#include "budget/resources.h"
#include "conf/keys.h"
#include "fill.h"
#include "placed_text.h"
#include "segment/gather.h"
#include "steady_packer.h"
#include "storage/new_file.h"

namespace pipes {
namespace {

class SortStage {
 public:
  SortStage(Configuration conf, const SortStageOptions& options, const Resources& resources)
      : conf_(std::move(conf)),
        limits_(resources.memory_bytes, resources.jobs, false, resources.temporary_folder),
        crew_(resources.jobs, resources.large_record_bytes()),
        segments_(options.paths, options.kind, conf_) {
    limits_.check_stop = [this] { crew_.check_stop(); };
  }

  void write_text(File& out) {
    const bool is_weighed = sort(crew_.threads() > 1 && takes_placed_writes(out));
    if (is_weighed && write_placed_text(*shuffle_, conf_, out, crew_)) return;
    const std::unique_ptr<RecordSink> writer = make_text_writer(out, shuffle_->schema(), conf_);
    shuffle_->write_to(*writer);
    writer->finish();
  }

  void write_segment(ByteSink& out) {
    sort(false);
    SegmentHeader header = sorted_header(*shuffle_);
    header.is_alone = true;
    SegmentWriter writer(out, header, segments_.counters());
    SteadyPacker packer(writer);
    shuffle_->write_to(packer);
    packer.finish();
  }

 private:
  // Returns whether the runs are fit for write_placed_text(), which they are only made if `for_placed_text`.
  bool sort(bool for_placed_text) {
    if (!segments_.next()) {
      shuffle_ = make_empty_shuffle(conf_);
      return false;
    }
    adopt_settings(segments_.header(), conf_);
    shuffle_ = std::make_unique<Shuffle>(conf_, segments_.header().schema, partitions_of(conf_), limits_);
    const bool weighs = for_placed_text && shuffle_->schema() == Schema();
    if (weighs) weigh_as_text(*shuffle_, conf_);
    return fill_shuffle(*shuffle_, segments_, conf_, crew_, weighs) && weighs;
  }

  Configuration conf_;
  ShuffleLimits limits_;
  Crew crew_;
  Segments segments_;
  std::unique_ptr<Shuffle> shuffle_;
};

}  // namespace

void run_sort_stage(Configuration conf, const SortStageOptions& options) {
  check_keys(conf);
  check_key_order(conf);
  check_partitioner(conf);
  const Resources resources(conf);
  resources.fit_allocator();
  SortStage stage(std::move(conf), options, resources);
  check_may_replace("-o", {options.output_path}, {});
  NewFile out(options.output_path);
  if (options.writes_text) {
    stage.write_text(out.file());
  } else if (out.file().is_terminal()) {
    throw UsageError(
        "a record stream is binary, and standard output is a terminal. Pipe it to pipes-reduce, or give "
        "--text or -o FILE");
  } else {
    write_stream(out, "pipes-sort", [&] { stage.write_segment(out); });
  }
  resources.syncs ? out.finish_synced() : out.finish();
}

}  // namespace pipes
