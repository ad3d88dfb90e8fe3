#include <bzlib.h>

#include <new>

#include "base/error.h"
#include "format/codecs.h"

namespace pipes {
namespace {

class Bzip2Decoder final : public Decoder {
 public:
  Bzip2Decoder() = default;
  Bzip2Decoder(const Bzip2Decoder&) = delete;
  ~Bzip2Decoder() override { BZ2_bzDecompressEnd(&stream_); }

  void reset() override {
    BZ2_bzDecompressEnd(&stream_);
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
    ++streams_;
  }

  Step decode(InputBuffer& input, std::span<char> out) override {
    stream_.next_in = const_cast<char*>(input.view().data());
    stream_.avail_in = static_cast<unsigned>(input.view().size());
    stream_.next_out = out.data();
    stream_.avail_out = static_cast<unsigned>(out.size());
    const int result = BZ2_bzDecompress(&stream_);
    if (result == BZ_MEM_ERROR) throw std::bad_alloc();
    if (result == BZ_DATA_ERROR_MAGIC) {
      throw PermanentError("{}", streams_ == 1 ? "not a bzip2 file" : "other bytes follow the bzip2 data");
    }
    input.take(input.view().size() - stream_.avail_in);
    if (result < 0) throw PermanentError("the compressed data is damaged");
    return {out.size() - stream_.avail_out, result == BZ_STREAM_END};
  }

 private:
  bz_stream stream_{};
  uint64_t streams_ = 0;
};

class Bzip2Encoder final : public Encoder {
 public:
  Bzip2Encoder() = default;
  Bzip2Encoder(const Bzip2Encoder&) = delete;
  ~Bzip2Encoder() override { BZ2_bzCompressEnd(&stream_); }

  void encode(std::string_view bytes, bool ends, ByteSink& sink) override {
    if (stream_.state == nullptr && BZ2_bzCompressInit(&stream_, 9, 0, 0) != BZ_OK) throw std::bad_alloc();
    stream_.next_in = const_cast<char*>(bytes.data());
    stream_.avail_in = static_cast<unsigned>(bytes.size());
    for (int result = BZ_OK; ends ? result != BZ_STREAM_END : stream_.avail_in > 0;) {
      stream_.next_out = output_;
      stream_.avail_out = sizeof output_;
      result = BZ2_bzCompress(&stream_, ends ? BZ_FINISH : BZ_RUN);
      if (result < 0) throw Error("bzip2 failed with code {}", result);
      sink.write({output_, sizeof output_ - stream_.avail_out});
    }
    if (ends) BZ2_bzCompressEnd(&stream_);
  }

 private:
  bz_stream stream_{};
  char output_[kEncoderOutputBytes];
};

}  // namespace

std::unique_ptr<Decoder> make_bzip2_decoder() { return std::make_unique<Bzip2Decoder>(); }
std::unique_ptr<Encoder> make_bzip2_encoder(const Configuration&) { return std::make_unique<Bzip2Encoder>(); }

}  // namespace pipes
