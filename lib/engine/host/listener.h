#pragma once

#include "os/file.h"

namespace pipes {

// Listens on a free TCP port of 127.0.0.1 alone. Neither it nor its connections block.
class LoopbackListener {
 public:
  LoopbackListener();

  int fd() const { return fd_.get(); }
  int port() const { return port_; }

  // No descriptor if nobody is waiting.
  Fd accept() const;

 private:
  Fd fd_;
  int port_ = 0;
};

}  // namespace pipes
