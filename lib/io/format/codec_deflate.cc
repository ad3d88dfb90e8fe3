// zlib and gzip streams, by ISA-L.
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include "base/error.h"
#include "format/codecs.h"
#include "wire/vint.h"

namespace pipes {
namespace {

uint8_t* as_bytes(const char* at) { return reinterpret_cast<uint8_t*>(const_cast<char*>(at)); }

// The header and the trailer are each read in one piece, and only the deflate data between them as a stream:
// ISA-L by itself does not say exactly where one stream ends and the next begins.
class Inflater final : public Decoder {
 public:
  explicit Inflater(bool is_gzip) : is_gzip_(is_gzip) { isal_inflate_init(&state_); }

  void reset() override {
    has_header_ = false;
    ++streams_;
  }

  Step decode(InputBuffer& input, std::span<char> out) override {
    if (!has_header_ && !take_header(input)) return {};
    if (state_.block_state != ISAL_BLOCK_FINISH) {
      const size_t produced = inflate(input, out);
      if (produced > 0 || state_.block_state != ISAL_BLOCK_FINISH) return {produced};
    }
    return {0, take_trailer(input)};
  }

 private:
  void offer(std::string_view bytes) {
    state_.next_in = as_bytes(bytes.data());
    state_.avail_in = static_cast<uint32_t>(bytes.size());
  }

  bool take_header(InputBuffer& input) {
    const std::string_view bytes = input.view();
    isal_inflate_reset(&state_);
    offer(bytes);
    int result = ISAL_INVALID_WRAPPER;
    if (is_gzip_ && std::string_view("\x1f\x8b").starts_with(bytes.substr(0, 2))) {
      isal_gzip_header header{};
      result = isal_read_gzip_header(&state_, &header);
    } else if (!is_gzip_) {
      isal_zlib_header header{};
      result = isal_read_zlib_header(&state_, &header);
    }
    if (result == ISAL_END_INPUT) return false;
    if (result != ISAL_DECOMP_OK) {
      throw PermanentError(fmt::runtime(streams_ == 1 ? "not a {} file" : "other bytes follow the {} data"),
                           is_gzip_ ? "gzip" : "zlib");
    }
    input.take(bytes.size() - state_.avail_in);
    isal_inflate_reset(&state_);
    checksum_ = is_gzip_ ? 0 : 1;
    held_ = 0;
    return has_header_ = true;
  }

  size_t inflate(InputBuffer& input, std::span<char> out) {
    offer(input.view().substr(held_));
    state_.next_out = as_bytes(out.data());
    state_.avail_out = static_cast<uint32_t>(out.size());
    const int result = isal_inflate(&state_);
    // After an error, ISA-L's count of the bytes left may have wrapped round.
    const size_t used = input.view().size() - std::min<size_t>(state_.avail_in, input.view().size());
    const bool ended = state_.block_state == ISAL_BLOCK_FINISH;
    held_ = std::min<size_t>(used, ended ? std::max(state_.read_in_length, 0) / 8 : sizeof state_.read_in);
    input.take(used - held_);
    if (result < 0) throw PermanentError("the compressed data is damaged");

    const size_t produced = out.size() - state_.avail_out;
    checksum_ = (is_gzip_ ? crc32_gzip_refl : isal_adler32)(checksum_, as_bytes(out.data()), produced);
    return produced;
  }

  bool take_trailer(InputBuffer& input) const {
    char expected[8];
    put_big_endian(expected, is_gzip_ ? __builtin_bswap32(checksum_) : checksum_);
    put_big_endian(expected + 4, __builtin_bswap32(state_.total_out));
    const std::string_view trailer(expected, is_gzip_ ? 8 : 4);
    if (input.view().size() < trailer.size()) return false;
    if (!input.view().starts_with(trailer)) throw PermanentError("the checksum does not match the data");
    input.take(trailer.size());
    return true;
  }

  const bool is_gzip_;
  uint64_t streams_ = 0;
  bool has_header_ = false;
  uint32_t checksum_ = 0;
  size_t held_ = 0;  // Bytes that ISA-L has read ahead, kept in the input in case they follow the stream.
  inflate_state state_;
};

class Deflater final : public Encoder {
 public:
  explicit Deflater(uint16_t wrapper) : wrapper_(wrapper) { start(); }

  void encode(std::string_view bytes, bool ends, ByteSink& sink) override {
    stream_.next_in = as_bytes(bytes.data());
    stream_.avail_in = static_cast<uint32_t>(bytes.size());
    stream_.end_of_stream = ends ? 1 : 0;
    do {
      stream_.next_out = as_bytes(output_);
      stream_.avail_out = sizeof output_;
      if (const int code = isal_deflate(&stream_); code != COMP_OK)
        throw Error("ISA-L failed with code {}", code);
      sink.write({output_, sizeof output_ - stream_.avail_out});
    } while (ends ? stream_.internal_state.state != ZSTATE_END : stream_.avail_in > 0);
    if (ends) start();
  }

 private:
  void start() {
    isal_deflate_init(&stream_);
    stream_.gzip_flag = wrapper_;
    stream_.level = 3;  // Levels 1 and 2 hash the address of `stream_`, so their bytes vary from run to run.
    stream_.level_buf = tables_;
    stream_.level_buf_size = sizeof tables_;
  }

  const uint16_t wrapper_;
  isal_zstream stream_;
  alignas(64) uint8_t tables_[ISAL_DEF_LVL3_DEFAULT];
  char output_[kEncoderOutputBytes];
};

}  // namespace

std::unique_ptr<Decoder> make_zlib_decoder() { return std::make_unique<Inflater>(false); }
std::unique_ptr<Decoder> make_gzip_decoder() { return std::make_unique<Inflater>(true); }
std::unique_ptr<Encoder> make_zlib_encoder(const Configuration&) {
  return std::make_unique<Deflater>(IGZIP_ZLIB);
}
std::unique_ptr<Encoder> make_gzip_encoder(const Configuration&) {
  return std::make_unique<Deflater>(IGZIP_GZIP);
}

}  // namespace pipes
