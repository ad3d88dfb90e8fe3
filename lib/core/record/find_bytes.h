// The one vector pass over text: where are the line ends and the separators?
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace pipes {

// Writes the offset of each LF, CR and `extra` in `text`, in order, and returns how many there are.
// `text` must be padded, and `offsets` must have room for text.size() + 64 of them.
using FindBytes = size_t (*)(std::string_view text, char extra, uint32_t* offsets);

// The versions that this processor can run: the portable one first, the fastest last.
const std::vector<FindBytes>& find_bytes_versions();

}  // namespace pipes
