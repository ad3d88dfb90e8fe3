#include "output/part_writer.h"

#include "base/log.h"

namespace pipes {

PartWriter::PartWriter(const Job& job, OutputCommitter& committer, Attempt& attempt, Schema schema)
    : job_(job),
      committer_(committer),
      attempt_(attempt),
      schema_(schema),
      suffix_(job.output_format.suffix) {
  make_folders(committer.work_folder(attempt.id));
  if (job.spec.host_writes && !job.spec.is_output_lazy) open();
}

void PartWriter::open() {
  if (!suffix_) return;
  part_.emplace(committer_.open_part(attempt_.id, fmt::format("part-{:05}{}", attempt_.id.task, *suffix_)));
  records_ = job_.output_format.open(*part_, schema_);
}

void PartWriter::write(const Batch& batch) {
  if (!job_.spec.host_writes) {
    return warn_hazard("no writer",
                       "the program's records were dropped, as on Hadoop, since nobody writes them: "
                       "give -D mapreduce.pipes.isjavarecordwriter=true");
  }
  if (!records_) open();
  if (records_) records_->write(batch);
}

void PartWriter::finish() {
  if (records_) records_->finish();
  attempt_.counters.add(counter::kBytesWritten, part_ ? static_cast<int64_t>(part_->size()) : 0);
  if (part_) part_->finish();
}

}  // namespace pipes
