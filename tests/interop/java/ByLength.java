import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.Partitioner;

/** A user's own class, which only Hadoop can run. */
public final class ByLength implements Partitioner<Text, Text> {
  @Override
  public void configure(JobConf conf) {}

  @Override
  public int getPartition(Text key, Text value, int reducers) {
    return key.getLength() % reducers;
  }
}
