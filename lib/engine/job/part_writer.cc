#include "job/part_writer.h"

#include "base/log.h"

namespace pipes {

void set_output_folder(Attempt& attempt, const std::string& folder) {
  attempt.conf.set("mapreduce.task.output.dir", "file:" + folder);
}

PartWriter::PartWriter(const OutputFormat& format, Attempt& attempt, std::string folder, Schema schema)
    : format_(format),
      attempt_(attempt),
      folder_(std::move(folder)),
      schema_(schema),
      is_ours_to_write_(host_writes(attempt.conf)),
      suffix_(format.suffix()) {
  make_folders(folder_);
  if (is_ours_to_write_ && suffix_ && !attempt.conf.get_bool("pipes.output.lazy", false)) open();
}

void PartWriter::open() {
  file_ = File::create(fmt::format("{}/part-{:05}{}", folder_, attempt_.id.task, *suffix_));
  records_ = format_.open(*file_, schema_);
}

void PartWriter::write(const Batch& batch) {
  if (!is_ours_to_write_) {
    return warn_hazard("no writer",
                       "the program's records were dropped, as on Hadoop, since nobody writes them: "
                       "give -D mapreduce.pipes.isjavarecordwriter=true");
  }
  if (!suffix_) return;
  if (!records_) open();
  records_->write(batch);
}

void PartWriter::finish() {
  if (records_) records_->finish();
  attempt_.counters.add(counter::kBytesWritten, file_ ? static_cast<int64_t>(file_->size()) : 0);
  if (file_) file_->finish();
}

void write_part(const OutputFormat& format, Attempt& attempt, const std::string& folder,
                const std::function<void(const OpenSink&)>& work) {
  set_output_folder(attempt, folder);
  std::optional<PartWriter> part;
  work([&](Schema schema) -> RecordSink& { return part.emplace(format, attempt, folder, schema); });
}

}  // namespace pipes
