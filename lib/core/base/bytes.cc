#include "base/bytes.h"

#include "base/buffer.h"

namespace pipes {

void copy_bytes(ByteSource& source, ByteSink& sink) {
  InputBuffer input(source);
  while (input.fill()) sink.write(input.take(input.view().size()));
}

}  // namespace pipes
