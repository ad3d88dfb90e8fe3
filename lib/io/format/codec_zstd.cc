#include <zstd.h>

#include "base/error.h"
#include "conf/keys.h"
#include "format/codecs.h"

namespace pipes {
namespace {

size_t checked(size_t result) {
  if (ZSTD_isError(result) != 0) throw PermanentError("zstd says: {}", ZSTD_getErrorName(result));
  return result;
}

class ZstdDecoder final : public Decoder {
 public:
  void reset() override { ZSTD_DCtx_reset(context_.get(), ZSTD_reset_session_only); }

  Step decode(InputBuffer& input, std::span<char> out) override {
    ZSTD_inBuffer from{input.view().data(), input.view().size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const bool ended = checked(ZSTD_decompressStream(context_.get(), &to, &from)) == 0;
    input.take(from.pos);
    return {to.pos, ended};
  }

 private:
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class ZstdEncoder final : public Encoder {
 public:
  explicit ZstdEncoder(int64_t level) {
    level = std::clamp<int64_t>(level, ZSTD_minCLevel(), ZSTD_maxCLevel());
    checked(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, static_cast<int>(level)));
    checked(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1));
  }

  void encode(std::string_view bytes, bool ends, ByteSink& sink) override {
    ZSTD_inBuffer from{bytes.data(), bytes.size(), 0};
    size_t unwritten = 0;
    do {
      ZSTD_outBuffer to{output_, sizeof output_, 0};
      unwritten =
          checked(ZSTD_compressStream2(context_.get(), &to, &from, ends ? ZSTD_e_end : ZSTD_e_continue));
      sink.write({output_, to.pos});
    } while (ends ? unwritten > 0 : from.pos < from.size);
  }

 private:
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  char output_[kEncoderOutputBytes];
};

}  // namespace

std::unique_ptr<Decoder> make_zstd_decoder() { return std::make_unique<ZstdDecoder>(); }

std::unique_ptr<Encoder> make_zstd_encoder(const Configuration& conf) {
  return std::make_unique<ZstdEncoder>(conf.get(keys.zstd_level));
}

}  // namespace pipes
