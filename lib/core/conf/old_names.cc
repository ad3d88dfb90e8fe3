// The keys that Hadoop 2 renamed.
#include <algorithm>

#include "conf/configuration.h"

namespace pipes {
namespace {

struct Renaming {
  std::string_view old;
  std::string_view current;
};

constexpr Renaming kRenamings[] = {
    {"dfs.block.size", "dfs.blocksize"},
    {"dfs.umaskmode", "fs.permissions.umask-mode"},
    {"fs.default.name", "fs.defaultFS"},
    {"hadoop.pipes.command-file.keep", "mapreduce.pipes.commandfile.preserve"},
    {"hadoop.pipes.executable", "mapreduce.pipes.executable"},
    {"hadoop.pipes.executable.interpretor", "mapreduce.pipes.executable.interpretor"},
    {"hadoop.pipes.java.mapper", "mapreduce.pipes.isjavamapper"},
    {"hadoop.pipes.java.recordreader", "mapreduce.pipes.isjavarecordreader"},
    {"hadoop.pipes.java.recordwriter", "mapreduce.pipes.isjavarecordwriter"},
    {"hadoop.pipes.java.reducer", "mapreduce.pipes.isjavareducer"},
    {"hadoop.pipes.partitioner", "mapreduce.pipes.partitioner"},
    {"io.sort.factor", "mapreduce.task.io.sort.factor"},
    {"io.sort.mb", "mapreduce.task.io.sort.mb"},
    {"io.sort.spill.percent", "mapreduce.map.sort.spill.percent"},
    {"job.local.dir", "mapreduce.job.local.dir"},
    {"jobclient.completion.poll.interval", "mapreduce.client.completion.pollinterval"},
    {"jobclient.output.filter", "mapreduce.client.output.filter"},
    {"jobclient.progress.monitor.poll.interval", "mapreduce.client.progressmonitor.pollinterval"},
    {"keep.failed.task.files", "mapreduce.task.files.preserve.failedtasks"},
    {"keep.task.files.pattern", "mapreduce.task.files.preserve.filepattern"},
    {"key.value.separator.in.input.line", "mapreduce.input.keyvaluelinerecordreader.key.value.separator"},
    {"map.input.file", "mapreduce.map.input.file"},
    {"map.input.length", "mapreduce.map.input.length"},
    {"map.input.start", "mapreduce.map.input.start"},
    {"map.output.key.field.separator", "mapreduce.map.output.key.field.separator"},
    {"map.output.key.value.fields.spec", "mapreduce.fieldsel.map.output.key.value.fields.spec"},
    {"mapred.binary.partitioner.left.offset", "mapreduce.partition.binarypartitioner.left.offset"},
    {"mapred.binary.partitioner.right.offset", "mapreduce.partition.binarypartitioner.right.offset"},
    {"mapred.cache.archives", "mapreduce.job.cache.archives"},
    {"mapred.cache.files", "mapreduce.job.cache.files"},
    {"mapred.cache.localArchives", "mapreduce.job.cache.local.archives"},
    {"mapred.cache.localFiles", "mapreduce.job.cache.local.files"},
    {"mapred.committer.job.setup.cleanup.needed", "mapreduce.job.committer.setup.cleanup.needed"},
    {"mapred.compress.map.output", "mapreduce.map.output.compress"},
    {"mapred.data.field.separator", "mapreduce.fieldsel.data.field.separator"},
    {"mapred.debug.out.lines", "mapreduce.task.debugout.lines"},
    {"mapred.inmem.merge.threshold", "mapreduce.reduce.merge.inmem.threshold"},
    {"mapred.input.dir", "mapreduce.input.fileinputformat.inputdir"},
    {"mapred.input.dir.formats", "mapreduce.input.multipleinputs.dir.formats"},
    {"mapred.input.dir.mappers", "mapreduce.input.multipleinputs.dir.mappers"},
    {"mapred.input.dir.recursive", "mapreduce.input.fileinputformat.input.dir.recursive"},
    {"mapred.input.pathFilter.class", "mapreduce.input.pathFilter.class"},
    {"mapred.jar", "mapreduce.job.jar"},
    {"mapred.job.id", "mapreduce.job.id"},
    {"mapred.job.map.memory.mb", "mapreduce.map.memory.mb"},
    {"mapred.job.name", "mapreduce.job.name"},
    {"mapred.job.priority", "mapreduce.job.priority"},
    {"mapred.job.queue.name", "mapreduce.job.queuename"},
    {"mapred.job.reduce.input.buffer.percent", "mapreduce.reduce.input.buffer.percent"},
    {"mapred.job.reduce.markreset.buffer.percent", "mapreduce.reduce.markreset.buffer.percent"},
    {"mapred.job.reduce.memory.mb", "mapreduce.reduce.memory.mb"},
    {"mapred.job.reduce.total.mem.bytes", "mapreduce.reduce.memory.totalbytes"},
    {"mapred.job.shuffle.input.buffer.percent", "mapreduce.reduce.shuffle.input.buffer.percent"},
    {"mapred.job.shuffle.merge.percent", "mapreduce.reduce.shuffle.merge.percent"},
    {"mapred.job.tracker", "mapreduce.jobtracker.address"},
    {"mapred.lazy.output.format", "mapreduce.output.lazyoutputformat.outputformat"},
    {"mapred.line.input.format.linespermap", "mapreduce.input.lineinputformat.linespermap"},
    {"mapred.linerecordreader.maxlength", "mapreduce.input.linerecordreader.line.maxlength"},
    {"mapred.local.dir", "mapreduce.cluster.local.dir"},
    {"mapred.map.child.env", "mapreduce.map.env"},
    {"mapred.map.child.java.opts", "mapreduce.map.java.opts"},
    {"mapred.map.child.log.level", "mapreduce.map.log.level"},
    {"mapred.map.max.attempts", "mapreduce.map.maxattempts"},
    {"mapred.map.output.compression.codec", "mapreduce.map.output.compress.codec"},
    {"mapred.map.task.debug.script", "mapreduce.map.debug.script"},
    {"mapred.map.tasks", "mapreduce.job.maps"},
    {"mapred.map.tasks.speculative.execution", "mapreduce.map.speculative"},
    {"mapred.mapoutput.key.class", "mapreduce.map.output.key.class"},
    {"mapred.mapoutput.value.class", "mapreduce.map.output.value.class"},
    {"mapred.max.map.failures.percent", "mapreduce.map.failures.maxpercent"},
    {"mapred.max.reduce.failures.percent", "mapreduce.reduce.failures.maxpercent"},
    {"mapred.max.split.size", "mapreduce.input.fileinputformat.split.maxsize"},
    {"mapred.merge.recordsBeforeProgress", "mapreduce.task.merge.progress.records"},
    {"mapred.min.split.size", "mapreduce.input.fileinputformat.split.minsize"},
    {"mapred.min.split.size.per.node", "mapreduce.input.fileinputformat.split.minsize.per.node"},
    {"mapred.min.split.size.per.rack", "mapreduce.input.fileinputformat.split.minsize.per.rack"},
    {"mapred.output.compress", "mapreduce.output.fileoutputformat.compress"},
    {"mapred.output.compression.codec", "mapreduce.output.fileoutputformat.compress.codec"},
    {"mapred.output.compression.type", "mapreduce.output.fileoutputformat.compress.type"},
    {"mapred.output.dir", "mapreduce.output.fileoutputformat.outputdir"},
    {"mapred.output.key.class", "mapreduce.job.output.key.class"},
    {"mapred.output.key.comparator.class", "mapreduce.job.output.key.comparator.class"},
    {"mapred.output.value.class", "mapreduce.job.output.value.class"},
    {"mapred.output.value.groupfn.class", "mapreduce.job.output.group.comparator.class"},
    {"mapred.pipes.user.inputformat", "mapreduce.pipes.inputformat"},
    {"mapred.reduce.child.env", "mapreduce.reduce.env"},
    {"mapred.reduce.child.java.opts", "mapreduce.reduce.java.opts"},
    {"mapred.reduce.child.log.level", "mapreduce.reduce.log.level"},
    {"mapred.reduce.max.attempts", "mapreduce.reduce.maxattempts"},
    {"mapred.reduce.parallel.copies", "mapreduce.reduce.shuffle.parallelcopies"},
    {"mapred.reduce.slowstart.completed.maps", "mapreduce.job.reduce.slowstart.completedmaps"},
    {"mapred.reduce.task.debug.script", "mapreduce.reduce.debug.script"},
    {"mapred.reduce.tasks", "mapreduce.job.reduces"},
    {"mapred.reduce.tasks.speculative.execution", "mapreduce.reduce.speculative"},
    {"mapred.seqbinary.output.key.class", "mapreduce.output.seqbinaryoutputformat.key.class"},
    {"mapred.seqbinary.output.value.class", "mapreduce.output.seqbinaryoutputformat.value.class"},
    {"mapred.skip.attempts.to.start.skipping", "mapreduce.task.skip.start.attempts"},
    {"mapred.skip.map.auto.incr.proc.count", "mapreduce.map.skip.proc-count.auto-incr"},
    {"mapred.skip.map.max.skip.records", "mapreduce.map.skip.maxrecords"},
    {"mapred.skip.on", "mapreduce.job.skiprecords"},
    {"mapred.skip.out.dir", "mapreduce.job.skip.outdir"},
    {"mapred.skip.reduce.auto.incr.proc.count", "mapreduce.reduce.skip.proc-count.auto-incr"},
    {"mapred.skip.reduce.max.skip.groups", "mapreduce.reduce.skip.maxgroups"},
    {"mapred.task.id", "mapreduce.task.attempt.id"},
    {"mapred.task.is.map", "mapreduce.task.ismap"},
    {"mapred.task.partition", "mapreduce.task.partition"},
    {"mapred.task.timeout", "mapreduce.task.timeout"},
    {"mapred.temp.dir", "mapreduce.cluster.temp.dir"},
    {"mapred.text.key.comparator.options", "mapreduce.partition.keycomparator.options"},
    {"mapred.text.key.partitioner.options", "mapreduce.partition.keypartitioner.options"},
    {"mapred.textoutputformat.separator", "mapreduce.output.textoutputformat.separator"},
    {"mapred.tip.id", "mapreduce.task.id"},
    {"mapred.used.genericoptionsparser", "mapreduce.client.genericoptionsparser.used"},
    {"mapred.userlog.limit.kb", "mapreduce.task.userlog.limit.kb"},
    {"mapred.work.output.dir", "mapreduce.task.output.dir"},
    {"mapred.working.dir", "mapreduce.job.working.dir"},
    {"mapreduce.combine.class", "mapreduce.job.combine.class"},
    {"mapreduce.inputformat.class", "mapreduce.job.inputformat.class"},
    {"mapreduce.job.counters.limit", "mapreduce.job.counters.max"},
    {"mapreduce.map.class", "mapreduce.job.map.class"},
    {"mapreduce.outputformat.class", "mapreduce.job.outputformat.class"},
    {"mapreduce.partitioner.class", "mapreduce.job.partitioner.class"},
    {"mapreduce.reduce.class", "mapreduce.job.reduce.class"},
    {"min.num.spills.for.combine", "mapreduce.map.combine.minspills"},
    {"reduce.output.key.value.fields.spec", "mapreduce.fieldsel.reduce.output.key.value.fields.spec"},
    {"user.name", "mapreduce.job.user.name"},
};
static_assert(std::ranges::is_sorted(kRenamings, {}, &Renaming::old));

}  // namespace

std::string_view current_name_of(std::string_view key) {
  const Renaming* const row = std::ranges::lower_bound(kRenamings, key, {}, &Renaming::old);
  return row != std::end(kRenamings) && row->old == key ? row->current : key;
}

std::vector<std::string_view> old_names_of(std::string_view key) {
  std::vector<std::string_view> names;
  for (const Renaming& row : kRenamings) {
    if (row.current == key) names.push_back(row.old);
  }
  return names;
}

}  // namespace pipes
