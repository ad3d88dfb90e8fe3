#include "spread/dealer.h"

#include <unistd.h>

#include <cmath>
#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

#include "base/text.h"
#include "spread/piece.h"
#include "spread/portions.h"
#include "spread/spreader.h"

namespace pipes {
namespace {

using Verdict = SpreadProgram::Verdict;
using BlockPointer = std::unique_ptr<Shelf::Block>;

// How soon a spare core, a verdict or a stop is noticed.
constexpr std::chrono::milliseconds kTick{4};

struct Piece {
  Portion portion;
  std::unique_ptr<Attempt> attempt;  // Null for the first piece, which is run as the task's own.
  std::deque<BlockPointer> output;
  bool has_ended = false;
  std::thread thread;
};

class Dealer final : private RecordSource {
 public:
  Dealer(SpreadProgram& program, Attempt& attempt, RecordSource& input)
      : program_(program),
        attempt_(attempt),
        input_(input),
        first_(pieces_.emplace(0, Piece{{0, Portion::kOpenEnd}}).first->second),
        first_blocks_(input.schema(), [this] { return next_input(first_); }) {}
  Dealer(const Dealer&) = delete;
  ~Dealer() override { stop_threads(); }

  void run(RecordSink& output) {
    try {
      program_.step->run(attempt_, *this, output);
      end_piece(first_);
      join_later_pieces(output);
    } catch (...) {
      fail(nullptr);
    }
    stop_threads();
    if (error_) report_failure();
    if (pieces_.size() > 1 && program_.rests_on_reducer) attempt_.counters.add(kMapsSummedInPieces, 1);
  }

 private:
  // The first process's input, which is the task's own until another core could help.
  Schema schema() const override { return input_.schema(); }

  Batch read() override {
    if (!reader_.joinable() && could_use_cores(first_.portion)) start_reading_ahead();
    if (reader_.joinable()) return first_blocks_.read();
    const Batch batch = input_.read();
    for (const Record& record : batch.records) known_ += weight_of(record);
    first_.portion.advance_to(known_);
    return batch;
  }

  bool could_use_cores(const Portion& portion) const {
    return program_.cores.count() > 0 && program_.verdict() != Verdict::kFailed &&
           !keeps_up(portion.measured_seconds_per_byte().value_or(program_.pace.seconds_per_byte));
  }

  template <typename Work>
  std::thread start_thread(Piece* piece, Work work) {
    return std::thread([this, piece, work, gate = large_buffer_gate] {
      const LogScope scope(attempt_.context.log);
      large_buffer_gate = gate;
      try {
        work();
      } catch (...) {
        fail(piece);
      }
    });
  }

  void start_reading_ahead() {
    held_at_ = known_;
    reader_ = start_thread(nullptr, [this] { read_ahead(); });
  }

  void read_ahead() {
    const std::unique_ptr<CutRule> cuts = make_cut_rule(attempt_.conf, program_.role, schema().key);
    ShelfWriter writer(program_.shelf, [this](BlockPointer block) { add_input(std::move(block)); });
    std::unique_lock lock(mutex_);
    while (!stop_.is_raised()) {
      const Verdict verdict = program_.verdict();
      while (verdict == Verdict::kPassed && give_out_work()) {
      }
      hold_back_first(verdict);
      if (!wants_more(verdict)) {
        wakes_reader_.wait_for(lock, kTick);
        continue;
      }
      lock.unlock();
      const Batch batch = input_.read();
      batch.empty() ? writer.finish() : pack(batch, *cuts, writer);
      lock.lock();
      is_at_end_ = batch.empty();
      if (is_at_end_) changed_.notify_all();
    }
  }

  // Ends a block at the first place that allows a cut, once it is a small share of what has been read.
  void pack(Batch batch, CutRule& cuts, ShelfWriter& writer) {
    const uint64_t grain = std::min<uint64_t>(known_ / (64 * program_.cores.all()), 96 << 10);
    size_t start = 0;
    for (size_t i = 0; i < batch.records.size(); ++i) {
      if (packed_weight_ > grain && cuts.allows(batch.records, i)) {
        writer.write(batch.first(i).after(start));
        writer.finish();
        start = i;
        const std::lock_guard lock(mutex_);
        cuts_.insert(known_);
      }
      packed_weight_ += weight_of(batch.records[i]);
    }
    writer.write(batch.after(start));
    cuts.pass(batch.records);
  }

  void add_input(BlockPointer block) {
    const std::lock_guard lock(mutex_);
    const bool is_awaited = last().portion.next() == known_;
    known_ += std::max<uint64_t>(std::exchange(packed_weight_, 0), 1);
    blocks_.emplace(known_, std::move(block));
    if (is_awaited) changed_.notify_all();
  }

  BlockPointer next_input(Piece& piece) {
    Portion& portion = piece.portion;
    std::unique_lock lock(mutex_);
    while (true) {
      if (stop_.is_raised() || attempt_.stop.is_raised()) throw Cancelled();
      if (portion.next() == portion.end || (is_at_end_ && portion.next() == known_)) return nullptr;
      if (portion.next() < known_ && (portion.sent() == 0 || portion.next() < held_at_)) break;
      wakes_reader_.notify_one();
      changed_.wait_for(lock, 5 * kTick);
    }
    cuts_.erase(portion.next());
    auto entry = blocks_.extract(blocks_.upper_bound(portion.next()));
    portion.advance_to(entry.key());
    return std::move(entry.mapped());
  }

  // What is in a pipe cannot be taken back. So while other processes may yet be started, the first one of a
  // program that may be slow gets only its share. Not for long, since the test may wait for a lock that it
  // holds.
  void hold_back_first(Verdict verdict) {
    constexpr double kMostSeconds = 2;
    const Portion& portion = first_.portion;
    const size_t spare = program_.cores.count();
    const bool may_be_slow = program_.pace.start_seconds == 0 || program_.pace.seconds_per_byte > 0;
    const bool holds = pieces_.size() == 1 && age_.seconds() < kMostSeconds && could_use_cores(portion) &&
                       may_be_slow && (!is_at_end_ || verdict == Verdict::kUnderWay) &&
                       portion.unsent(known_) <= spare * kInFlightBytes;
    const uint64_t place = holds ? known_ / (spare + 1) : Portion::kOpenEnd;
    if (std::exchange(held_at_, place) <= portion.next() && place > portion.next()) changed_.notify_all();
  }

  // Enough for a piece of the usual length for each spare core, and for the next to become spare.
  uint64_t window(const Portion& portion) const {
    const size_t pieces = std::max<size_t>(program_.cores.count(), 1) + 1;
    const double bytes = usual_piece_seconds(program_.pace) / portion.seconds_per_byte(program_.pace);
    return pieces * std::max(static_cast<uint64_t>(bytes), kInFlightBytes);
  }

  bool wants_more(Verdict verdict) {
    constexpr uint64_t kLeastWindowBytes = 4 << 20;
    const Portion& portion = last().portion;
    const uint64_t ahead = portion.unsent(known_);
    if (is_at_end_) return false;
    if (ahead < kLeastWindowBytes) return true;
    const bool has_cores = could_use_cores(portion);
    if (!has_cores && pieces_.size() == 1) return false;
    // It reads on past a huge key, for the test's sample and for the other cores.
    if (has_cores && (verdict == Verdict::kUntested || cuts_.upper_bound(portion.next()) == cuts_.end()))
      return true;
    if (verdict != Verdict::kPassed) return ahead <= program_.cores.all() * kInFlightBytes;
    return ahead < window(portion);
  }

  // Returns whether it started a process.
  bool give_out_work() {
    const size_t spare = program_.cores.count();
    if (spare == 0) return false;
    if (!is_at_end_) {
      Piece& piece = last();
      return piece.portion.unsent(known_) >= window(piece.portion) && divide(piece, spare);
    }
    std::multimap<uint64_t, Piece*, std::greater<>> by_backlog;
    uint64_t backlogs = 0;
    for (auto& [start, piece] : pieces_) {
      if (piece.has_ended) continue;
      backlogs += piece.portion.backlog(known_);
      if (piece.portion.unsent(known_) > 0) by_backlog.emplace(piece.portion.backlog(known_), &piece);
    }
    const uint64_t share = backlogs / (running_ + spare) + 1;
    return std::ranges::any_of(by_backlog, [&](const auto& entry) {
      return divide(*entry.second, std::clamp<uint64_t>((entry.first + share / 2) / share, 2, spare + 1) - 1);
    });
  }

  // Gives equal parts of what `piece` has yet to do to as many as `wanted` new processes.
  bool divide(Piece& piece, size_t wanted) {
    const Portion& portion = piece.portion;
    const double seconds_per_byte = portion.seconds_per_byte(program_.pace);
    if (portion.sent() == 0 || !could_use_cores(portion)) return false;
    const auto least = static_cast<uint64_t>(least_piece_seconds(program_.pace) / seconds_per_byte) + 1;
    const uint64_t backlog = portion.backlog(known_);
    const uint64_t unsent = portion.unsent(known_);
    const size_t count = std::min({wanted, std::max<uint64_t>(backlog / least, 1) - 1, unsent / least});
    if (count == 0 || (count < wanted && !portion.is_settled(program_.pace))) return false;

    const uint64_t share = std::min(backlog / (count + 1), unsent / count);
    const size_t before = pieces_.size();
    for (size_t left = count; left > 0; --left) {
      const uint64_t end = std::min(portion.end, known_);
      const std::optional<uint64_t> cut = nearest_cut(portion, end - std::min(share, portion.unsent(known_)));
      if (!cut || (is_at_end_ && end - *cut < least / 2) || !start_piece(piece, *cut)) break;
    }
    return pieces_.size() > before;
  }

  std::optional<uint64_t> nearest_cut(const Portion& portion, uint64_t place) const {
    std::optional<uint64_t> cut;
    const auto after = cuts_.lower_bound(place);
    if (after != cuts_.end() && *after < std::min(portion.end, known_)) cut = *after;
    if (after == cuts_.begin() || *std::prev(after) < portion.next()) return cut;
    return cut && *cut - place <= place - *std::prev(after) ? cut : *std::prev(after);
  }

  bool start_piece(Piece& from, uint64_t cut) {
    auto attempt = std::make_unique<Attempt>(attempt_.context, attempt_.id, attempt_.conf, stop_);
    if (!attempt_.dump_path.empty()) attempt->dump_path = fmt::format("{}.at-{}", attempt_.dump_path, cut);
    if (program_.cores.take(1) == 0) return false;
    const uint64_t end = std::exchange(from.portion.end, cut);
    Piece& piece = pieces_.emplace(cut, Piece{{cut, end}, std::move(attempt)}).first->second;
    held_at_ = Portion::kOpenEnd;
    ++running_;
    ++program_.added_processes;
    changed_.notify_all();
    piece.thread = start_thread(&piece, [this, &piece] { run_later_piece(piece); });
    return true;
  }

  void run_later_piece(Piece& piece) {
    ShelfReader input(schema(), [&] { return next_input(piece); });
    ShelfWriter output(program_.shelf, [&](BlockPointer block) {
      const std::lock_guard lock(mutex_);
      piece.output.push_back(std::move(block));
      if (&piece == awaited_) changed_.notify_all();
    });
    run_piece(*program_.step, *piece.attempt, input, output);
    output.finish();
    end_piece(piece);
  }

  void end_piece(Piece& piece) {
    const std::lock_guard lock(mutex_);
    piece.portion.teach(program_.pace);
    piece.has_ended = true;
    if (--running_ > 0) program_.cores.give(1);  // The last keeps the task's own.
    wakes_reader_.notify_one();
    changed_.notify_all();
  }

  // No piece is put before one that has ended, so the next is known by then.
  void join_later_pieces(RecordSink& output) {
    int number = 1;
    for (uint64_t start = first_.portion.end; start != Portion::kOpenEnd;) {
      std::unique_lock lock(mutex_);
      Piece& piece = pieces_.at(start);
      awaited_ = &piece;
      lock.unlock();
      ShelfReader written(program_.step->output_schema(schema()), [&] { return next_output(piece); });
      copy_records(written, output);
      piece.thread.join();
      take_over_dump(*piece.attempt, fmt::format(".piece-{}", ++number));
      attempt_.take_over(*piece.attempt);
      lock.lock();
      const uint64_t joined = std::exchange(start, piece.portion.end);
      if (start != Portion::kOpenEnd) pieces_.erase(joined);
    }
  }

  BlockPointer next_output(Piece& piece) {
    while (true) {
      if (attempt_.on_heartbeat && program_.role != Role::kCombiner && since_heartbeat_.seconds() >= 1) {
        since_heartbeat_ = {};
        attempt_.on_heartbeat();
      }
      std::unique_lock lock(mutex_);
      if (stop_.is_raised() || attempt_.stop.is_raised()) throw Cancelled();
      if (!piece.output.empty()) {
        BlockPointer block = std::move(piece.output.front());
        piece.output.pop_front();
        return block;
      }
      if (piece.has_ended) return nullptr;
      changed_.wait_for(lock, 5 * kTick);
    }
  }

  void take_over_dump(Attempt& piece, const std::string& suffix) {
    for (const char* const kind : {"", ".combiner"}) {
      if (piece.dump_path.empty() || !path_exists(piece.dump_path + kind)) continue;
      rename_path(piece.dump_path + kind, attempt_.dump_path + suffix + kind);
      if (!suffix.empty()) attempt_.piece_dumps.push_back(attempt_.dump_path + suffix);
    }
  }

  // Keeps the exception that is being handled, if it is the first.
  void fail(Piece* piece) {
    const std::lock_guard lock(mutex_);
    if (!error_) {
      error_ = std::current_exception();
      failed_ = piece;
    }
    stop_.raise();
    changed_.notify_all();
  }

  void stop_threads() {
    stop_.raise();
    wakes_reader_.notify_all();
    changed_.notify_all();
    if (reader_.joinable()) reader_.join();
    for (auto& [start, piece] : pieces_) {
      if (piece.thread.joinable()) piece.thread.join();
    }
    if (running_ > 1) program_.cores.give(std::exchange(running_, 1) - 1);
  }

  // The piece that failed gives the attempt its stderr and its dump.
  [[noreturn]] void report_failure() {
    if (failed_ != nullptr) {
      attempt_.log.append(failed_->attempt->log.text());
      take_over_dump(*failed_->attempt, "");
    }
    for (const auto& [start, piece] : pieces_) {
      if (piece.attempt && !piece.attempt->dump_path.empty()) unlink(piece.attempt->dump_path.c_str());
    }
    program_.note_failure(attempt_.id);
    if (first_.portion.end == Portion::kOpenEnd) std::rethrow_exception(error_);
    try {
      std::rethrow_exception(error_);
    } catch (AttemptError& error) {
      error.failure.details.push_back(fmt::format(
          "under --spread it had only a piece of the task's input; a later attempt runs one {} on all of it",
          name_of(program_.role)));
      throw;
    }
  }

  Piece& last() { return pieces_.rbegin()->second; }

  SpreadProgram& program_;
  Attempt& attempt_;
  RecordSource& input_;
  Flag stop_;
  std::thread reader_;
  uint64_t packed_weight_ = 0;  // The reader's, of records that are in no block yet.
  const Stopwatch age_;
  Stopwatch since_heartbeat_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable wakes_reader_;
  uint64_t known_ = 0;  // How far the input has been read.
  bool is_at_end_ = false;
  std::map<uint64_t, BlockPointer> blocks_;  // By where each ends.
  std::set<uint64_t> cuts_;
  std::map<uint64_t, Piece> pieces_;  // By where each starts.
  Piece& first_;
  ShelfReader first_blocks_;
  uint64_t held_at_ = 0;
  size_t running_ = 1;
  const Piece* awaited_ = nullptr;
  std::exception_ptr error_;
  Piece* failed_ = nullptr;
};

}  // namespace

void deal(SpreadProgram& program, Attempt& attempt, RecordSource& input, RecordSink& output) {
  Dealer(program, attempt, input).run(output);
}

}  // namespace pipes
