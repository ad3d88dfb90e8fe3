#include "job/job.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "base/log.h"
#include "base/text.h"
#include "conf/cache_entries.h"
#include "conf/keys.h"
#include "host/pipes_step.h"
#include "host/streaming_step.h"
#include "stock/stock.h"
#include "storage/glob.h"

namespace pipes {
namespace {

constexpr std::string_view kExecutable = "mapreduce.pipes.executable";

struct StepKeys {
  std::string_view command;
  std::string_view java_class;
  std::string_view is_java;
  std::string_view default_class;
};

StepKeys keys_of(Role role) {
  if (role == Role::kMapper)
    return {"pipes.map.command", "mapred.mapper.class", "mapreduce.pipes.isjavamapper", kIdentityMapper};
  if (role == Role::kCombiner) return {"pipes.combine.command", "mapred.combiner.class"};
  return {"pipes.reduce.command", "mapred.reducer.class", "mapreduce.pipes.isjavareducer", kIdentityReducer};
}

bool is_pipes_step(const Configuration& conf, Role role) {
  const StepKeys step = keys_of(role);
  return is_pipes_job(conf) && role != Role::kCombiner && !conf.has(step.command) &&
         !conf.get_bool(step.is_java, false);
}

bool is_stock_class(std::string_view name) {
  const std::vector<std::string_view> names = stock_class_names();
  return std::find(names.begin(), names.end(), name) != names.end();
}

}  // namespace

bool is_pipes_job(const Configuration& conf) {
  return conf.has("pipes.job.kind") ? conf.get("pipes.job.kind") == "pipes" : conf.has(kExecutable);
}

bool host_reads(const Configuration& conf) {
  return !is_pipes_step(conf, Role::kMapper) || conf.get_bool("mapreduce.pipes.isjavarecordreader", false);
}

bool host_writes(const Configuration& conf) {
  return !is_pipes_step(conf, Role::kReducer) || conf.get_bool("mapreduce.pipes.isjavarecordwriter", false);
}

void add_job_keys(Configuration& conf) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const char* const user = std::getenv("USER");
  const std::pair<std::string_view, std::string> defaults[] = {
      {"mapreduce.job.id", fmt::format("job_{}_0001", now / std::chrono::microseconds(1))},
      {"mapreduce.job.name", is_pipes_job(conf) ? "pipes" : "streamjob"},
      {"mapreduce.job.user.name", user != nullptr ? user
                                  : getuid() == 0 ? "root"
                                                  : std::to_string(getuid())},
      {"mapreduce.job.working.dir", "file:" + absolute_path(".")},
      {"mapreduce.job.reduces", "1"},
      {"mapreduce.framework.name", "local"},
      {"mapreduce.task.io.sort.mb", "100"},
      {"mapreduce.task.io.sort.factor", "10"},
      {"mapreduce.task.timeout", "600000"},
      {"mapreduce.map.maxattempts", "4"},
      {"mapreduce.reduce.maxattempts", "4"},
      {"mapreduce.pipes.isjavarecordreader", is_pipes_job(conf) ? "false" : ""},
      {"mapreduce.pipes.isjavarecordwriter", is_pipes_job(conf) ? "false" : ""},
      {"fs.defaultFS", conf.has(kStandInRootKey) ? "" : "file:///"},
      {"io.file.buffer.size", "4096"}};
  for (const auto& [key, value] : defaults) {
    if (!conf.has(key) && !value.empty()) conf.set(key, value);
  }
}

void forget_job_identity(Configuration& conf) {
  conf.unset("mapreduce.job.id");
  conf.unset("mapreduce.job.working.dir");
}

std::string home_folder_of(const Configuration& conf) {
  const std::string home = conf.get_raw("mapreduce.job.working.dir");
  return absolute_path(home.starts_with("file:") ? home.substr(5) : ".");
}

Job::Job(Configuration conf, Keeper& keeper, std::optional<Phase> phase)
    : conf_(std::move(conf)), resources_(conf_), reduces_(reduces_of(conf_)), context_(keeper) {
  check_keys(conf_);
  add_job_keys(conf_);
  conf_.set("mapreduce.job.reduces", std::to_string(reduces_));
  for (const std::string_view phase_name : {"map", "reduce"}) {
    for (const std::string_view key : {"maxattempts", "failures.maxpercent"})
      conf_.get_int(fmt::format("mapreduce.{}.{}", phase_name, key), 0);
  }
  for (const std::string_view key : {"mapreduce.task.timeout", "mapreduce.job.counters.max"})
    conf_.get_int(key, 0);
  check_key_order(conf_);
  check_partitioner(conf_);

  context_.scratch_folder = keeper.make_scratch_folder(resources_.temporary_folder + "/pipes-scratch-");
  context_.home_folder = home_folder_of(conf_);
  ship_files();
  if (phase != Phase::kReduce) {
    input_format_ = make_input_format(conf_);
    mapper_ = make_step(Role::kMapper);
    if (reduces_ > 0) combiner_ = make_step(Role::kCombiner);
  }
  if (phase == Phase::kReduce || (!phase && reduces_ > 0)) reducer_ = make_step(Role::kReducer);
}

// A Pipes program is shipped as the first of the side files, as Hadoop's Submitter ships it.
void Job::ship_files() {
  if (is_pipes_job(conf_)) {
    if (!conf_.has(kExecutable)) throw UsageError("No application program defined; give a Pipes program");
    const std::string given = conf_.get(kExecutable);
    const std::string path = given.substr(0, given.rfind('#'));
    std::string uri = qualify(path, conf_);
    if (uri == "file:" + absolute_path(path) && !path.starts_with('/'))
      uri = "file:" + absolute_path(context_.home_folder + "/" + path);
    const std::optional<FileStatus> status = storage_for(uri, conf_)->status(uri);
    if (!status || status->is_folder) {
      throw UsageError("the program {} {} (sought as {}, {})", path,
                       status ? "is a folder" : "does not exist", uri,
                       uri.starts_with("file:") ? "on the local file system and not on PATH"
                                                : "on the default file system");
    }
    pipes_program_ = path.size() + 1 < given.size() ? given.substr(path.size() + 1) : base_name(uri);
    const std::string entry = (uri.find(',') == std::string::npos ? uri : path) + "#" + pipes_program_;
    const std::string others = conf_.get_raw(kCacheFiles);
    if (!others.starts_with(entry)) conf_.set(kCacheFiles, others.empty() ? entry : entry + "," + others);
  }

  context_.links = side_files_ = localize_side_files(conf_, context_.scratch_folder + "/shipped");
  std::vector<std::string> local[2];
  for (const CacheEntry& entry : cache_entries(conf_)) {
    const std::string uri = qualify(entry.path, conf_);
    if (const auto path = storage_for(uri, conf_)->local_path(uri)) context_.shipped_files.push_back(*path);
    for (const SideFile& link : context_.links) {
      if (link.name == entry.name) local[entry.is_archive].push_back("file:" + link.path);
    }
  }
  conf_.set("mapreduce.job.cache.local.files", join(local[0], ","));
  conf_.set("mapreduce.job.cache.local.archives", join(local[1], ","));
}

std::vector<Split> Job::plan(const std::vector<std::string>& inputs) {
  std::vector<Split> splits = input_format_->plan(inputs);
  std::vector<std::string> uris;
  for (const std::string& list : inputs) {
    for (const std::string_view pattern : split_patterns(list)) {
      if (!pattern.empty()) uris.push_back(qualify(pattern, conf_));
    }
  }
  // Each setting must fit in one variable of a command's environment, even if a shell's glob named the files.
  constexpr size_t kMaxListBytes = 100'000;
  conf_.set("mapreduce.input.fileinputformat.inputdir", join(uris, ",").substr(0, kMaxListBytes));
  conf_.set("mapreduce.job.maps", std::to_string(splits.size()));
  return splits;
}

std::unique_ptr<Step> Job::make_step(Role role) {
  const StepKeys step = keys_of(role);
  if (is_pipes_step(conf_, role)) {
    std::vector<std::string> words = {"./" + pipes_program_};
    if (const std::string key = fmt::format("{}.interpretor", kExecutable); conf_.has(key))
      words.insert(words.begin(), conf_.get(key));
    return make_pipes_step(programs_.emplace_back(find_program(words, role, context_)), role, conf_);
  }
  const std::string command = conf_.get_raw(step.command);
  if (role != Role::kMapper && to_lower(command) == "aggregate") {
    return make_stock_step(role == Role::kReducer ? kAggregateReducer : kAggregateCombiner, role, conf_);
  }
  if (!command.empty() && !is_stock_class(command)) {
    return make_streaming_step(programs_.emplace_back(find_program(split_command(command), role, context_)),
                               role, conf_);
  }
  const std::string name = command.empty() ? conf_.get(step.java_class, step.default_class) : command;
  return name.empty() ? nullptr : make_stock_step(name, role, conf_);
}

// Streaming declares a job's output classes only for a command, and Hadoop's SequenceFile writer holds a
// class to those that are declared.
void Job::check_sequence_output(Schema schema) const {
  if (is_pipes_job(conf_) || conf_.has("pipes.reduce.command") ||
      !conf_.get("mapred.output.format.class").ends_with("SequenceFileOutputFormat"))
    return;
  for (const auto& [part, type, usual] :
       {std::tuple("key", schema.key, Type::kLong), std::tuple("value", schema.value, Type::kText)}) {
    const std::string key = fmt::format("mapreduce.job.output.{}.class", part);
    if (conf_.get(key, class_name_of(usual)) == class_name_of(type)) continue;
    warn_hazard(
        key,
        fmt::format("Hadoop would fail with \"wrong {} class\" as it writes the SequenceFile; give -D {}={}",
                    part, key, class_name_of(type)));
  }
}

void Job::check_map_output(Schema schema) const {
  if (reducer_) check_sequence_output(reducer_->output_schema(schema));
  if (const Schema combined = combiner_ ? combiner_->output_schema(schema) : schema; combined != schema) {
    throw PermanentError("the combiner must write what the mapper does, {} and {}, but it writes {} and {}",
                         class_name_of(schema.key), class_name_of(schema.value), class_name_of(combined.key),
                         class_name_of(combined.value));
  }
  if (!reducer_ || is_pipes_job(conf_) || conf_.has("pipes.map.command")) return;

  // A class mapper's types must be declared, and Streaming declares Text wherever the reducer is a command.
  const bool keeps_offsets =
      schema.key == Type::kLong && conf_.get("mapred.mapper.class", kIdentityMapper) == kIdentityMapper;
  const std::string_view advice =
      keeps_offsets ? "The identity mapper keeps each line's byte offset as its key; use -mapper cat"
                    : "Declare the types with -D";
  for (const auto& [part, type, usual] :
       {std::tuple("key", schema.key, Type::kLong), std::tuple("value", schema.value, Type::kText)}) {
    const std::string of_job =
        conf_.has("pipes.reduce.command")
            ? std::string(class_name_of(Type::kText))
            : conf_.get(fmt::format("mapreduce.job.output.{}.class", part), class_name_of(usual));
    const std::string declared = conf_.get(fmt::format("mapreduce.map.output.{}.class", part), of_job);
    if (declared == class_name_of(type)) continue;
    return warn_hazard(
        "map types",
        fmt::format("Hadoop would fail with \"Type mismatch in {0} from map: expected {1}, received {2}\" "
                    "(see mapreduce.map.output.{0}.class). {3}",
                    part, declared, class_name_of(type), advice));
  }
  if (keeps_offsets && conf_.has("mapred.mapper.class")) warn("map types", advice);
}

Shuffle& Job::shuffle(Schema schema) {
  const std::lock_guard lock(mutex_);
  if (!shuffle_) {
    check_map_output(schema);
    shuffle_.emplace(conf_, schema, reduces_,
                     ShuffleLimits(resources_.memory_bytes, resources_.jobs, combiner_ != nullptr,
                                   resources_.temporary_folder));
  }
  if (const Schema first = shuffle_->schema(); first != schema) {
    throw PermanentError("Type mismatch from map: one wrote {} and {}, and another {} and {}",
                         class_name_of(first.key), class_name_of(first.value), class_name_of(schema.key),
                         class_name_of(schema.value));
  }
  return *shuffle_;
}

Shuffle& Job::shuffle() {
  return shuffle_ ? *shuffle_ : shuffle(mapper_->output_schema({Type::kLong, Type::kText}));
}

std::unique_ptr<Shuffle> Job::shuffle_for_one_task(Schema schema) {
  return std::make_unique<Shuffle>(conf_, shuffle(schema).schema(), reduces_,
                                   ShuffleLimits(resources_.memory_bytes / resources_.jobs, 1,
                                                 combiner_ != nullptr, resources_.temporary_folder));
}

void warn_of_unshipped_files(const Job& job) {
  const std::string home = home_folder_of(job.conf());
  const auto is_users = [&](const std::string& word) {
    return word.starts_with(home + "/") && !word.starts_with("/usr/") && !word.starts_with("/bin/") &&
           is_regular_file(word);
  };
  for (const Program& program : job.programs()) {
    std::vector<std::string> words = program.unshipped;
    std::copy_if(program.words.begin(), program.words.end(), std::back_inserter(words), is_users);
    for (const std::string& word : words) {
      const std::string name = base_name(word);
      const bool has_folder = word != name && word != "./" + name;
      const bool is_shipped = std::any_of(job.side_files().begin(), job.side_files().end(),
                                          [&](const SideFile& file) { return file.name == name; });
      const std::string advice =
          is_shipped   ? "a shipped file loses its folder, so call it " + shell_quote(name)
          : has_folder ? fmt::format("add -files {}, and call it {}", shell_quote(word), shell_quote(name))
                       : "add -files " + shell_quote(word);
      warn_hazard("unshipped " + word,
                  fmt::format("{} is not shipped, so a task on a cluster would not have it; {}",
                              printable(word), advice));
    }
  }
}

}  // namespace pipes
