// Writes a shuffle as text from several threads. Blocks are weighed by the bytes of their lines as they are
// stored, so the place of each range of keys in the file is known before any is merged, and no thread holds
// back its lines for an earlier one.
#pragma once

#include "crew.h"
#include "os/file.h"
#include "shuffle/shuffle.h"

namespace pipes {

// Whether `file` can be written at any place: it is regular, and not open for appending.
bool takes_placed_writes(const File& file);

// Call it on a shuffle of Text keys and values, before it has runs.
void weigh_as_text(const Shuffle& shuffle, const Configuration& conf);

// Writes what make_text_writer() would, from the file's position, and leaves that after the last line. Each
// run must really be in order. Returns false, having done nothing, if there are too few records or too little
// memory for two threads.
bool write_placed_text(const Shuffle& shuffle, const Configuration& conf, const File& file, Crew& crew);

}  // namespace pipes
