import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * Runs many Hadoop commands in one JVM. A line of stdin holds one command's words with NUL between them: a file
 * for its stdout, "streaming" or "fs", and the arguments. The answer is a line with its exit status.
 */
public final class Judge {
  public static void main(String[] arguments) throws Exception {
    PrintStream answers = System.out;
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    answers.println("ready");
    for (String line; (line = in.readLine()) != null; ) {
      String[] words = line.split("\0", -1);
      int status = 255;
      try (PrintStream out = new PrintStream(words[0], "UTF-8")) {
        System.setOut(out);
        Tool tool = words[1].equals("fs") ? new FsShell() : new StreamJob();
        status = ToolRunner.run(new Configuration(), tool, Arrays.copyOfRange(words, 2, words.length));
      } catch (Exception error) {
        error.printStackTrace();
      }
      answers.println(status);
    }
    Runtime.getRuntime().halt(0);
  }
}
