// The makers behind the rows of the codec table, for that table and the files that define them.
#pragma once

#include "format/codec.h"

namespace pipes {

// How much an encoder gathers before it writes to its sink.
inline constexpr size_t kEncoderOutputBytes = size_t{128} << 10;

std::unique_ptr<Decoder> make_zlib_decoder();
std::unique_ptr<Decoder> make_gzip_decoder();
std::unique_ptr<Decoder> make_bzip2_decoder();
std::unique_ptr<Decoder> make_snappy_decoder();
std::unique_ptr<Decoder> make_lz4_decoder();
std::unique_ptr<Decoder> make_zstd_decoder();

std::unique_ptr<Encoder> make_zlib_encoder(const Configuration& conf);
std::unique_ptr<Encoder> make_gzip_encoder(const Configuration& conf);
std::unique_ptr<Encoder> make_bzip2_encoder(const Configuration& conf);
std::unique_ptr<Encoder> make_snappy_encoder(const Configuration& conf);
std::unique_ptr<Encoder> make_lz4_encoder(const Configuration& conf);
std::unique_ptr<Encoder> make_zstd_encoder(const Configuration& conf);

}  // namespace pipes
