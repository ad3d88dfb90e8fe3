import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;

/** What the two clusters share. */
final class Servers {
  private Servers() {}

  /** Sets each KEY=VALUE. */
  static void set(Configuration conf, String... settings) {
    for (String setting : settings) {
      String[] sides = setting.split("=", 2);
      conf.set(sides[0], sides[1]);
    }
  }

  /** Writes the settings whose keys match, as a site file. */
  static void writeSite(Configuration conf, String keys, File file) throws IOException {
    Configuration site = new Configuration(false);
    for (Map.Entry<String, String> entry : conf) {
      if (entry.getKey().matches(keys)) site.set(entry.getKey(), entry.getValue());
    }
    file.getParentFile().mkdirs();
    try (OutputStream out = new FileOutputStream(file)) {
      site.writeXml(out);
    }
  }
}
