// What an input format is made of: a way to read one file, and a way to cut files into splits.
#pragma once

#include <memory>
#include <vector>

#include "format/input_file.h"
#include "record/record.h"

namespace pipes {

// Holds settings only, so any thread may call it.
class FileFormat {
 public:
  virtual ~FileFormat() = default;

  virtual bool is_splittable(const FileStatus& file) const = 0;
  virtual uint64_t min_split_bytes() const { return 1; }
  virtual bool reads_map_files() const { return false; }

  // The records that belong to the range of `file`, which outlives them. The caller names the file in errors.
  virtual std::unique_ptr<RecordSource> open(InputFile& file) const = 0;
};

// These throw UsageError for a bad setting.
std::unique_ptr<FileFormat> make_text_format(const Configuration& conf);
std::unique_ptr<FileFormat> make_key_value_format(const Configuration& conf);
std::unique_ptr<FileFormat> make_n_line_format(const Configuration& conf);
std::unique_ptr<FileFormat> make_fixed_length_format(const Configuration& conf);
std::unique_ptr<FileFormat> make_xml_format(const Configuration& conf);
std::unique_ptr<FileFormat> make_sequence_format(const Configuration& conf);
std::unique_ptr<FileFormat> make_sequence_as_text_format(const Configuration& conf);
std::unique_ptr<FileFormat> make_sequence_as_binary_format(const Configuration& conf);
std::unique_ptr<FileFormat> make_auto_format(const Configuration& conf);

// As FileInputFormat, CombineFileInputFormat and NLineInputFormat cut, in the order of `files`.
using Cut = std::vector<Split>(const std::vector<FileStatus>& files, const FileFormat& format,
                               const Configuration& conf);
Cut cut_by_size;
Cut cut_and_combine;
Cut cut_by_lines;

}  // namespace pipes
