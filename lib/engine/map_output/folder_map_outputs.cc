#include "map_output/folder_map_outputs.h"

namespace pipes {
namespace {

class FetchedPartition final : public RecordSource {
 public:
  FetchedPartition(std::shared_ptr<Shuffle> shuffle, int partition)
      : shuffle_(std::move(shuffle)), records_(shuffle_->open(partition)) {}

  Schema schema() const override { return records_->schema(); }
  Batch read() override { return records_->read(); }

 private:
  const std::shared_ptr<Shuffle> shuffle_;
  const std::unique_ptr<RecordSource> records_;
};

}  // namespace

FolderMapOutputs::FolderMapOutputs(const Job& job, const JobFolder& folder,
                                   const std::vector<int>& partitions)
    : job_(job),
      folder_(folder),
      shuffles_(job),
      runs_(partitions.empty() ? std::vector<std::string>() : folder.runs_of_maps(), partitions) {}

std::unique_ptr<MapOutput> FolderMapOutputs::create(Attempt& attempt, const Split&, Schema schema) {
  const std::shared_ptr<Shuffle> shuffle = shuffles_.for_one_task(schema);
  return sort_map_output(job_, attempt, *shuffle,
                         [shuffle, path = JobFolder::run_in(folder_.folder_for(attempt.id))](
                             std::vector<Run>& runs) { save_run(*shuffle, runs, path); });
}

std::unique_ptr<RecordSource> FolderMapOutputs::open(int partition) {
  std::shared_ptr<Shuffle> shuffle =
      runs_.fetch(partition, job_.context, [this](Schema schema) { return shuffles_.for_one_task(schema); });
  if (!shuffle) shuffle = shuffles_.for_one_task(shuffles_.shared().schema());
  return std::make_unique<FetchedPartition>(std::move(shuffle), partition);
}

}  // namespace pipes
