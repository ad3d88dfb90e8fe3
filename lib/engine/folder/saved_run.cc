#include "folder/saved_run.h"

#include <algorithm>

#include "segment/segments.h"
#include "shuffle/sorter.h"
#include "wire/vint.h"

namespace pipes {
namespace {

constexpr std::string_view kMagic = "\x89PIPEX\n";
constexpr char kIndexVersion = 1;
constexpr size_t kEntriesOffset = kMagic.size() + 1 + 8;
constexpr size_t kEntryBytes = 4 + 3 * 8;

template <typename Integer>
void append_number(std::string& bytes, Integer value) {
  bytes.resize(bytes.size() + sizeof value);
  put_big_endian(&bytes[bytes.size() - sizeof value], value);
}

// Takes batches of one partition each, in order.
class IndexedRunWriter final : public RecordSink {
 public:
  IndexedRunWriter(std::string path, const SegmentHeader& header)
      : path_(std::move(path)),
        file_(File::create(path_, 0600)),
        bytes_(std::make_unique<OutputBuffer>(file_)) {
    write_stream_start(bytes_);
    segment_ = std::make_unique<SegmentWriter>(bytes_, header, no_counters_);
    append_number(index_, offset_ = bytes_.size());
  }

  void write(const Batch& batch) override {
    if (batch.partitions.front() != partition_) start_partition(batch.partitions.front());
    segment_->write(batch);
    records_ += batch.records.size();
  }

  void finish() override {
    start_partition(partition_ + 1);
    segment_->finish();
    write_stream_end(bytes_);
    bytes_.finish();
    file_.finish();
    append_number(index_, checksum(index_));
    write_file(index_of_run(path_), index_, 0600);
  }

 private:
  void start_partition(uint32_t next) {
    segment_->set_partition(next);  // Writes the last block of the one before.
    if (records_ > 0) {
      append_number(index_, partition_);
      for (const uint64_t number : {offset_, bytes_.size() - offset_, records_})
        append_number(index_, number);
    }
    partition_ = next;
    offset_ = bytes_.size();
    records_ = 0;
  }

  const std::string path_;
  const Counters no_counters_;
  File file_;
  MeasuredSink bytes_;  // Buffered, since a job with many reducers has many small blocks.
  std::unique_ptr<SegmentWriter> segment_;
  std::string index_ = std::string(kMagic) + kIndexVersion;
  uint32_t partition_ = 0;
  uint64_t offset_ = 0;
  uint64_t records_ = 0;
};

// A run's head and then one range of it, which together read as the start of a stream.
class HeadAndRange final : public ByteSource {
 public:
  HeadAndRange(const std::string& path, uint64_t head_size, uint64_t offset, uint64_t size)
      : file_(File::open(path)), end_(head_size), next_range_(offset, offset + size) {}

  size_t read(char* into, size_t capacity) override {
    if (position_ == end_) std::tie(position_, end_) = std::exchange(next_range_, {});
    const size_t size = file_.read_at(position_, into, std::min<uint64_t>(capacity, end_ - position_));
    position_ += size;
    return size;
  }

 private:
  const File file_;
  uint64_t position_ = 0;
  uint64_t end_;
  std::pair<uint64_t, uint64_t> next_range_;
};

// A slice has no trailer, so the index says where its records end.
class SliceRecords final : public RecordSource {
 public:
  SliceRecords(StreamReader& stream, const std::string& name, uint32_t partition, uint64_t records)
      : stream_(stream), name_(name), partition_(partition), left_(records) {}

  Schema schema() const override { return stream_.schema(); }

  Batch read() override {
    if (left_ == 0) return {};
    const Batch batch = stream_.read();
    if (batch.partitions.empty() || batch.partitions.front() != partition_ || batch.records.size() > left_)
      throw PermanentError("{} is not as its index says", name_);
    left_ -= batch.records.size();
    return batch;
  }

 private:
  StreamReader& stream_;
  const std::string& name_;
  const uint32_t partition_;
  uint64_t left_;
};

// Writes all that is read through it.
class CopyingSource final : public ByteSource {
 public:
  CopyingSource(ByteSource& source, ByteSink& copy) : source_(source), copy_(copy) {}

  size_t read(char* into, size_t capacity) override {
    const size_t size = source_.read(into, capacity);
    copy_.write({into, size});
    return size;
  }

 private:
  ByteSource& source_;
  ByteSink& copy_;
};

struct FetchedPartition final : RecordSource {
  Schema schema() const override { return records->schema(); }
  Batch read() override { return records->read(); }

  std::shared_ptr<Shuffle> shuffle;
  std::unique_ptr<RecordSource> records;
};

class FolderMapOutputs final : public MapOutputs {
 public:
  FolderMapOutputs(const Job& job, const JobFolder& folder, const std::vector<int>& partitions)
      : job_(job),
        folder_(folder),
        shuffles_(job, partitions.empty() ? 0 : slice_budget_bytes()),
        unopened_(partitions.begin(), partitions.end()) {
    if (partitions.empty()) return;
    paths_ = folder.runs_of_maps();
    head_sizes_.resize(paths_.size());
    for (const int partition : partitions) record_counts_[partition];
    load_slices(*unopened_.begin(), [&](uint32_t partition, const Slice& slice) {
      if (const auto count = record_counts_.find(partition); count != record_counts_.end())
        count->second += slice.records;
    });
  }

  std::unique_ptr<MapOutput> create(Attempt& attempt, const Split&, Schema schema) override {
    const std::shared_ptr<Shuffle> shuffle = shuffles_.for_one_task(schema);
    const std::string path = JobFolder::run_in(folder_.folder_for(attempt.id));
    return sort_map_output(job_, attempt, *shuffle,
                           [=](std::vector<Run>& runs) { save_run(*shuffle, runs, path); });
  }

  uint32_t partitions() const override { return job_.spec.reduces; }

  uint64_t record_count(int partition) const override { return record_counts_.at(partition); }

  // Copies the partition into a shuffle of its own, as a reduce on Hadoop fetches it. One run is open at a
  // time, and none that lacks the partition is read.
  std::unique_ptr<RecordSource> open(int partition) override {
    auto fetched = std::make_unique<FetchedPartition>();
    std::shared_ptr<Shuffle>& shuffle = fetched->shuffle;
    for (const Slice& slice : take_slices(partition)) fetch_or_advise(partition, slice, shuffle);
    if (paths_.empty()) shuffle = shuffles_.for_one_task(job_.usual_map_output());
    if (!shuffle) fetch_or_advise(partition, {}, shuffle);  // For the types, which any head names.
    fetched->records = shuffle->open(partition);
    return fetched;
  }

 private:
  struct Slice {
    size_t run;
    uint64_t offset;
    uint64_t size;
    uint64_t records;
  };

  using SeeSlice = std::function<void(uint32_t partition, const Slice&)>;

  uint64_t slice_budget_bytes() const { return job_.resources.memory_bytes / 8; }

  // Reads all the indexes, and keeps the slices of `first` and of as many partitions after it as fit.
  void load_slices(uint32_t first, const SeeSlice& see = {}) {
    const size_t most = slice_budget_bytes() / (sizeof(Slice) * (paths_.size() + 1));
    std::map<uint32_t, std::vector<Slice>> loaded{{first, {}}};
    for (auto next = unopened_.upper_bound(first);
         next != unopened_.end() && slices_.size() + loaded.size() < most; ++next)
      loaded[*next];
    for (size_t run = 0; run < paths_.size(); ++run) {
      job_.context.check_stop();
      read_index(run, [&](uint32_t partition, const Slice& slice) {
        if (see) see(partition, slice);
        if (const auto wanted = loaded.find(partition); wanted != loaded.end())
          wanted->second.push_back(slice);
      });
    }
    slices_.merge(loaded);
  }

  std::vector<Slice> take_slices(uint32_t partition) {
    const std::lock_guard lock(mutex_);
    if (!slices_.contains(partition)) load_slices(partition);
    unopened_.erase(partition);
    return std::move(slices_.extract(partition).mapped());
  }

  void read_index(size_t run, const SeeSlice& see) {
    const std::string path = index_of_run(paths_[run]);
    const std::string bytes = read_file(path);
    if (!bytes.starts_with(kMagic) || bytes.size() < kEntriesOffset + 8)
      throw PermanentError("{} is not the index of a run, or was cut short", path);
    if (const auto version = static_cast<unsigned char>(bytes[kMagic.size()]); version != kIndexVersion)
      throw PermanentError("{} has format version {}; this release reads version {}", path, version,
                           int{kIndexVersion});
    const size_t end = bytes.size() - 8;
    if ((end - kEntriesOffset) % kEntryBytes != 0 ||
        checksum({bytes.data(), end}) != get_big_endian<uint64_t>(&bytes[end]))
      throw PermanentError("{} is damaged: its checksum is wrong", path);

    const auto number_at = [&](size_t at) { return get_big_endian<uint64_t>(&bytes[at]); };
    if (head_sizes_[run] == 0) head_sizes_[run] = number_at(kEntriesOffset - 8);
    for (size_t at = kEntriesOffset; at < end; at += kEntryBytes)
      see(get_big_endian<uint32_t>(&bytes[at]),
          {run, number_at(at + 4), number_at(at + 12), number_at(at + 20)});
  }

  void fetch_or_advise(uint32_t partition, const Slice& slice, std::shared_ptr<Shuffle>& shuffle) {
    try {
      fetch(partition, slice, shuffle);
    } catch (const PermanentError& error) {
      throw JobFolder::damaged_result(error.what(), parent_path(paths_[slice.run]));
    }
  }

  void fetch(uint32_t partition, const Slice& slice, std::shared_ptr<Shuffle>& shuffle) {
    job_.context.check_stop();
    const std::string& path = paths_[slice.run];
    const std::string name = fmt::format("partition {} of {}", partition, path);
    HeadAndRange bytes(path, head_sizes_[slice.run], slice.offset, slice.size);
    InputBuffer input(bytes, std::min<uint64_t>(slice.size + 4096, Buffer::kLargeBytes));
    StreamReader stream(input, name);
    if (!stream.next_segment()) throw PermanentError("{} holds no map's output", path);

    const SegmentHeader& header = stream.header();
    if (!shuffle || shuffle->schema() != header.schema) shuffle = shuffles_.for_one_task(header.schema);
    if (header.partitions != shuffle->partitions() || header.order != shuffle->order().settings())
      throw PermanentError("{} was sorted for another count of reducers, or another comparator", path);
    SliceRecords records(stream, name, partition, slice.records);
    Sorter sorter(*shuffle, shuffle->store());
    sorter.add_sorted(records);
    shuffle->add(static_cast<int>(slice.run), sorter.take_runs());
  }

  const Job& job_;
  const JobFolder& folder_;
  JobShuffles shuffles_;
  std::vector<std::string> paths_;
  std::vector<uint64_t> head_sizes_;
  std::map<uint32_t, uint64_t> record_counts_;
  std::mutex mutex_;
  std::set<uint32_t> unopened_;
  std::map<uint32_t, std::vector<Slice>> slices_;  // Of the next few partitions to be opened.
};

}  // namespace

std::string index_of_run(const std::string& path) { return path + ".index"; }

void copy_run(const std::string& from, const std::string& to, const std::function<void()>& check_stop) {
  File source = File::open(from);
  File copy = File::create(to, 0600);
  CopyingSource bytes(source, copy);
  InputBuffer input(bytes, std::min<uint64_t>(source.size() + 4096, Buffer::kLargeBytes));
  StreamReader stream(input, from);
  if (!stream.next_segment()) throw PermanentError("{} holds no map's output", from);
  while (!stream.read().empty()) check_stop();
  if (stream.next_segment()) throw PermanentError("{} holds more than one map's output", from);
  copy.finish();
  write_file(index_of_run(to), read_file(index_of_run(from)), 0600);
}

std::string fingerprint_of_run(const std::string& path) {
  constexpr uint64_t kEndBytes = 256;
  if (!path_exists(path)) return "";
  const File file = File::open(path);
  const uint64_t size = file.size();
  std::string end(std::min(size, kEndBytes), '\0');
  end.resize(file.read_at(size - end.size(), end.data(), end.size()));
  return fmt::format("{:016x}", checksum(end));
}

void save_run(const Shuffle& shuffle, const std::vector<Run>& runs, const std::string& path) {
  IndexedRunWriter writer(path, sorted_header(shuffle));
  shuffle.write_to(runs, writer);
  writer.finish();
}

std::unique_ptr<MapOutputs> make_folder_map_outputs(const Job& job, const JobFolder& folder,
                                                    const std::vector<int>& partitions) {
  return std::make_unique<FolderMapOutputs>(job, folder, partitions);
}

}  // namespace pipes
