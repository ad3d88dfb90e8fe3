// The option of pipes-sort and pipes-reduce that says what their input is.
#pragma once

#include "segment/segments.h"
#include "tool/options.h"

namespace pipes {

inline void add_from_option(CLI::App& app, InputKind& kind) {
  app.add_option("--from", "The input is a stream, or text (default: auto, by its first bytes)")
      ->type_name("KIND")
      ->check(one_of({"auto", "stream", "text"}))
      ->each([&kind](const std::string& name) {
        kind = name == "text" ? InputKind::kText : name == "stream" ? InputKind::kStream : InputKind::kEither;
      });
}

}  // namespace pipes
