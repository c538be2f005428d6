import java.io.IOException;
import java.nio.file.*;
import java.util.*;
import org.apache.lucene.analysis.core.WhitespaceAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.queryparser.classic.*;
import org.apache.lucene.search.*;
import org.apache.lucene.store.*;

/**
 * Drives Lucene for the benchmark.
 *
 * <pre>
 * LuceneBench index CORPUS.jsonl DIR    builds one merged segment
 * LuceneBench search DIR QUERIES.tsv    prints mode, class, mean time and hits
 * </pre>
 */
public class LuceneBench {
  static final List<String> MODES = List.of("top10", "count", "top10+count");
  static final String TEXT_KEY = "\"text\": \"";
  static final long WARM_UP_NANOS = 12_000_000_000L;

  // The same rule as the other engines' drivers: see internal/bench/timing.go.
  static final int MIN_ROUNDS = 3, MAX_ROUNDS = 15;
  static final long CLASS_BUDGET_NANOS = 1_000_000_000L;

  final QueryParser parser = new QueryParser("text", new WhitespaceAnalyzer());
  final Map<String, List<String>> classes = new LinkedHashMap<>();
  final IndexSearcher searcher;

  public static void main(String[] args) throws Exception {
    if (args.length == 3 && args[0].equals("index")) {
      index(Path.of(args[1]), Path.of(args[2]));
    } else if (args.length == 3 && args[0].equals("search")) {
      var bench = new LuceneBench(Path.of(args[1]), Path.of(args[2]));
      bench.warmUp();
      for (String mode : MODES) bench.measure(mode);
    } else {
      throw new IllegalArgumentException("usage: index CORPUS.jsonl DIR | search DIR QUERIES.tsv");
    }
  }

  /** The corpus script writes the text last on each line, and nothing in it needs escaping. */
  static void index(Path corpus, Path dir) throws IOException {
    var config = new IndexWriterConfig(new WhitespaceAnalyzer()).setRAMBufferSizeMB(1000).setUseCompoundFile(false);
    try (var writer = new IndexWriter(new MMapDirectory(dir), config); var lines = Files.newBufferedReader(corpus)) {
      for (String line; (line = lines.readLine()) != null; ) {
        String text = line.substring(line.indexOf(TEXT_KEY) + TEXT_KEY.length(), line.length() - 2);
        writer.addDocument(List.of(new TextField("text", text, Field.Store.NO)));
      }
      writer.forceMerge(1);
    }
  }

  LuceneBench(Path dir, Path queries) throws IOException {
    searcher = new IndexSearcher(DirectoryReader.open(new MMapDirectory(dir)));
    searcher.setQueryCache(null);
    for (String line : Files.readAllLines(queries)) {
      String[] fields = line.split("\t");
      classes.computeIfAbsent(fields[0], name -> new ArrayList<>()).add(fields[1]);
    }
  }

  long run(String mode, String text) throws IOException, ParseException {
    Query query = parser.parse(text);
    return switch (mode) {
      case "top10" -> searcher.search(query, new TopScoreDocCollectorManager(10, 10)).scoreDocs.length;
      case "count" -> searcher.count(query);
      default -> searcher.search(query, new TopScoreDocCollectorManager(10, Integer.MAX_VALUE)).totalHits.value();
    };
  }

  /** Gives every mode and class an equal share of the time, so that the JIT compiles the quick ones too. */
  void warmUp() throws IOException, ParseException {
    int passes = 4;
    long share = WARM_UP_NANOS / passes / MODES.size() / classes.size();
    for (int pass = 0; pass < passes; pass++)
      for (String mode : MODES)
        for (List<String> queries : classes.values()) {
          long end = System.nanoTime() + share;
          for (int i = 0; System.nanoTime() < end; i++) run(mode, queries.get(i % queries.size()));
        }
  }

  void measure(String mode) throws IOException, ParseException {
    List<Timing> timings = classes.entrySet().stream().map(e -> new Timing(e.getKey(), e.getValue())).toList();
    for (int round = 0; round < MAX_ROUNDS; round++)
      for (Timing timing : timings) {
        if (round >= MIN_ROUNDS && timing.spent > CLASS_BUDGET_NANOS) continue;
        timing.hits = 0;
        for (int i = 0; i < timing.best.length; i++) {
          long start = System.nanoTime();
          timing.hits += run(mode, timing.queries.get(i));
          long took = System.nanoTime() - start;
          timing.best[i] = Math.min(timing.best[i], took);
          timing.spent += took;
        }
      }
    for (Timing timing : timings) {
      double mean = Arrays.stream(timing.best).average().orElseThrow() / 1e3;
      System.out.printf(Locale.ROOT, "%-12s %-14s %8.1f us  hits %d%n", mode, timing.name, mean, timing.hits);
    }
  }

  static class Timing {
    final String name;
    final List<String> queries;
    final long[] best;
    long spent, hits;

    Timing(String name, List<String> queries) {
      this.name = name;
      this.queries = queries;
      best = new long[queries.size()];
      Arrays.fill(best, Long.MAX_VALUE);
    }
  }
}
